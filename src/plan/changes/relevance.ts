// Which attributes the changes were worked out from, so that a plan shows only the drift that matters to it.
import {
  formatConfigResource,
  formatInstance,
  formatResource,
  type InstanceAddress,
} from "../../addresses/instance.js";
import { getOrCreate } from "../../base/maps.js";
import { leadingKey } from "../../evaluate/instances/expansion.js";
import type { ConfigGraph, ConfigNode } from "../../references/graph.js";
import { usesOf } from "../../references/uses.js";
import { formatPath } from "../../values/path.js";
import type { Path } from "../../values/value.js";
import type { Plan } from "../plan.js";

/** The paths that the declarations take from each resource, by its configured address, through locals and the like. */
function pathsUsed(graph: ConfigGraph, changed: Iterable<ConfigNode>): Map<string, Map<string, Path>> {
  const paths = new Map<string, Map<string, Path>>();
  const reached = new Set(changed);
  for (const node of reached) {
    if (node.kind === "module") for (const { to } of graph.hops(node)) if (to.kind === "output") reached.add(to);
    for (const { role, scope, references } of usesOf(node.module, node)) {
      if (role !== "value" && role !== "shape") continue;
      for (const reference of references) {
        const to = graph.target(scope, reference);
        const { rest } = reference;
        if (to?.kind === "resource") getOrCreate(paths, to.address, () => new Map()).set(formatPath(rest), rest);
        else if (to) reached.add(to);
      }
    }
  }
  return paths;
}

export function relevantAttributes(
  graph: ConfigGraph,
  changed: Iterable<ConfigNode>,
  instances: readonly InstanceAddress[],
): Plan["relevant"] {
  const paths = pathsUsed(graph, changed);
  const relevant = new Map<string, Plan["relevant"][number]>();
  for (const address of paths.size > 0 ? instances : []) {
    for (const path of paths.get(formatConfigResource(address))?.values() ?? []) {
      const key = leadingKey(path);
      if (key !== undefined && key !== address.key) continue;
      const entry =
        key === undefined
          ? { resource: formatResource(address), path }
          : { resource: formatInstance(address), path: path.slice(1) };
      relevant.set(`${entry.resource} ${formatPath(entry.path)}`, entry);
    }
  }
  return [...relevant].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
}
