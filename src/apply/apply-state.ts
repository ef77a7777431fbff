// All that the steps of one apply work with.
import { formatConfigResource, objectKey } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import type { StateSession } from "../backends/session.js";
import { fail } from "../base/diagnostic.js";
import { throwIfInterrupted } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import type { ProviderClient } from "../clients/client.js";
import type { CallContext } from "../clients/context.js";
import type { ClientPool } from "../clients/pool.js";
import { SCOPES } from "../clients/scope/record.js";
import { CheckLog } from "../evaluate/check-log.js";
import { resourceInstance, type ResourceInstance } from "../evaluate/instances/resource-instance.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { Freers } from "../plan/freers.js";
import { keyOfId } from "../plan/objects.js";
import { creates, deletes, goneObjects, type Change, type Invocation, type Plan } from "../plan/plan.js";
import { ProviderClients, type PriorRecords } from "../prior/clients.js";
import { StateIndex } from "../prior/state-index.js";
import type { Intent } from "../state/edit.js";
import { entriesOf } from "../state/sections.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import { unknownValue } from "../values/value.js";
import { AppliedResources, AppliedValues } from "./applied-resources.js";
import type { RunEvent } from "./events.js";
import { CreatePlaces } from "./planned-create.js";
import { recordScope } from "./scopes.js";
import { SettingsUsers, stillNeeded } from "./settings-records.js";

/** The prior records as a plan holds them. `stored` is the state that the plan was made from. */
function recordsOf(
  context: EvalContext,
  plan: Plan,
  stored: State,
): PriorRecords & Readonly<{ dropped: StoredObject[] }> {
  const objects = new Map(plan.priorState.objects);
  const gone = new Map(goneObjects(plan).map((drift) => [drift.key, drift]));
  for (const [key, { address, previousAddress = address, deposed }] of gone) {
    const record = stored.objects.get(objectKey(previousAddress, deposed));
    if (record) objects.set(key, { ...record, address });
  }
  // The plan has read data sources anew, or put that off. What they last said is what went with the old objects.
  for (const [key, object] of stored.objects) if (object.address.mode === "data") objects.set(key, object);
  return {
    index: new StateIndex(context, objects.values()),
    scopes: new Map([
      ...entriesOf(stored, SCOPES),
      ...(plan.scopes ?? []).map(({ key, record }) => [key, record] as const),
    ]),
    destroys: plan.mode === "destroy",
    valueOf: (object) =>
      Promise.resolve(plan.priorValues.get(keyOf(object)) ?? gone.get(keyOf(object))?.before ?? unknownValue()),
    gone: () => [...gone.values()].map(({ address }) => address),
    dropped: [...objects].flatMap(([key, one]) => (plan.priorState.objects.has(key) ? [] : one)),
  };
}

/** What a plan is applied with. Nothing in it comes from the planner but processes and answers that can be used again. */
export type ApplyTools = Readonly<{
  context: EvalContext;
  pool: ClientPool;
  session: StateSession;
  emit: (event: RunEvent) => void;
  parallelism?: number;
  /** In place of the policy's. */
  retryForMs?: number;
  /** Asked now and then while deletes are blocked. Once it says yes, they are not waited for. */
  hasBetterWay?: () => Promise<boolean>;
}>;

/** The providers as a plan's deletes have them. Call it before the plan is applied. */
export function priorClients(
  plan: Plan,
  { context, pool, session }: Pick<ApplyTools, "context" | "pool" | "session">,
): ProviderClients {
  return new ProviderClients(context, pool, recordsOf(context, plan, session.state));
}

export class ApplyState {
  readonly context: EvalContext;
  readonly calls: CallContext;
  readonly session: StateSession;
  readonly emit: ApplyTools["emit"];
  readonly checks: CheckLog;
  readonly clients: ProviderClients;
  /** Records of what is gone, which stay in state for now because provider settings come from them. */
  readonly retained: Set<StoredObject>;
  readonly settingsUsers: SettingsUsers;
  /** The keys under which replaced objects wait for their delete, by the key of their change. */
  readonly deposed = new Map<string, string>();
  /** What identifies each object that this run created, where that is known to be unique. */
  readonly created = new Set<string>();
  /** The keys of the changes whose create has begun. */
  readonly sent = new Set<string>();
  readonly places = new CreatePlaces();
  /** The keys of the changes whose objects the provider has deleted, or found gone. */
  readonly removed = new Set<string>();
  /** The actions that have run. */
  readonly invoked = new Set<Invocation>();
  readonly freers: Freers;
  readonly keyOfId: (id: string) => string | undefined;
  readonly #after = new Map<string, Promise<ProviderClient>>();
  readonly #recorded = new WeakMap<ProviderClient, Promise<void>>();
  #applied: AppliedValues | undefined;
  #changes: Map<string, Change> | undefined;
  #inheritsNewFirst: Set<string> | undefined;
  #root: ModuleInstance | undefined;
  #settingsRoot: ModuleInstance | undefined;

