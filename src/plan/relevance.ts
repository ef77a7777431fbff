// Which attributes the changes were worked out from, so that a plan shows only the drift that matters to it.
import { formatConfigResource, formatInstance, formatResource } from "../addresses/instance.js";
import { formatPath } from "../values/path.js";
import type { Path } from "../values/value.js";
import type { RunContext } from "./context.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { usesOf } from "./dependencies/uses.js";
import type { Plan } from "./plan.js";
import { remember } from "./remember.js";
import type { Place } from "./resource-conditions.js";

export function relevantAttributes(
  { graph }: RunContext,
  changed: Iterable<ConfigNode>,
  places: readonly Place["address"][],
): Plan["relevant"] {
  const paths = new Map<string, Map<string, Path>>();
  const reached = new Set(changed);
  for (const node of reached) {
    if (node.kind === "module") for (const { to } of graph.hops(node)) if (to.kind === "output") reached.add(to);
    for (const { role, scope, references } of usesOf(node.module, node)) {
      for (const reference of role === "value" || role === "shape" ? references : []) {
        const to = graph.target(scope, reference);
        if (to?.kind === "resource")
          remember(paths, to.address, () => new Map()).set(formatPath(reference.rest), reference.rest);
        else if (to) reached.add(to);
      }
    }
  }

  const relevant = new Map<string, Plan["relevant"][number]>();
  for (const address of paths.size > 0 ? places : []) {
    for (const path of paths.get(formatConfigResource(address))?.values() ?? []) {
      const [first] = path;
      const key = typeof first === "object" && "value" in first.key ? first.key.value : undefined;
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
