// What every plan starts from: state with its moves applied, the part of it that is selected, and the means to refresh it.
import { objectKey, type InstanceAddress } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { Diagnostics } from "../base/diagnostic.js";
import { ignoreErrors, throwCollected } from "../base/errors.js";
import type { ClientPool } from "../clients/pool.js";
import { scopeKey, SCOPES, type PlannedScope, type ScopeRecords } from "../clients/scope/record.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { isLetGo, keptByLifecycle } from "../references/removals.js";
import { isReplayedDelete } from "../state/replayed-deletes.js";
import { entriesOf } from "../state/sections.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import type { Value } from "../values/value.js";
import { ProviderClients, type PriorRecords } from "./clients.js";
import { selectForDestroy } from "./destroy-selection.js";
import { applyMoves, type Moves } from "./moves/moves.js";
import { Refresher } from "./refresh.js";
import { isWhole, Selection, type Targeting } from "./selection.js";
import { StateIndex } from "./state-index.js";

export type PriorRequest = Targeting &
  Readonly<{
    destroys: boolean;
    refresh: boolean;
    /** The keys of the only objects to take in. */
    only?: ReadonlySet<string>;
  }>;

export type MovedState = Moves & Readonly<{ index: StateIndex }>;

/** Nothing is asked of a provider yet: objects are read on demand, alongside planning. */
export function readPrior(context: EvalContext, pool: ClientPool, stored: State, request: PriorRequest): PriorReader {
  const found = new Diagnostics();
  const { state, previous } = applyMoves(context.graph.root, stored, found);
  throwCollected(found);
  context.diagnostics.addAll(found.all);
  const moved = { state, previous, index: new StateIndex(context, state.objects.values()) };
  return new PriorReader(context, pool, moved, selectedBy(context, moved, request), request);
}

function selectedBy(context: EvalContext, moved: MovedState, request: PriorRequest): (object: StoredObject) => boolean {
  const { only } = request;
  if (only) return (object) => only.has(keyOf(object));
  if (isWhole(request)) return () => true;
  if (request.destroys) {
    const keys = new Set(selectForDestroy(context, moved, request).map(keyOf));
    return (object) => keys.has(keyOf(object));
  }
  const selection = new Selection(context, request);
  return ({ address }) => selection.includes(address);
}

export class PriorReader implements PriorRecords, MovedState {
  readonly state: State;
  /** Where each moved object was, by its new key. */
  readonly previous: Moves["previous"];
  readonly index: StateIndex;
  readonly scopes: ScopeRecords;
  readonly destroys: boolean;
  readonly clients: ProviderClients;
  readonly refresher: Refresher;

  /** `covers` says whether the plan takes an object in. The others are left as state has them. */
  constructor(
    readonly context: EvalContext,
    pool: ClientPool,
    moved: MovedState,
    readonly covers: (object: StoredObject) => boolean,
    { refresh, destroys }: Pick<PriorRequest, "refresh" | "destroys">,
  ) {
    this.destroys = destroys;
    this.scopes = entriesOf(moved.state, SCOPES);
    ({ state: this.state, previous: this.previous, index: this.index } = moved);
    this.clients = new ProviderClients(context, pool, this);
    this.refresher = new Refresher(this, refresh);
  }

  /** Whether an interrupted run's journal says that it deleted the object, which is yet to be checked. */
  wasDeleted(key: string): boolean {
    const previous = this.previous.get(key);
    return isReplayedDelete(this.state, previous ? objectKey(previous, this.state.objects.get(key)?.deposed) : key);
  }

  get managed(): StoredObject[] {
    return [...this.state.objects.values()].filter(({ address }) => address.mode === "managed");
  }

  forgets(object: StoredObject): boolean {
    return isLetGo(this.context.graph, object.address);
  }

  /** Unlike what it `forgets`, such an object is read and planned as usual until it would be deleted. */
  neverDeletes({ address, skipDestroy }: StoredObject): "config" | "state" | undefined {
    return keptByLifecycle(this.context.graph, address, skipDestroy);
  }

  async valueOf(object: StoredObject): Promise<Value> {
    const refreshes = this.covers(object) && !this.forgets(object);
    const { value, recorded } = await (refreshes ? this.refresher.refresh(object) : this.refresher.recorded(object));
    return value.kind === "null" ? recorded : value;
  }

  gone(): InstanceAddress[] {
    return [...this.refresher.results.values()].flatMap(({ object, value }) =>
      value.kind === "null" ? object.address : [],
    );
  }

  /** A record that changed type cannot be kept as it is, even when the plan does not cover it. */
  retyped(): StoredObject[] {
    if (this.previous.size === 0) return [];
    return this.managed.filter(
      (object) => (this.previous.get(keyOf(object)) ?? object.address).type !== object.address.type,
    );
  }

  current(address: InstanceAddress): StoredObject | undefined {
    return this.state.objects.get(objectKey(address));
  }
}

/** Where the providers of the objects in `prior`, and of those found gone, acted. One that was not called adds nothing. */
export async function plannedScopes({ clients, refresher }: PriorReader, prior: State): Promise<PlannedScope[]> {
  const providers = new Map<string, ProviderAddress>();
  const refreshed = [...refresher.results.values()].map(({ object }) => object);
  for (const { address, provider } of [...prior.objects.values(), ...refreshed]) {
    if (address.mode === "managed") providers.set(scopeKey(provider), provider);
  }
  const scopes = [...providers.values()].map(async (provider) => {
    const client = clients.pool.isRunning(provider) ? await clients.before(provider).catch(ignoreErrors) : undefined;
    return client?.ready ? client.concludeScope() : undefined;
  });
  return (await Promise.all(scopes)).filter((scope) => scope !== undefined);
}
