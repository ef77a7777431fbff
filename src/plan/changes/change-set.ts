// What planning has found so far, and how that becomes a plan.
import { compareInstances, formatResource } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { warning, withNext } from "../../base/diagnostic.js";
import { append, getOrCreate } from "../../base/maps.js";
import { listSome } from "../../base/wording.js";
import { untouchedValue } from "../../clients/records.js";
import type { PriorReader } from "../../prior/reader.js";
import { applyEdit } from "../../state/edit.js";
import { replayedDeletes, settleReplayedDeletes } from "../../state/replayed-deletes.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { identical } from "../../values/equality.js";
import type { Value } from "../../values/value.js";
import { isReplace, type Change, type Drift, type Plan } from "../plan.js";

type Addressed = Pick<Change, "address" | "deposed">;

function inOrder<T extends Addressed>(items: Iterable<T>): T[] {
  return [...items].sort(
    (a, b) => compareInstances(a.address, b.address) || (a.deposed ?? "").localeCompare(b.deposed ?? ""),
  );
}

type Conclusion = Pick<Plan, "priorState" | "priorValues" | "changes" | "drift" | "ephemerals" | "schemas">;

export const updatesObject = ({ action, deposed }: Change): boolean =>
  !deposed && (action === "update" || isReplace(action));

export class ChangeSet {
  readonly changes = new Map<string, Change>();
  /** Records that take the place of the refreshed ones: data sources, imports, and new dependencies. */
  readonly records = new Map<string, Readonly<{ object: StoredObject; value: Value }>>();
  /** Data sources that leave state at once. */
  readonly dropped = new Set<string>();
  readonly ephemerals: Plan["ephemerals"][number][] = [];
  readonly #pending = new Map<string, Change[]>();
  readonly #updates = new Map<string, Change[]>();

  constructor(private readonly reader: PriorReader) {}

  add(change: Change | undefined): void {
    if (!change) return;
    this.changes.set(change.key, change);
    if (change.action === "no-op") return;
    const resource = formatResource(change.address);
    append(this.#pending, resource, change);
    if (updatesObject(change)) append(this.#updates, resource, change);
  }

  /** The changes that do something to a resource such as `module.a[0].aws_vpc.main`. */
  pendingFor(resource: string): readonly Change[] {
    return this.#pending.get(resource) ?? [];
  }

  /** Those of them that update or replace an object. */
  updatesFor(resource: string): readonly Change[] {
    return this.#updates.get(resource) ?? [];
  }

  record(object: StoredObject, value: Value): void {
    this.records.set(keyOf(object), { object, value });
  }

  /** The parts of a plan that follow from state and the changes. */
  conclude({ movesAreDrift = false } = {}): Conclusion {
    const { refresher, previous, context } = this.reader;
    const drift: Drift[] = [];
    for (const [key, { object, schema, recorded: before, value: after }] of refresher.results) {
      const previousAddress = previous.get(key);
      const hasChanged = after !== before && !identical(after, before);
      if (!hasChanged && !(movesAreDrift && previousAddress)) continue;
      const { address, deposed, provider } = object;
      drift.push({ key, address, deposed, previousAddress, provider, schema, before, after });
    }
    this.#warnOfVanishing(drift);
    return {
      ...this.#prior(),
      changes: inOrder(this.changes.values()),
      drift: inOrder(drift),
      ephemerals: inOrder(this.ephemerals),
      schemas: context.schemas.loaded,
    };
  }

  #prior(): Pick<Plan, "priorState" | "priorValues"> {
    const { state, refresher, index, context } = this.reader;
    const priorState = state.clone();
    const priorValues = new Map<string, Value>();
    const keep = (key: string, object: StoredObject, value: Value): void => {
      priorState.objects.set(key, object);
      priorValues.set(key, value);
    };
    for (const [key, { object, value }] of refresher.results) {
      if (value.kind === "null") priorState.objects.delete(key);
      else keep(key, object, value);
    }
    const checked = replayedDeletes(state).filter((key) => refresher.results.has(key));
    applyEdit(priorState, settleReplayedDeletes(checked));
    for (const key of this.dropped) priorState.objects.delete(key);
    for (const [key, { object, value }] of this.records) keep(key, object, value);
    for (const [key, object] of priorState.objects) {
      if (!priorValues.has(key)) priorValues.set(key, untouchedValue(context, object, index.providerOf(object).source));
    }
    return { priorState, priorValues };
  }

  #warnOfVanishing(drift: readonly Drift[]): void {
    const { context, index, covers } = this.reader;
    const gone = new Map<string, Readonly<{ provider: ProviderAddress; keys: string[] }>>();
    for (const { key, provider, after } of drift) {
      if (after.kind === "null" && !this.reader.wasDeleted(key))
        getOrCreate(gone, formatProvider(provider), () => ({ provider, keys: [] })).keys.push(key);
    }
    for (const [name, { provider, keys }] of gone) {
      const asked = index.usersOf(provider).filter((user) => user.address.mode === "managed" && covers(user));
      if (keys.length < asked.length) continue;
      const detail =
        `${name} finds none of its objects. If nobody deleted them, its sign-in may be wrong:\n` +
        listSome(keys.sort());
      const allGone = warning("all-objects-gone", "All of a provider's objects are gone", detail);
      context.diagnostics.warnOnce(
        withNext(allGone, "To find them if they leave state while they are alive, run", "leaks"),
      );
    }
  }
}
