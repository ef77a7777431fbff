// Today's configuration over the values that state holds. Only what is asked for is evaluated.
import {
  formatConfigResource,
  formatInstance,
  formatModule,
  formatResource,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
  type ModuleAddress,
} from "../addresses/instance.js";
import { fail, problem, type Diagnostic } from "../base/diagnostic.js";
import { ignoreErrors, NO_ERRORS, settleAll } from "../base/errors.js";
import { memoised } from "../base/maps.js";
import { storedValue } from "../clients/records.js";
import type { ModuleCall, Resource } from "../config/model.js";
import { collect, instanceForKey, type Instance } from "../evaluate/instances/expansion.js";
import { decodeResource, resourceInstance, type ResourceInstance } from "../evaluate/instances/resource-instance.js";
import type { ModuleInstance } from "../evaluate/module-instance.js";
import { providerFor, providerMeta } from "../evaluate/provider-settings.js";
import type { EvalContext, Evaluated, ResourceValues } from "../evaluate/resource-values.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { ResourceSchema } from "../providers/provider.js";
import { loopsOverPriorValues } from "../references/cycles.js";
import type { ConfigNode } from "../references/graph.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";

const loopsIn = memoised(loopsOverPriorValues);

export class PriorValues implements ResourceValues {
  readonly salvages = true;
  readonly context: EvalContext;
  readonly functions: FunctionContext;

  constructor(protected readonly clients: ProviderClients) {
    this.context = clients.context;
    this.functions = { ...clients.context.functions, phase: "apply" };
  }

  recordedKeys(module: ModuleInstance, call: ModuleCall): ReadonlySet<InstanceKey> | undefined {
    return this.clients.records.index.moduleKeys(module.text, call.name);
  }

  loopAt(node: ConfigNode): Diagnostic | undefined {
    return loopsIn(this.context.graph).get(node);
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const name = within(module.text, formatResourceName(resource));
    if (resource.mode !== "managed") {
      const instances = await module.expand(resource.repetition);
      const values = instances.map(
        async (one) => [one.key, await this.lookUp(resourceInstance(module, resource, one))] as const,
      );
      return { value: collect(resource.repetition, new Map(await settleAll(values))), errors: NO_ERRORS };
    }
    const objects = this.clients.records.index.objectsOf(name).filter(({ deposed }) => !deposed);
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
    return this.clients.records.valueOf(object);
  }

  protected async configOf({ module, resource, instance }: ResourceInstance): Promise<Evaluated> {
    const { source } = await providerFor(module, resource, instance);
    return module.decode(resource.body, (await this.context.schemas.resource(source, resource)).block, instance);
  }

  /** What state records of a data source may be a credential that has expired, so it is read afresh. */
  protected async lookUp(place: ResourceInstance): Promise<Value> {
    const { clients } = this;
    const { module, resource, address } = place;
    const { provider, schema, config } = await decodeResource(place);
    if (!isWhollyKnown(config)) {
      const detail = `The arguments of ${formatInstance(address)} depend on a value that state does not hold.`;
      return fail("provider-settings-unknown", "Cannot read ahead of apply", detail, resource.range);
    }
    const client = await clients.before(provider);
    const meta = await providerMeta(module, provider.source);
    try {
      return await clients.pool.data.value({ address, resource, schema, client, config, meta });
    } catch (error) {
      ignoreErrors(error);
      const last = this.#lastAnswer(address, schema);
      if (!last) throw error;
      return last;
    }
  }

  /** What state records of a data source, if refresh has found that something which it looks up is gone. */
  #lastAnswer(address: InstanceAddress, schema: ResourceSchema): Value | undefined {
    const { graph, secrets } = this.context;
    const { records } = this.clients;
    const record = records.index.objectsOf(formatResource(address)).find((one) => one.address.key === address.key);
    const node = graph.declarationOf(address)?.node;
    const needed = new Set(node && graph.needs.addresses(node));
    if (!record || ![...records.gone()].some((gone) => needed.has(formatConfigResource(gone)))) return undefined;
    const value = storedValue(record, schema);
    secrets.learn(value);
    return value;
  }
}

/** For an address that state or the user gives. */
export async function moduleInstanceAt(root: ModuleInstance, address: ModuleAddress): Promise<ModuleInstance> {
  const detail = `The configuration has no ${formatModule(address)}. One of several instances is named with its key.`;
  return (await root.descend(address)) ?? fail("no-such-object", "No such module instance", detail);
}

/** It works also for an instance that is no longer configured. */
export async function priorInstance(module: ModuleInstance, address: InstanceAddress): Promise<Instance> {
  const repetition = module.context.graph.declarationOf(address)?.resource.repetition;
  const instances = await module.instancesByKey(repetition).catch(ignoreErrors);
  return instances?.get(address.key) ?? instanceForKey(address.key);
}
