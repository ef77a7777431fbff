import type { InstanceAddress, InstanceKey, ModuleAddress, ResourceName } from "./instance.js";

/** A module, a resource or an instance of either, as `-target`, `moved` and the state commands name them. */
export type Target = Readonly<{ module: ModuleAddress; resource?: ResourceName; key?: InstanceKey }>;

/** A last step without a key stands for all its instances. */
export function targetContains(target: Target, address: InstanceAddress): boolean {
  const { module, resource } = target;
  if (resource ? module.length !== address.module.length : module.length > address.module.length) return false;
  const inModule = module.every(({ name, key }, index) => {
    const step = address.module[index];
    const anyInstance = !resource && key === undefined && index === module.length - 1;
    return step?.name === name && (anyInstance || step.key === key);
  });
  if (!inModule || !resource) return inModule;
  return (
    resource.mode === address.mode &&
    resource.type === address.type &&
    resource.name === address.name &&
    (target.key === undefined || target.key === address.key)
  );
}
