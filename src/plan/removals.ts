import { modulePath, type InstanceAddress } from "../addresses/instance.js";
import type { ModuleNode, Provisioner, Removed } from "../config/model.js";
import type { RunContext } from "./context.js";
import { declarationOf } from "./state-index.js";

export type Removal = Readonly<{ module: ModuleNode; removed: Removed }>;

function names({ from }: Removed, path: readonly string[], address: InstanceAddress): boolean {
  if (!from.module.every(({ name }, depth) => path[depth] === name)) return false;
  if (!from.resource) return true;
  const { mode, type, name } = from.resource;
  return from.module.length === path.length && mode === address.mode && type === address.type && name === address.name;
}

/** The `removed` block that covers an object. One that keeps the object wins over one that deletes it. */
export function removalOf({ config }: RunContext, address: InstanceAddress): Removal | undefined {
  let found: Removal | undefined;
  let module: ModuleNode | undefined = config.root;
  for (let depth = 0; module; module = module.children.get(address.module[depth++]?.name ?? "")) {
    for (const removed of module.module.removed) {
      if (!names(removed, modulePath(address.module.slice(depth)), address)) continue;
      if (!removed.destroy) return { module, removed };
      found = { module, removed };
    }
  }
  return found;
}

/** An object's destroy-time provisioners, and the module in which they are written. */
export function destroyProvisioners(
  context: RunContext,
  address: InstanceAddress,
): Readonly<{ provisioners: readonly Provisioner[]; module?: ModuleNode }> {
  const declared = declarationOf(context, address);
  const removal = declared ? undefined : removalOf(context, address);
  const all = declared?.resource.provisioners ?? removal?.removed.provisioners ?? [];
  return { provisioners: all.filter(({ when }) => when === "destroy"), module: declared?.module ?? removal?.module };
}
