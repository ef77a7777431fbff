// Asks the providers what has become of objects that state no longer holds.
import { objectKey } from "../addresses/instance.js";
import { problem, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, type Errors } from "../base/errors.js";
import { append } from "../base/maps.js";
import { listSome } from "../base/wording.js";
import type { ProviderClient } from "../clients/client.js";
import { describeUnproved } from "../clients/scope-messages.js";
import type { RunContext } from "../evaluate/context.js";
import { PriorReader } from "../prior/reader.js";
import { shownId } from "../secrets/secrets.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import type { Forgotten } from "./forgotten.js";

export type Leak = Readonly<{
  /** The address that it had. */
  address: string;
  id?: string;
  /** The state file that last held it. */
  foundIn: string;
  /** `unknown`: the provider could not tell, and the diagnostics say why. */
  status: "alive" | "gone" | "unknown";
  /** A `removed` block let it go on purpose, so it is put back only when it is named. */
  released: boolean;
  /** Where it would be put back. When another object has its address, it is deposed there, for the next apply to delete. */
  restoreAs: string;
}>;

function describeUntold({ providerKey, unproved }: ProviderClient, addresses: readonly string[]): Diagnostic {
  const detail =
    `${providerKey} does not find these, but it cannot be shown to be looking in the right place: ${unproved}\n\n` +
    `${listSome(addresses)}\n\nIf the sign-in is right, they are gone.`;
  return problem("not-proved", "Cannot tell whether objects are alive", detail);
}

/** The client, when the errors say only that its "not found" cannot be believed. */
async function unprovedBy(
  reader: PriorReader,
  object: StoredObject,
  errors: Errors,
): Promise<ProviderClient | undefined> {
  const provider = reader.index.providerOf(object);
  const { summary } = describeUnproved(provider, keyOf(object), "");
  return errors.every((error) => error.summary === summary) ? reader.clients.before(provider) : undefined;
}

/** `state` has the objects put back. What the providers cannot tell is reported to the run's diagnostics. */
export async function examine(context: RunContext, state: State, forgotten: readonly Forgotten[]): Promise<Leak[]> {
  const reader = new PriorReader(context, state, true);
  const afterMoves = new Map(
    reader.managed.map((object) => [
      objectKey(reader.previous.get(keyOf(object)) ?? object.address, object.deposed),
      object,
    ]),
  );
  const untold = new Map<ProviderClient, string[]>();
  const ask = async ({ object, foundIn }: Forgotten): Promise<Leak> => {
    const asked = afterMoves.get(keyOf(object)) ?? object;
    const address = objectKey(object.address);
    const leak = { address, foundIn, released: reader.forgets(asked), restoreAs: keyOf(object) };
    try {
      const { value, recorded, unreachable } = await reader.refresher.refresh(asked);
      if (unreachable) throw unreachable;
      return { ...leak, id: shownId(recorded), status: value.kind === "null" ? "gone" : "alive" };
    } catch (error) {
      const errors = errorsOf(error);
      const client = await unprovedBy(reader, asked, errors);
      if (client) append(untold, client, address);
      else context.diagnostics.addAll(errors);
      return { ...leak, status: "unknown" };
    }
  };
  const leaks = await Promise.all(forgotten.map(ask)).finally(() => reader.data.close());
  for (const [client, addresses] of untold) context.diagnostics.add(describeUntold(client, addresses.sort()));
  return leaks;
}
