// The configuration over planned values: asking for a resource plans its instances.
import {
  formatConfigResource,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import type { Target } from "../../addresses/target.js";
import { NO_ERRORS, settleAll, throwErrors } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import type { ModuleNode, Repetition, Resource } from "../../config/model.js";
import { CheckLog } from "../../evaluate/check-log.js";
import { collect } from "../../evaluate/instances/expansion.js";
import { resourceInstance, type ResourceInstance } from "../../evaluate/instances/resource-instance.js";
import { ModuleInstance } from "../../evaluate/module-instance.js";
import { endpointsIn, evaluateSettings, signInIsKnown } from "../../evaluate/provider-settings.js";
import type { EvalContext, Evaluated, ResourceValues } from "../../evaluate/resource-values.js";
import type { FunctionContext } from "../../lang/functions/function.js";
import type { PriorReader } from "../../prior/reader.js";
import { requireReached } from "../../prior/refresh.js";
import { Selection, type Targeting } from "../../prior/selection.js";
import { serversOf } from "../../prior/servers.js";
import type { ConfigNode } from "../../references/graph.js";
import { importsOf } from "../../references/uses.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { isWhollyKnown } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { deletes, type ActionReason } from "../plan.js";
import { ChangeSet } from "./change-set.js";
import { planDelete, type EndpointChange, type LostEndpoint } from "./deletes.js";
import { planLookup } from "./instances/data.js";
import { expandImports, type ImportRequest } from "./instances/imports.js";
import { planManaged } from "./instances/managed.js";
import type { Undone } from "./planned-changes.js";

/** For the arguments of a `terraform_remote_state`: that stack's outputs as planned, when the same run changes them. */
export type PlannedOutputs = (remoteState: Value) => Promise<Value | undefined>;

export type BuildRequest = Targeting &
  Readonly<{
    replace: readonly Target[];
    refreshOnly: boolean;
    minimalRefresh?: boolean;
    undone?: Undone;
    plannedOutputs?: PlannedOutputs;
  }>;

export class PlannedValues implements ResourceValues {
  readonly salvages = false;
  readonly context: EvalContext;
  readonly functions: FunctionContext;
  readonly checks: CheckLog;
  readonly conditionsOnlyWarn: boolean;
  readonly changeSet: ChangeSet;
  readonly root: ModuleInstance;
  readonly selection: Selection;
  /** The instances that the configuration has, whether or not the plan covers them. */
  readonly places: InstanceAddress[] = [];
  /** The blocks that turned out to have an instance somewhere. */
  readonly instantiated = new Set<Resource>();
  readonly #imports = new Map<string, Promise<Map<string, ImportRequest>>>();
  readonly #endpoints = new Map<string, Promise<LostEndpoint | undefined>>();
  readonly #clients = new Map<string, Promise<ProviderClient>>();
  readonly #doubts = new Map<string, Promise<boolean>>();
  readonly #pending = new Map<ModuleInstance, Map<ConfigNode, Promise<boolean>>>();
  readonly #orphans = new Map<StoredObject, Promise<void>>();
  #behindSettings: ReadonlySet<string> | undefined;

  constructor(
    readonly reader: PriorReader,
    readonly request: BuildRequest,
  ) {
    this.context = reader.context;
    this.functions = { ...reader.context.functions, phase: "plan" };
    this.checks = new CheckLog(reader.context.graph);
    this.conditionsOnlyWarn = request.refreshOnly;
    this.changeSet = new ChangeSet(reader);
    this.selection = new Selection(reader.context, request);
    this.root = new ModuleInstance(this);
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const instances = await module.expand(resource.repetition);
    this.checks.reached(this.context.graph.resource(module.node, resource));
    if (instances.length > 0) this.instantiated.add(resource);
    const keys = new Set(instances.map(({ key }) => key));
    const stored = this.reader.index.objectsOf(within(module.text, formatResourceName(resource)));
    const values = instances.map((instance) => this.#instance(resourceInstance(module, resource, instance)));
    const surplus = stored.filter(({ address }) => !keys.has(address.key)).map((object) => this.orphan(object));
    await settleAll<unknown>([...values, ...surplus]);
    const planned = await Promise.all(values);
    const byKey = new Map(instances.flatMap(({ key }, at) => (planned[at] ? [[key, planned[at]] as const] : [])));
    // A refresh makes nothing, so an instance that does not exist is no part of the value.
    if (this.request.refreshOnly) for (const [key, value] of byKey) if (value.kind === "unknown") byKey.delete(key);
    return { value: collect(resource.repetition, byKey), errors: NO_ERRORS };
  }

  /** For `-minimal-refresh`. What a provider's settings come from is always read, since it says where that acts. */
  readsOnlyIfChanged({ address, deposed }: StoredObject): boolean {
    if (!this.request.minimalRefresh || deposed) return false;
    const { graph } = this.context;
    this.#behindSettings ??= new Set(
      graph.all().flatMap((node) => (node.kind === "provider" ? graph.needs.addresses(node) : [])),
    );
    return !this.#behindSettings.has(formatConfigResource(address));
  }

  /** Plans the end of an object, if the configuration has no place for it. */
  orphan(object: StoredObject): Promise<void> {
    return getOrCreate(this.#orphans, object, () => planOrphan(this, object));
  }

  imports(module: ModuleNode, resource: Resource): Promise<Map<string, ImportRequest>> {
    const { address } = this.context.graph.resource(module, resource);
    return getOrCreate(this.#imports, address, () => expandImports(this.root, importsOf(module, resource)));
  }

  /** Whether the plan does anything to a resource, in any module instance at or below `scope`. */
  hasPendingChange(scope: ModuleInstance, resource: ConfigNode): Promise<boolean> {
    const known = getOrCreate(this.#pending, scope, () => new Map());
    return getOrCreate(known, resource, async () => {
      const holders = await scope.instancesOf(resource.module.path);
      for (const holder of holders) throwErrors((await holder.cell(resource)).errors);
      return holders.some(({ text }) => this.changeSet.pendingFor(within(text, resource.name)).length > 0);
    });
  }

  readonly endpointChange: EndpointChange = (provider) =>
    getOrCreate(this.#endpoints, formatProvider(provider), async () => {
      const sources = await serversOf(this.reader.clients, provider);
      const endpoints = await settleAll(sources.map((key) => this.#outcomeOf(key)));
      if (endpoints.length === 0 || endpoints.includes("stays")) return undefined;
      return {
        deletes: sources.filter((_, at) => endpoints[at] !== "gone"),
        newFirst: endpoints.includes("create-then-delete"),
      };
    });

  /** The provider as the new configuration sets it up. */
  client(provider: ProviderAddress): Promise<ProviderClient> {
    return getOrCreate(this.#clients, formatProvider(provider), async () => {
      const { clients } = this.reader;
      const objects = (): StoredObject[] =>
        clients.objects(provider).filter(({ address }) => address.mode === "managed");
      // With no object to replace, the old endpoint matters only where it would stand in for an unknown one.
      const hasPast = objects().length > 0 || !signInIsKnown((await evaluateSettings(this.root, provider)).value);
      const newEndpoint = hasPast && (await this.endpointChange(provider)) !== undefined;
      const client = await clients.after(this.root, provider, { newEndpoint, objects });
      await client.process();
      return client;
    });
  }

  /** Whether the endpoint is not known until apply, and no known server says where it will lead. */
  endpointIsInDoubt(provider: ProviderAddress): Promise<boolean> {
    return getOrCreate(this.#doubts, formatProvider(provider), async () => {
      const { value } = await evaluateSettings(this.root, provider);
      if (endpointsIn(provider, value).every(isWhollyKnown)) return false;
      return (await serversOf(this.reader.clients, provider)).length === 0;
    });
  }

  async #outcomeOf(key: string): Promise<"stays" | "gone" | "delete" | "create-then-delete"> {
    const { reader, context, changeSet } = this;
    const object = reader.state.objects.get(key);
    if (!object || !reader.covers(object) || reader.forgets(object) || reader.neverDeletes(object)) return "stays";
    if ((await reader.refresher.refresh(object)).value.kind === "null") return "gone";
    if (await orphanReason(this, object)) return this.request.refreshOnly ? "stays" : "delete";
    const module = await this.root.descend(object.address.module);
    const node = context.graph.declarationOf(object.address)?.node;
    if (module && node) throwErrors((await module.cell(node)).errors);
    const action = changeSet.changes.get(keyOf(object))?.action ?? "no-op";
    if (action === "create-then-delete") return action;
    return deletes(action) ? "delete" : "stays";
  }

  /** Nothing for one that the plan leaves out and state does not hold, as the apply will not have it either. */
  async #instance(place: ResourceInstance): Promise<Value | undefined> {
    const { address } = place;
    this.places.push(address);
    if (this.selection.includes(address)) {
      return address.mode === "managed" ? planManaged(this, place) : planLookup(this, place);
    }
    const object = this.reader.current(address);
    return object && (await this.reader.refresher.recorded(object)).value;
  }
}

function whyNoInstance(repetition: Repetition | undefined, key: InstanceKey): ActionReason {
  if (repetition?.kind === "count" && typeof key === "number") return "delete_because_count_index";
  if (repetition?.kind === "for_each" && typeof key === "string") return "delete_because_each_key";
  if (repetition?.kind === "enabled" && key === undefined) return "delete_because_enabled_false";
  return "delete_because_wrong_repetition";
}

/** Undefined when the configuration has the instance. Throws when that cannot be told, so nothing is deleted on a guess. */
async function orphanReason(planned: PlannedValues, object: StoredObject): Promise<ActionReason | undefined> {
  const { address } = object;
  const resource = planned.context.graph.declarationOf(address)?.resource;
  if (!resource) {
    return planned.reader.previous.has(keyOf(object))
      ? "delete_because_no_move_target"
      : "delete_because_no_resource_config";
  }
  const module = await planned.root.descend(address.module);
  if (!module) return "delete_because_no_module";
  const instances = await module.instancesByKey(resource.repetition);
  return instances.has(address.key) ? undefined : whyNoInstance(resource.repetition, address.key);
}

async function planOrphan(planned: PlannedValues, object: StoredObject): Promise<void> {
  const { reader, changeSet, request } = planned;
  if (!reader.covers(object)) return;
  const reason = object.deposed ? undefined : await orphanReason(planned, object);
  if (!object.deposed && !reason) return;
  if (object.address.mode !== "managed") changeSet.dropped.add(keyOf(object));
  else if (!request.refreshOnly) changeSet.add(await planDelete(reader, object, planned.endpointChange, reason));
  else if (!reader.forgets(object)) requireReached(await reader.refresher.refresh(object));
}
