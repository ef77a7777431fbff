// Asks the providers what has become of objects that state no longer holds.
import { objectKey } from "../addresses/instance.js";
import { problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import { append } from "../order/collections.js";
import type { Connection } from "../plan/access/connection.js";
import { describeUnproved } from "../plan/access/scope-messages.js";
import type { RunContext } from "../plan/context.js";
import { faultsOf, type Faults } from "../plan/faults.js";
import type { Forgotten } from "../plan/forgotten.js";
import { Groundwork } from "../plan/groundwork.js";
import { shownId } from "../plan/secrets.js";
import { listSome } from "../plan/wording.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";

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

function describeUntold({ lane, unproved }: Connection, addresses: readonly string[]): Diagnostic {
  const detail =
    `${lane} does not find these, but it cannot be shown to be looking in the right place: ${unproved}\n\n` +
    `${listSome(addresses)}\n\nIf the sign-in is right, they are gone.`;
  return problem("Cannot tell whether objects are alive", detail);
}

/** The connection, when the faults say only that its "not found" cannot be believed. */
async function unprovedBy(ground: Groundwork, object: StoredObject, faults: Faults): Promise<Connection | undefined> {
  const provider = ground.index.providerOf(object);
  const { summary } = describeUnproved(provider, keyOf(object), "");
  return faults.every((fault) => fault.summary === summary) ? ground.access.before(provider) : undefined;
}

/** `state` has the objects put back. What the providers cannot tell is reported to the run's diagnostics. */
export async function examine(context: RunContext, state: State, forgotten: readonly Forgotten[]): Promise<Leak[]> {
  const ground = new Groundwork(context, state, true);
  const afterMoves = new Map(
    ground.managed.map((object) => [
      objectKey(ground.previous.get(keyOf(object)) ?? object.address, object.deposed),
      object,
    ]),
  );
  const untold = new Map<Connection, string[]>();
  const ask = async ({ object, foundIn }: Forgotten): Promise<Leak> => {
    const asked = afterMoves.get(keyOf(object)) ?? object;
    const address = objectKey(object.address);
    const leak = { address, foundIn, released: ground.forgets(asked), restoreAs: keyOf(object) };
    try {
      const { value, recorded, unreachable } = await ground.refresher.refresh(asked);
      if (unreachable) throw unreachable;
      return { ...leak, id: shownId(recorded), status: value.kind === "null" ? "gone" : "alive" };
    } catch (error) {
      const faults = faultsOf(error);
      const connection = await unprovedBy(ground, asked, faults);
      if (connection) append(untold, connection, address);
      else context.diagnostics.addAll(faults);
      return { ...leak, status: "unknown" };
    }
  };
  const leaks = await Promise.all(forgotten.map(ask)).finally(() => ground.lookups.close());
  for (const [connection, addresses] of untold) context.diagnostics.add(describeUntold(connection, addresses.sort()));
  return leaks;
}
