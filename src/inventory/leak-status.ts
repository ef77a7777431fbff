// Asks the providers what has become of objects that state no longer holds.
import { objectKey } from "../addresses/instance.js";
import type { Diagnostic } from "../base/diagnostic.js";
import { errorsOf, ignoreErrors, type Errors } from "../base/errors.js";
import type { ClientPool } from "../clients/pool.js";
import { doubtError } from "../clients/reading.js";
import { storedValue } from "../clients/records.js";
import { leftAlive } from "../clouds/rules/left-alive.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { readPrior, type PriorReader } from "../prior/reader.js";
import { WHOLE } from "../prior/selection.js";
import { shownId } from "../secrets/secrets.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import { wasReleased, type Forgotten } from "./forgotten.js";

export type Leak = Readonly<{
  /** The address that it had. */
  address: string;
  id?: string;
  /** The state file that last held it. */
  foundIn: string;
  /** `unknown`: the provider could not tell, and the diagnostics say why. */
  status: "alive" | "gone" | "unknown";
  /** A `removed` block, `state rm` or an argument such as `skip_destroy` let it go on purpose, so it is put back only when it is named. */
  released: boolean;
  /** Where it would be put back. That is another key than its address when another object has taken its place. */
  restoreAs: string;
  /** Why the next apply would delete it once it is back, if it would. */
  doomedBecause?: string;
}>;

const isLeftAlive = (object: StoredObject): boolean =>
  leftAlive(object.address.type, storedValue(object)) !== undefined;

/** Without any configuration there is no next apply, and only a destroy can follow. */
async function whyDoomed({ context, clients }: PriorReader, object: StoredObject): Promise<string | undefined> {
  const { address, deposed, tainted } = object;
  if (!context.config.exists) return undefined;
  if (deposed || tainted) return deposed ? "it is deposed" : "it is tainted";
  const resource = context.graph.declarationOf(address)?.resource;
  const module = resource && (await clients.root.descend(address.module).catch(ignoreErrors));
  const instances = await module?.instancesByKey(resource?.repetition).catch(ignoreErrors);
  return instances?.has(address.key) ? undefined : "the configuration has no place for it";
}

/** `state` has the objects put back, and the `newer` ones in it prove no scope. What the providers cannot tell is reported to the run's diagnostics. */
export async function examine(
  context: EvalContext,
  pool: ClientPool,
  state: State,
  forgotten: readonly Forgotten[],
  newer: readonly StoredObject[],
): Promise<Leak[]> {
  const reader = readPrior(context, pool, state, { ...WHOLE, destroys: true, refresh: true });
  const afterMoves = new Map(
    reader.managed.map((object) => [
      objectKey(reader.previous.get(keyOf(object)) ?? object.address, object.deposed),
      object,
    ]),
  );
  for (const object of newer) pool.deleted.add(keyOf(afterMoves.get(keyOf(object)) ?? object));
  // Many objects may share one error.
  const errors = new Set<Diagnostic>();
  const report = (found: Errors): void => found.forEach((error) => errors.add(error));
  const ask = async ({ object, foundIn }: Forgotten): Promise<Leak> => {
    const asked = afterMoves.get(keyOf(object)) ?? object;
    const address = objectKey(object.address);
    const leak = {
      address,
      foundIn,
      released: reader.forgets(asked) || wasReleased(state, object) || isLeftAlive(object),
      restoreAs: keyOf(object),
    };
    // Whoever let go of it has seen to what its failed delete left.
    const record = leak.released ? { ...asked, deleteFailed: undefined } : asked;
    const prior = await reader.refresher.examine(record).catch((error: unknown) => report(errorsOf(error)));
    if (!prior) return { ...leak, status: "unknown" };
    const { doubt, recorded, value } = prior;
    if (!doubt)
      return {
        ...leak,
        id: shownId(recorded, context.secrets),
        ...(value.kind === "null"
          ? { status: "gone" }
          : { status: "alive", doomedBecause: await whyDoomed(reader, asked) }),
      };
    report(doubtError(doubt, address).diagnostics);
    return { ...leak, status: "unknown" };
  };
  const leaks = await Promise.all(forgotten.map(ask));
  context.diagnostics.addAll(errors);
  return leaks;
}