  constructor(
    readonly plan: Plan,
    { context, pool, session, emit }: ApplyTools,
  ) {
    this.context = context;
    this.calls = pool.context;
    this.session = session;
    this.emit = emit;
    this.freers = new Freers(plan);
    this.keyOfId = keyOfId(plan);
    this.checks = new CheckLog(context.graph);
    const records = recordsOf(context, plan, session.state);
    this.clients = new ProviderClients(context, pool, records);
    this.retained = new Set(stillNeeded(context.graph, plan.priorState, new Set(records.dropped)));
    this.settingsUsers = new SettingsUsers(context.graph, plan.priorState);
  }

  get applied(): AppliedValues {
    return (this.#applied ??= new AppliedValues(this.plan));
  }

  get root(): ModuleInstance {
    return (this.#root ??= new ModuleInstance(new AppliedResources(this, this.checks)));
  }

  changeOf(key: string): Change | undefined {
    return (this.#changes ??= new Map(this.plan.changes.map((change) => [change.key, change]))).get(key);
  }

  /**
   * Whether a new record says `create_before_destroy`. As in OpenTofu, it inherits that only from a dependant that the
   * same run writes; the next plan that leaves the object alone fills in the rest.
   */
  recordsNewFirst(change: Change): boolean {
    const isOwn = ({ createBeforeDestroy, action, address }: Change): boolean =>
      createBeforeDestroy &&
      (action === "create-then-delete" ||
        this.context.graph.declarationOf(address)?.resource.createBeforeDestroy === true);
    if (!change.createBeforeDestroy || isOwn(change)) return change.createBeforeDestroy;
    if (!this.#inheritsNewFirst) {
      const written = this.plan.changes.filter((one) => (one.action === "update" || creates(one.action)) && isOwn(one));
      const needs = [...new Set(written.map((one) => one.needs))].flat();
      this.#inheritsNewFirst = new Set(needs.map(({ resource }) => resource));
    }
    return this.#inheritsNewFirst.has(formatConfigResource(change.address));
  }

  /** Journals a call that is about to be made, as `StateSession.intend`. Throws when the run has been told to stop. */
  async intend(intent: Intent): Promise<number> {
    const id = await this.session.intend(intent);
    if (this.calls.signal.aborted) this.session.record({}, id);
    throwIfInterrupted(this.calls.signal);
    return id;
  }

  after(provider: ProviderAddress): Promise<ProviderClient> {
    return getOrCreate(this.#after, formatProvider(provider), async () => {
      const managed = this.clients.records.index.usersOf(provider).filter(({ address }) => address.mode === "managed");
      const changes = managed.map((object) => this.changeOf(keyOf(object)));
      const newEndpoint = changes.some(
        (change) => change?.goesWith !== undefined || change?.reason === "replace_because_endpoint_replaced",
      );
      const staying = managed.filter(
        (_, at) => changes[at] && changes[at].action !== "create" && !deletes(changes[at].action),
      );
      const root = (this.#settingsRoot ??= new ModuleInstance(new AppliedResources(this)));
      return this.clients.after(root, provider, { newEndpoint, objects: () => staying });
    });
  }

  /** Has state say where the client acts, once. */
  recordScope(client: ProviderClient): Promise<void> {
    return getOrCreate(this.#recorded, client, () => recordScope(this.session, client, this.plan.scopes));
  }

  renew(expired: ProviderClient): void {
    if (!this.clients.renew(expired)) return;
    this.#after.delete(expired.providerKey);
    this.#settingsRoot = undefined;
  }

  /** Where a change's instance stands in the configuration. */
  async instanceOf({ address, key }: Change): Promise<ResourceInstance> {
    const resource = this.context.graph.declarationOf(address)?.resource;
    const module = await this.root.descend(address.module);
    const instance = resource && (await module?.instancesByKey(resource.repetition))?.get(address.key);
    if (module && resource && instance) return resourceInstance(module, resource, instance);
    const detail = `${key} is in the plan, but its count or for_each now gives other instances. Make the plan again.`;
    return fail("stale-plan", "Configuration changed since the plan", detail, resource?.range);
  }
}
