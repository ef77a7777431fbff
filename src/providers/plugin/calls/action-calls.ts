import type { Value } from "../../../values/value.js";
import type { Invoked, ProviderDiagnostic, Reply } from "../../provider.js";
import { hasFailed, providerError } from "../../reply.js";
import { METHODS } from "../protocol.js";
import { diagnosticsFromWire } from "../wire.js";
import type { Caller } from "./caller.js";
import type { ValueCoder } from "./value-coder.js";

type ActionEvent = Readonly<{ message?: string; outcome?: readonly ProviderDiagnostic[] }>;

/** The answer is any number of progress messages, and then the outcome. Without that, nothing says that it ran. */
export async function invokeAction(
  caller: Caller,
  coder: ValueCoder,
  typeName: string,
  config: Value,
): Promise<Reply<Invoked>> {
  const none: ActionEvent = {};
  const events = await caller.stream(
    METHODS.invokeAction,
    none,
    () => ({ actionType: typeName, config: coder.encodeActionConfig(typeName, config) }),
    ({ progress, completed }) => ({
      message: progress?.message,
      outcome: completed && diagnosticsFromWire(completed.diagnostics),
    }),
  );
  const diagnostics = events.flatMap((event) => [...event.diagnostics, ...(event.outcome ?? [])]);
  if (!hasFailed({ diagnostics }) && !events.some(({ outcome }) => outcome))
    diagnostics.push(providerError("Action did not finish", "The provider ended the call without an outcome."));
  return { messages: events.flatMap(({ message }) => message ?? []), diagnostics };
}
