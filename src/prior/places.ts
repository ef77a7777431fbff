// Finds the place in today's configuration of an address that state or the user gives.
import { formatModule, type InstanceAddress, type ModuleAddress } from "../addresses/instance.js";
import { fail } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { instanceForKey, type Instance } from "../evaluate/instances/expansion.js";
import type { ModuleInstance } from "../evaluate/module-instance.js";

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
