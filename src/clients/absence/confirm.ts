// Some providers answer "gone" when they could not look. An import of the same object tells the two apart.
import { isOneOf, textAt } from "../../clouds/attributes.js";
import { errorText } from "../../clouds/rules/errors.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { Provider, RemoteObject, Reply } from "../../providers/provider.js";
import { hasFailed, providerError } from "../../providers/reply.js";
import type { Value } from "../../values/value.js";

const STILL_THERE = providerError(
  "The object is still there",
  "The provider first said that it was gone and then found it, so it stays in state.",
);

/** The reply to a read or a delete of `prior`, unless it says "gone" and that does not hold: then it is the failure. */
export async function confirmAbsence<T extends Reply<RemoteObject>>(
  provider: Provider,
  type: string,
  prior: Value,
  reply: T,
): Promise<T> {
  if (reply.value.kind !== "null" || hasFailed(reply)) return reply;
  const check = cloudOf(provider.source)?.absenceCheck;
  if (!check || !isOneOf(check.types, type)) return reply;

  const id = check.importId.map((path) => textAt(prior, path) ?? "").join("/");
  const { diagnostics, lost } = await provider.import(type, { id });
  const error = errorText(diagnostics);
  if (error !== undefined && check.gone.test(error)) return reply;
  return { ...reply, value: prior, diagnostics: error === undefined ? [STILL_THERE] : diagnostics, lost };
}
