// Today's configuration over the values that state holds. Only what is asked for is evaluated.
import {
  formatInstance,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../addresses/instance.js";
import type { ModuleCall, Resource } from "../config/model.js";
import { fail, problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { ProviderAccess } from "./access/access.js";
import { providerMeta } from "./access/meta.js";
import { providerFor } from "./access/settings.js";
import type { RunContext } from "./context.js";
import { loopsOverPriorValues } from "./dependencies/cycles.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { collect, type Instance } from "./evaluation/expansion.js";
import { valueOf, type ModuleInstance } from "./evaluation/module-instance.js";
import type { Settled, World } from "./evaluation/world.js";
import { everyOne, ignoreFaults, NO_FAULTS } from "./faults.js";
import type { Lookups } from "./lookups.js";
import { remember } from "./remember.js";
import type { StateIndex } from "./state-index.js";
import { resourceSchema } from "./stored-values.js";

export type PriorParts = Readonly<{
  context: RunContext;
  index: StateIndex;
  access: ProviderAccess;
  lookups: Lookups;
  valueOf: (object: StoredObject) => Promise<Value>;
  /** What state records of a data source, if refresh has found that something which it looks up is gone. */
  lastAnswer?: (address: InstanceAddress) => Promise<Value | undefined>;
}>;

const loopsByContext = new WeakMap<RunContext, Map<ConfigNode, Diagnostic>>();

export class PriorWorld implements World {
  readonly tolerant = true;
  readonly context: RunContext;
  readonly functions: FunctionContext;

  constructor(protected readonly parts: PriorParts) {
    this.context = parts.context;
    this.functions = parts.context.functions("apply");
  }

  recordedKeys(module: ModuleInstance, call: ModuleCall): ReadonlySet<InstanceKey> | undefined {
    return this.parts.index.moduleKeys(module.text, call.name);
  }

  loopAt(node: ConfigNode): Diagnostic | undefined {
    const { context } = this;
    return remember(loopsByContext, context, () => loopsOverPriorValues(context.graph)).get(node);
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Settled> {
    const name = within(module.text, formatResourceName(resource));
    if (resource.mode !== "managed") {
      const instances = await module.expand(resource.repetition);
      const values = instances.map(async (one) => [one.key, await this.lookUp(module, resource, one)] as const);
      return { value: collect(resource.repetition, new Map(await everyOne(values))), faults: NO_FAULTS };
    }
    const objects = this.parts.index.objectsOf(name).filter(({ deposed }) => !deposed);
    const values = objects.map(
      async (one) => [one.address.key, await this.objectValue(one, module, resource)] as const,
    );
    const value = collect(resource.repetition, new Map(await everyOne(values)));
    const isMissing = objects.length === 0 && (await module.expand(resource.repetition)).length > 0;
    if (!isMissing && isWhollyKnown(value)) return { value, faults: NO_FAULTS };
    const detail = `State holds no ${name}, or not all of its instances, so its attributes are not known.`;
    return {
      value: isMissing ? unknownValue() : value,
      faults: [problem("Resource is missing from state", detail, resource.range)],
    };
  }

  protected objectValue(object: StoredObject, _module: ModuleInstance, _resource: Resource): Promise<Value> {
    return this.parts.valueOf(object);
  }

  protected async configOf(module: ModuleInstance, resource: Resource, instance: Instance): Promise<Settled> {
    const { source } = await providerFor(module, resource, instance);
    return module.decode(resource.body, (await resourceSchema(this.context, source, resource)).block, instance);
  }

  /** What state records of a data source may be a credential that has expired, so it is read afresh. */
  protected async lookUp(module: ModuleInstance, resource: Resource, instance: Instance): Promise<Value> {
    const { context, access, lookups } = this.parts;
    const { mode, type, name } = resource;
    const address = { module: module.address, mode, type, name, key: instance.key };
    const provider = await providerFor(module, resource, instance);
    const schema = await resourceSchema(context, provider.source, resource);
    const config = valueOf(await module.decode(resource.body, schema.block, instance));
    if (!isWhollyKnown(config)) {
      const detail = `The arguments of ${formatInstance(address)} depend on a value that state does not hold.`;
      return fail("Cannot read ahead of apply", detail, resource.range);
    }
    const connection = await access.before(provider);
    const meta = await providerMeta(module, provider.source);
    try {
      return await lookups.value({ address, resource, schema, connection, config, meta });
    } catch (error) {
      ignoreFaults(error);
      const last = await this.parts.lastAnswer?.(address);
      if (!last) throw error;
      return last;
    }
  }
}
