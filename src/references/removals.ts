import {
  formatModulePath,
  formatResourceName,
  modulePath,
  within,
  type InstanceAddress,
  type ModuleStep,
} from "../addresses/instance.js";
import { groupBy, memoised } from "../base/maps.js";
import type { ModuleNode, Provisioner, Removed } from "../config/model.js";
import type { ConfigGraph } from "./graph.js";

export type Removal = Readonly<{ module: ModuleNode; removed: Removed }>;

/** By what each names, as an address from the module that it is written in. */
const indexRemovals = memoised((blocks: readonly Removed[]) =>
  groupBy(blocks, ({ from: { module, resource } }) => {
    const path = formatModulePath(modulePath(module));
    return resource ? within(path, formatResourceName(resource)) : path;
  }),
);

/** The blocks in one module that name the object's resource, or a module around it. */
function removalsIn(module: ModuleNode, address: InstanceAddress): Removal[] {
  const index = indexRemovals(module.module.removed);
  const path = modulePath(address.module.slice(module.path.length));
  const modules = path.map((_, depth) => formatModulePath(path.slice(0, depth + 1)));
  const names = [...modules, within(formatModulePath(path), formatResourceName(address))];
  return names.flatMap((name) => index.get(name) ?? []).map((removed) => ({ module, removed }));
}

/** The `removed` block that covers an object. One that keeps the object wins over one that deletes it. */
function removalOf(graph: ConfigGraph, address: InstanceAddress): Removal | undefined {
  let found: Removal | undefined;
  let module: ModuleNode | undefined = graph.root;
  while (module) {
    if (module.module.removed.length > 0) {
      for (found of removalsIn(module, address)) if (!found.removed.destroy) return found;
    }
    const step: ModuleStep | undefined = address.module[module.path.length];
    module = step && module.children.get(step.name);
  }
  return found;
}

/** An object's destroy-time provisioners, and the module in which they are written. */
export function destroyProvisioners(
  graph: ConfigGraph,
  address: InstanceAddress,
): Readonly<{ provisioners: readonly Provisioner[]; module?: ModuleNode }> {
  const declared = graph.declarationOf(address);
  const removal = declared ? undefined : removalOf(graph, address);
  const all = declared?.resource.provisioners ?? removal?.removed.provisioners ?? [];
  return { provisioners: all.filter(({ when }) => when === "destroy"), module: declared?.module ?? removal?.module };
}

/** Whether a `removed` block says to let go of the object without deleting it. */
export function isLetGo(graph: ConfigGraph, address: InstanceAddress): boolean {
  return removalOf(graph, address)?.removed.destroy === false;
}

/** Where `lifecycle { destroy = false }` is said of an object. What state recorded holds until a block says otherwise. */
export function keptByLifecycle(
  graph: ConfigGraph,
  address: InstanceAddress,
  recorded?: boolean,
): "config" | "state" | undefined {
  const destroy = graph.declarationOf(address)?.resource.destroy;
  if (destroy === false) return "config";
  return recorded && destroy === undefined && !removalOf(graph, address) ? "state" : undefined;
}
