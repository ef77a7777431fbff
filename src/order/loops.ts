import { components } from "../base/graphs.js";
import { append, getOrCreate, groupBy } from "../base/maps.js";
import type { Edge, NodeId } from "./graph.js";

/** Edges that all lie on cycles through one another, each list in its original order. */
export type Component = Readonly<{ fixed: Edge[]; yielding: Edge[] }>;

/** The fewest edges that lead from one node to another; none when there is no way. */
export function shortestPath(edges: readonly Edge[], from: NodeId, to: NodeId): Edge[] {
  const leaving = groupBy(edges, ({ first }) => first);
  const arrivedBy = new Map<NodeId, Edge | undefined>([[from, undefined]]);
  for (const node of arrivedBy.keys()) {
    if (node === to) break;
    for (const edge of leaving.get(node) ?? []) if (!arrivedBy.has(edge.next)) arrivedBy.set(edge.next, edge);
  }
  const path: Edge[] = [];
  for (let edge = arrivedBy.get(to); edge; edge = arrivedBy.get(edge.first)) path.push(edge);
  return path.reverse();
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
