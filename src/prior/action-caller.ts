// What the triggers of a destroy, and `-invoke`, are evaluated in: today's configuration over prior values.
import { formatModule, type InstanceAddress, type ModuleAddress } from "../addresses/instance.js";
import { fail } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { instanceForKey } from "../evaluate/instances/expansion.js";
import type { ModuleInstance } from "../evaluate/module-instance.js";
import type { Bindings } from "../evaluate/scope.js";
import type { Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";

export async function priorModule({ root }: ProviderClients, address: ModuleAddress): Promise<ModuleInstance> {
  const detail = `The configuration has no ${formatModule(address)}. One of several instances is named with its key.`;
  return (await root.descend(address)) ?? fail("no-such-object", "No such module instance", detail);
}

/** It works also for an instance that is no longer configured. */
export async function priorCaller(module: ModuleInstance, address: InstanceAddress, self: Value): Promise<Bindings> {
  const repetition = module.context.graph.declarationOf(address)?.resource.repetition;
  const instances = await module.instancesByKey(repetition).catch(ignoreErrors);
  return { ...(instances?.get(address.key) ?? instanceForKey(address.key)), self };
}
