// Today's configuration over the values that state holds. Only what is asked for is evaluated.
import {
  formatInstance,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../addresses/instance.js";
import { fail, problem, type Diagnostic } from "../base/diagnostic.js";
import { ignoreErrors, NO_ERRORS, settleAll } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import type { DataReader } from "../clients/data-reader.js";
import type { ModuleCall, Resource } from "../config/model.js";
import type { RunContext } from "../evaluate/context.js";
import { collect, type Instance } from "../evaluate/expansion.js";
import { valueOf, type ModuleInstance } from "../evaluate/module-instance.js";
import { providerFor } from "../evaluate/provider-settings.js";
import type { Evaluated, ResourceValues } from "../evaluate/resource-values.js";
import { resourceSchema } from "../evaluate/schemas.js";
import type { FunctionContext } from "../lang/functions/function.js";
import { loopsOverPriorValues } from "../references/cycles.js";
import type { ConfigNode } from "../references/graph.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { providerMeta } from "./meta.js";
import type { StateIndex } from "./state-index.js";

export type PriorParts = Readonly<{
  context: RunContext;
  index: StateIndex;
  clients: ProviderClients;
  data: DataReader;
  valueOf: (object: StoredObject) => Promise<Value>;
  /** What state records of a data source, if refresh has found that something which it looks up is gone. */
  lastAnswer?: (address: InstanceAddress) => Promise<Value | undefined>;
}>;

const loopsByContext = new WeakMap<RunContext, Map<ConfigNode, Diagnostic>>();

export class PriorValues implements ResourceValues {
  readonly salvages = true;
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
    return getOrCreate(loopsByContext, context, () => loopsOverPriorValues(context.graph)).get(node);
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const name = within(module.text, formatResourceName(resource));
    if (resource.mode !== "managed") {
      const instances = await module.expand(resource.repetition);
      const values = instances.map(async (one) => [one.key, await this.lookUp(module, resource, one)] as const);
      return { value: collect(resource.repetition, new Map(await settleAll(values))), errors: NO_ERRORS };
    }
    const objects = this.parts.index.objectsOf(name).filter(({ deposed }) => !deposed);
    const values = objects.map(
      async (one) => [one.address.key, await this.objectValue(one, module, resource)] as const,
    );
    const value = collect(resource.repetition, new Map(await settleAll(values)));
    const isMissing = objects.length === 0 && (await module.expand(resource.repetition)).length > 0;
    if (!isMissing && isWhollyKnown(value)) return { value, errors: NO_ERRORS };
    const detail = `State holds no ${name}, or not all of its instances, so its attributes are not known.`;
    return {
      value: isMissing ? unknownValue() : value,
      errors: [problem("provider-settings-unknown", "Resource is missing from state", detail, resource.range)],
    };
  }

  protected objectValue(object: StoredObject, _module: ModuleInstance, _resource: Resource): Promise<Value> {
    return this.parts.valueOf(object);
  }

  protected async configOf(module: ModuleInstance, resource: Resource, instance: Instance): Promise<Evaluated> {
    const { source } = await providerFor(module, resource, instance);
    return module.decode(resource.body, (await resourceSchema(this.context, source, resource)).block, instance);
  }

  /** What state records of a data source may be a credential that has expired, so it is read afresh. */
  protected async lookUp(module: ModuleInstance, resource: Resource, instance: Instance): Promise<Value> {
    const { context, clients, data } = this.parts;
    const { mode, type, name } = resource;
    const address = { module: module.address, mode, type, name, key: instance.key };
    const provider = await providerFor(module, resource, instance);
    const schema = await resourceSchema(context, provider.source, resource);
    const config = valueOf(await module.decode(resource.body, schema.block, instance));
    if (!isWhollyKnown(config)) {
      const detail = `The arguments of ${formatInstance(address)} depend on a value that state does not hold.`;
      return fail("provider-settings-unknown", "Cannot read ahead of apply", detail, resource.range);
    }
    const client = await clients.before(provider);
    const meta = await providerMeta(module, provider.source);
    try {
      return await data.value({ address, resource, schema, client, config, meta });
    } catch (error) {
      ignoreErrors(error);
      const last = await this.parts.lastAnswer?.(address);
      if (!last) throw error;
      return last;
    }
  }
}
