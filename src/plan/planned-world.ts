// The configuration over planned values: asking for a resource plans its instances.
import { formatResourceName, within, type InstanceAddress } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import type { Target } from "../addresses/target.js";
import type { ModuleNode, Resource } from "../config/model.js";
import type { FunctionContext } from "../lang/functions/function.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { unknownValue, type Value } from "../values/value.js";
import type { Connection } from "./access/connection.js";
import { evaluateSettings, signInIsKnown } from "./access/settings.js";
import type { RunContext } from "./context.js";
import type { EndpointFate, LostEndpoint } from "./deletes.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { importsOf } from "./dependencies/uses.js";
import { endpointSources } from "./endpoint-sources.js";
import { CheckLog } from "./evaluation/check-log.js";
import { collect } from "./evaluation/expansion.js";
import { ModuleInstance } from "./evaluation/module-instance.js";
import type { Settled, World } from "./evaluation/world.js";
import { everyOne, NO_FAULTS, throwFaults } from "./faults.js";
import { Findings } from "./findings.js";
import type { Groundwork } from "./groundwork.js";
import { expandImports, type ImportRequest } from "./imports.js";
import { orphanReason, planOrphan } from "./orphans.js";
import { planLookup } from "./plan-lookup.js";
import { planManaged } from "./plan-managed.js";
import { deletes } from "./plan.js";
import { remember } from "./remember.js";
import { placeOf, type Place } from "./resource-conditions.js";
import type { Selection } from "./selection.js";
import { declarationOf } from "./state-index.js";

export type Wishes = Readonly<{ selection: Selection; replace: readonly Target[]; refreshOnly: boolean }>;

export class PlannedWorld implements World {
  readonly tolerant = false;
  readonly context: RunContext;
  readonly functions: FunctionContext;
  readonly checks: CheckLog;
  readonly lenient: boolean;
  readonly findings: Findings;
  readonly root: ModuleInstance;
  /** The instances that the configuration has, whether or not the plan covers them. */
  readonly places: InstanceAddress[] = [];
  /** The blocks that turned out to have an instance somewhere. */
  readonly instantiated = new Set<Resource>();
  readonly #imports = new Map<string, Promise<Map<string, ImportRequest>>>();
  readonly #fates = new Map<string, Promise<LostEndpoint | undefined>>();
  readonly #connections = new Map<string, Promise<Connection>>();
  readonly #pending = new Map<ModuleInstance, Map<ConfigNode, Promise<boolean>>>();
  readonly #orphans = new Map<StoredObject, Promise<void>>();

  constructor(
    readonly ground: Groundwork,
    readonly wishes: Wishes,
  ) {
    this.context = ground.context;
    this.functions = ground.context.functions("plan");
    this.checks = new CheckLog(ground.context.graph);
    this.lenient = wishes.refreshOnly;
    this.findings = new Findings(ground);
    this.root = new ModuleInstance(this);
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Settled> {
    const instances = await module.expand(resource.repetition);
    this.checks.reached(this.context.graph.resource(module.node, resource));
    if (instances.length > 0) this.instantiated.add(resource);
    const keys = new Set(instances.map(({ key }) => key));
    const stored = this.ground.index.objectsOf(within(module.text, formatResourceName(resource)));
    const values = instances.map((instance) => this.#instance(placeOf(module, resource, instance)));
    const surplus = stored.filter(({ address }) => !keys.has(address.key)).map((object) => this.orphan(object));
    await everyOne<unknown>([...values, ...surplus]);
    const planned = await Promise.all(values);
    const byKey = new Map(instances.map(({ key }, at) => [key, planned[at] ?? unknownValue()]));
    // A refresh makes nothing, so an instance that does not exist is no part of the value.
    if (this.wishes.refreshOnly) for (const [key, value] of byKey) if (value.kind === "unknown") byKey.delete(key);
    return { value: collect(resource.repetition, byKey), faults: NO_FAULTS };
  }

  /** Plans the end of an object, if the configuration has no place for it. */
  orphan(object: StoredObject): Promise<void> {
    return remember(this.#orphans, object, () => planOrphan(this, object));
  }

  imports(module: ModuleNode, resource: Resource): Promise<Map<string, ImportRequest>> {
    const { address } = this.context.graph.resource(module, resource);
    return remember(this.#imports, address, () => expandImports(this.root, importsOf(module, resource)));
  }

  /** Whether the plan does anything to a resource, in any module instance at or below `scope`. */
  hasPendingChange(scope: ModuleInstance, resource: ConfigNode): Promise<boolean> {
    const known = remember(this.#pending, scope, () => new Map());
    return remember(known, resource, async () => {
      const holders = await scope.instancesOf(resource.module.path);
      for (const holder of holders) throwFaults((await holder.cell(resource)).faults);
      return holders.some(({ text }) => this.findings.pendingFor(within(text, resource.name)).length > 0);
    });
  }

  readonly endpointFate: EndpointFate = (provider) =>
    remember(this.#fates, formatProvider(provider), async () => {
      const sources = await endpointSources(this.ground, provider);
      const fates = await everyOne(sources.map((key) => this.#fateOf(key)));
      if (fates.length === 0 || fates.includes("stays")) return undefined;
      return {
        deletes: sources.filter((_, at) => fates[at] !== "gone"),
        newFirst: fates.includes("create-then-delete"),
      };
    });

  /** The provider as the new configuration sets it up. */
  connection(provider: ProviderAddress): Promise<Connection> {
    return remember(this.#connections, formatProvider(provider), async () => {
      const { access } = this.ground;
      const objects = (): StoredObject[] =>
        access.prior.objects(provider).filter(({ address }) => address.mode === "managed");
      // With no object to replace, the old endpoint matters only where it would stand in for an unknown one.
      const hasPast = objects().length > 0 || !signInIsKnown((await evaluateSettings(this.root, provider)).value);
      const newEndpoint = hasPast && (await this.endpointFate(provider)) !== undefined;
      const connection = await access.after(this.root, provider, { newEndpoint, objects });
      await connection.process();
      return connection;
    });
  }

  async #fateOf(key: string): Promise<"stays" | "gone" | "delete" | "create-then-delete"> {
    const { ground, context, findings } = this;
    const object = ground.state.objects.get(key);
    if (!object || !ground.covers(object) || ground.forgets(object)) return "stays";
    if ((await ground.refresher.refresh(object)).value.kind === "null") return "gone";
    if (await orphanReason(this, object)) return this.wishes.refreshOnly ? "stays" : "delete";
    const module = await this.root.descend(object.address.module);
    const node = declarationOf(context, object.address)?.node;
    if (module && node) throwFaults((await module.cell(node)).faults);
    const action = findings.changes.get(keyOf(object))?.action ?? "no-op";
    if (action === "create-then-delete") return action;
    return deletes(action) ? "delete" : "stays";
  }

  async #instance(place: Place): Promise<Value> {
    const { address } = place;
    this.places.push(address);
    if (this.wishes.selection.includes(address)) {
      return address.mode === "managed" ? planManaged(this, place) : planLookup(this, place);
    }
    const object = this.ground.current(address);
    return object ? (await this.ground.refresher.recorded(object)).value : unknownValue();
  }
}
