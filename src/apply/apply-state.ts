// All that the steps of one apply work with.
import { formatConfigResource } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import type { StateSession } from "../backends/session.js";
import { fail } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { ProviderClient } from "../clients/client.js";
import { DataReader } from "../clients/data-reader.js";
import { CheckLog } from "../evaluate/check-log.js";
import type { RunContext } from "../evaluate/context.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { resourceInstance, type ResourceInstance } from "../evaluate/resource-instance.js";
import { creates, deletes, goneObjects, type Change, type Plan } from "../plan/plan.js";
import { ProviderClients } from "../prior/clients.js";
import { priorSide, type Providers } from "../prior/reader.js";
import { declarationOf, StateIndex } from "../prior/state-index.js";
import type { Intent } from "../state/edit.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { unknownValue, type Value } from "../values/value.js";
import { AppliedResources } from "./applied-resources.js";
import { AppliedValues } from "./applied-values.js";
import type { RunEvent } from "./events.js";

export class ApplyState {
  readonly checks: CheckLog;
  readonly data: DataReader;
  readonly clients: ProviderClients;
  /** The clients in use, by lane. */
  readonly inUse = new Map<string, Set<ProviderClient>>();
  /** The keys under which replaced objects wait for their delete, by the key of their change. */
  readonly deposed = new Map<string, string>();
  /** What identifies each object that this run created, where that is known to be unique. */
  readonly created = new Set<string>();
  readonly #after = new Map<string, Promise<ProviderClient>>();
  readonly #index: StateIndex;
  #applied: AppliedValues | undefined;
  #changes: Map<string, Change> | undefined;
  #inheritsNewFirst: Set<string> | undefined;
  #root: ModuleInstance | undefined;
  #settingsRoot: ModuleInstance | undefined;

  /** A direct run passes the providers that made the plan. */
  constructor(
    readonly context: RunContext,
    readonly plan: Plan,
    readonly session: StateSession,
    readonly emit: (event: RunEvent) => void,
    providers?: Providers,
  ) {
    this.checks = new CheckLog(context.graph);
    // An object that is gone still says where its provider used to point.
    const gone = new Map(goneObjects(plan).map((drift) => [drift.key, drift]));
    const ghosts = [...gone.keys()].flatMap((key) => session.state.objects.get(key) ?? []);
    const index = (this.#index = new StateIndex(context, [...plan.priorState.objects.values(), ...ghosts]));
    const valueOf = (object: StoredObject): Promise<Value> => {
      const key = keyOf(object);
      return Promise.resolve(plan.priorValues.get(key) ?? gone.get(key)?.before ?? unknownValue());
    };
    const prior = priorSide(
      () => ({ context, index, clients: this.clients, data: this.data, valueOf }),
      (provider) => this.#recorded(provider),
    );
    this.data = providers?.data ?? new DataReader(context);
    this.clients = providers?.clients ?? new ProviderClients(context, prior);
    this.clients.prior = prior;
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
      (action === "create-then-delete" || declarationOf(this.context, address)?.resource.createBeforeDestroy === true);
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
    if (this.context.signal.aborted) this.session.record({}, id);
    this.context.throwIfInterrupted();
    return id;
  }

  async before(provider: ProviderAddress): Promise<ProviderClient> {
    return this.#track(await this.clients.before(provider));
  }

  async forDeletes(provider: ProviderAddress): Promise<ProviderClient> {
    return this.#track(await this.clients.forDeletes(provider));
  }

  after(provider: ProviderAddress): Promise<ProviderClient> {
    return getOrCreate(this.#after, formatProvider(provider), async () => {
      const managed = this.#index.usersOf(provider).filter(({ address }) => address.mode === "managed");
      const changes = managed.map((object) => this.changeOf(keyOf(object)));
      const newEndpoint = changes.some(
        (change) => change?.goesWith !== undefined || change?.reason === "replace_because_endpoint_replaced",
      );
      const staying = managed.filter(
        (_, at) => changes[at] && changes[at].action !== "create" && !deletes(changes[at].action),
      );
      const root = (this.#settingsRoot ??= new ModuleInstance(new AppliedResources(this)));
      return this.#track(await this.clients.after(root, provider, { newEndpoint, objects: () => staying }));
    });
  }

  renew(expired: ProviderClient): void {
    if (!this.clients.renew(expired)) return;
    this.#after.delete(expired.providerKey);
    this.#settingsRoot = undefined;
  }

  /** Where a change's instance stands in the configuration. */
  async placeOf({ address, key }: Change): Promise<ResourceInstance> {
    const resource = declarationOf(this.context, address)?.resource;
    const module = await this.root.descend(address.module);
    const instance = resource && (await module?.instancesByKey(resource.repetition))?.get(address.key);
    if (module && resource && instance) return resourceInstance(module, resource, instance);
    const detail = `${key} is in the plan, but its count or for_each now gives other instances. Make the plan again.`;
    return fail("stale-plan", "Configuration changed since the plan", detail, resource?.range);
  }

  /** The prior records that have not been deleted or replaced yet. */
  #recorded(provider: ProviderAddress): StoredObject[] {
    return this.#index.usersOf(provider).filter((object) => {
      const key = keyOf(object);
      return (
        this.changeOf(key)?.action !== "forget" &&
        (this.session.state.objects.has(key) || !this.plan.priorValues.has(key))
      );
    });
  }

  #track(client: ProviderClient): ProviderClient {
    getOrCreate(this.inUse, client.providerKey, () => new Set<ProviderClient>()).add(client);
    return client;
  }
}
