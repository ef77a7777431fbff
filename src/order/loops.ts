import { components, shortestPath } from "../base/graphs.js";
import { append, getOrCreate, groupBy } from "../base/maps.js";
import type { Edge, NodeId } from "./graph.js";

/** Edges that all lie on cycles through one another, each list in its original order. */
export type Component = Readonly<{ fixed: Edge[]; yielding: Edge[] }>;

/** The fewest edges that lead from an edge's end back to its start. */
export function wayBackOf({ first, next }: Edge, edges: readonly Edge[]): Edge[] {
  const leaving = groupBy(edges, (edge) => edge.first);
  return first === next ? [] : shortestPath(next, first, (node) => leaving.get(node));
}

/** Parts the yielding edges that lie on no cycle from the components that have one, in linear time. */
export function findComponents(
  fixed: readonly Edge[],
  yielding: readonly Edge[],
): { free: Edge[]; cyclic: Component[] } {
  const successors = new Map<NodeId, NodeId[]>();
  for (const edges of [fixed, yielding]) for (const { first, next } of edges) append(successors, first, next);
  const groupOf = new Map<NodeId, NodeId[]>();
  for (const group of components(successors.keys(), (id) => successors.get(id) ?? [])) {
    for (const id of group) groupOf.set(id, group);
  }

  const cyclic = new Map<NodeId[] | undefined, Component>();
  const componentOf = ({ first, next }: Edge): Component | undefined => {
    const group = groupOf.get(first);
    return group === groupOf.get(next) ? getOrCreate(cyclic, group, () => ({ fixed: [], yielding: [] })) : undefined;
  };
  const free: Edge[] = [];
  for (const edge of fixed) componentOf(edge)?.fixed.push(edge);
  for (const edge of yielding) (componentOf(edge)?.yielding ?? free).push(edge);
  return { free, cyclic: [...cyclic.values()] };
}
