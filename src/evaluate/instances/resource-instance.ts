import { formatInstance, type InstanceAddress } from "../../addresses/instance.js";
import type { Resource } from "../../config/model.js";
import type { Value } from "../../values/value.js";
import { enforce } from "../conditions.js";
import { collect, type Instance } from "./expansion.js";
import type { ModuleInstance } from "../module-instance.js";
import type { Bindings } from "../scope.js";

/** One instance of a resource, in the module instance that holds it. */
export type ResourceInstance = Readonly<{
  module: ModuleInstance;
  resource: Resource;
  instance: Instance;
  address: InstanceAddress;
}>;

export function resourceInstance(module: ModuleInstance, resource: Resource, instance: Instance): ResourceInstance {
  const { mode, type, name } = resource;
  return { module, resource, instance, address: { module: module.address, mode, type, name, key: instance.key } };
}

/** For postconditions and provisioners, where the resource's own name may stand for `self`. */
export function withSelf({ module, resource, instance }: ResourceInstance, self: Value): Bindings {
  const node = module.context.graph.resource(module.node, resource);
  const own = {
    node,
    // Made only when it is used, since with `count` it is a tuple as long as the index.
    get value(): Value {
      return collect(resource.repetition, new Map([[instance.key, self]]));
    },
  };
  return { ...instance, self, own };
}

export async function checkPreconditions({ module, resource, instance, address }: ResourceInstance): Promise<void> {
  if (resource.preconditions.length === 0) return;
  await enforce(module, resource.preconditions, {
    node: module.context.graph.resource(module.node, resource),
    address: formatInstance(address),
    summary: "Resource precondition failed",
    bindings: instance,
  });
}

export async function checkPostconditions(place: ResourceInstance, self: Value): Promise<void> {
  const { module, resource, address } = place;
  if (resource.postconditions.length === 0) return;
  await enforce(module, resource.postconditions, {
    node: module.context.graph.resource(module.node, resource),
    address: formatInstance(address),
    summary: "Resource postcondition failed",
    bindings: withSelf(place, self),
  });
}
