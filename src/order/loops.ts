import { append } from "./collections.js";
import type { Edge, NodeId } from "./graph.js";

type Vertex = { successors: Vertex[]; cursor: number; visit: number; lowest: number; component?: Vertex };

/** Tarjan's strongly connected components, with a stack of its own. A component is named by one of its vertices. */
function markComponents(vertices: Iterable<Vertex>): void {
  const open: Vertex[] = [];
  const path: Vertex[] = [];
  let visits = 0;
  const enter = (vertex: Vertex): void => {
    vertex.visit = vertex.lowest = ++visits;
    open.push(vertex);
    path.push(vertex);
  };
  for (const root of vertices) {
    if (root.visit === 0) enter(root);
    for (let vertex = path.at(-1); vertex; vertex = path.at(-1)) {
      const next = vertex.successors[vertex.cursor];
      if (next?.visit === 0) enter(next);
      else if (next) {
        if (!next.component) vertex.lowest = Math.min(vertex.lowest, next.lowest);
        vertex.cursor++;
      } else {
        path.pop();
        if (vertex.lowest < vertex.visit) continue;
        for (let member = open.pop(); member; member = member === vertex ? undefined : open.pop()) {
          member.component = vertex;
        }
      }
    }
  }
}

/** Edges that all lie on cycles through one another, each list in its original order. */
export type Knot = Readonly<{ fixed: Edge[]; yielding: Edge[] }>;

/** Parts the yielding edges that lie on no cycle from the knots, in linear time. */
export function findKnots(fixed: readonly Edge[], yielding: readonly Edge[]): { free: Edge[]; knots: Knot[] } {
  const vertices = new Map<NodeId, Vertex>();
  const vertexOf = (id: NodeId): Vertex => {
    let vertex = vertices.get(id);
    if (!vertex) vertices.set(id, (vertex = { successors: [], cursor: 0, visit: 0, lowest: 0, component: undefined }));
    return vertex;
  };
  for (const edges of [fixed, yielding]) {
    for (const { first, next } of edges) vertexOf(first).successors.push(vertexOf(next));
  }
  markComponents(vertices.values());

  const knots = new Map<Vertex | undefined, Knot>();
  const knotOf = ({ first, next }: Edge): Knot | undefined => {
    const { component } = vertexOf(first);
    if (component !== vertexOf(next).component) return undefined;
    if (!knots.has(component)) knots.set(component, { fixed: [], yielding: [] });
    return knots.get(component);
  };
  const free: Edge[] = [];
  for (const edge of fixed) knotOf(edge)?.fixed.push(edge);
  for (const edge of yielding) (knotOf(edge)?.yielding ?? free).push(edge);
  return { free, knots: [...knots.values()] };
}

/** The fewest edges that lead from one node to another; none when there is no way. */
export function shortestPath(edges: readonly Edge[], from: NodeId, to: NodeId): Edge[] {
  const leaving = new Map<NodeId, Edge[]>();
  for (const edge of edges) append(leaving, edge.first, edge);
  const arrivedBy = new Map<NodeId, Edge | undefined>([[from, undefined]]);
  for (const node of arrivedBy.keys()) {
    if (node === to) break;
    for (const edge of leaving.get(node) ?? []) if (!arrivedBy.has(edge.next)) arrivedBy.set(edge.next, edge);
  }
  const path: Edge[] = [];
  for (let edge = arrivedBy.get(to); edge; edge = arrivedBy.get(edge.first)) path.push(edge);
  return path.reverse();
}
