// What planning has found so far, and how that becomes a plan.
import { compareInstances, formatResource } from "../addresses/instance.js";
import { formatProvider } from "../addresses/provider.js";
import { warning } from "../diagnostics/diagnostic.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import type { Value } from "../values/value.js";
import type { Groundwork } from "./groundwork.js";
import type { Change, Drift, Plan } from "./plan.js";
import { remember } from "./remember.js";
import { storedValue } from "./stored-values.js";
import { listSome } from "./wording.js";

type Addressed = Pick<Change, "address" | "deposed">;

function inOrder<T extends Addressed>(items: Iterable<T>): T[] {
  return [...items].sort(
    (a, b) => compareInstances(a.address, b.address) || (a.deposed ?? "").localeCompare(b.deposed ?? ""),
  );
}

export class Findings {
  readonly changes = new Map<string, Change>();
  /** Records that take the place of the refreshed ones: data sources, imports, and new dependencies. */
  readonly records = new Map<string, Readonly<{ object: StoredObject; value: Value }>>();
  /** Data sources that leave state at once. */
  readonly dropped = new Set<string>();
  readonly ephemerals: Plan["ephemerals"][number][] = [];
  readonly #byResource = new Map<string, Change[]>();

  constructor(private readonly ground: Groundwork) {}

  add(change: Change | undefined): void {
    if (!change) return;
    this.changes.set(change.key, change);
    remember(this.#byResource, formatResource(change.address), () => []).push(change);
  }

  readonly changesOf = (resource: string): readonly Change[] => this.#byResource.get(resource) ?? [];

  record(object: StoredObject, value: Value): void {
    this.records.set(keyOf(object), { object, value });
  }

  /** The parts of a plan that follow from state and the changes. */
  conclude({ movesAreDrift = false } = {}): Pick<
    Plan,
    "priorState" | "priorValues" | "changes" | "drift" | "ephemerals" | "schemas"
  > {
    const { state, refresher, previous, context } = this.ground;
    const priorState = state.clone();
    const priorValues = new Map<string, Value>();
    const drift: Drift[] = [];
    for (const [key, { object, schema, recorded, value }] of refresher.results) {
      if ((value !== recorded && !identical(value, recorded)) || (movesAreDrift && previous.has(key))) {
        const { address, deposed, provider } = object;
        drift.push({
          key,
          address,
          deposed,
          previousAddress: previous.get(key),
          provider,
          schema,
          before: recorded,
          after: value,
        });
      }
      if (value.kind === "null") priorState.objects.delete(key);
      else priorState.objects.set(key, object);
      if (value.kind !== "null") priorValues.set(key, value);
    }
    for (const key of this.dropped) priorState.objects.delete(key);
    for (const [key, { object, value }] of this.records) {
      priorState.objects.set(key, object);
      priorValues.set(key, value);
    }
    for (const [key, object] of priorState.objects) {
      if (priorValues.has(key)) continue;
      const { mode, type } = object.address;
      const schema = context.schemas.get(this.ground.index.providerOf(object).source)?.resource(mode, type);
      const value = storedValue(object, schema);
      context.secrets.learn(value);
      priorValues.set(key, value);
    }
    this.#warnOfVanishing(drift);
    const [changes, ephemerals] = [inOrder(this.changes.values()), inOrder(this.ephemerals)];
    return { priorState, priorValues, changes, drift: inOrder(drift), ephemerals, schemas: context.schemas };
  }

  #warnOfVanishing(drift: readonly Drift[]): void {
    const { context, index } = this.ground;
    const gone = new Map<string, Drift[]>();
    for (const one of drift)
      if (one.after.kind === "null") remember(gone, formatProvider(one.provider), () => []).push(one);
    for (const [name, all] of gone) {
      const users = all[0] ? index.usersOf(all[0].provider) : [];
      if (all.length < users.filter((user) => user.address.mode === "managed" && this.ground.covers(user)).length)
        continue;
      const detail =
        `${name} finds none of its objects. If nobody deleted them, its sign-in may be wrong:\n` +
        `${listSome(all.map(({ key }) => key).sort())}\n\n` +
        "If they leave state while they are alive, `rewild leaks` finds them and can put them back.";
      context.warn(warning("All of a provider's objects are gone", detail));
    }
  }
}
