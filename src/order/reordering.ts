// How refusals change the order during a run: a step that may free a delete goes first, and so does a named blocker.
import { reachable } from "../base/graphs.js";
import { append } from "../base/maps.js";
import type { Freer } from "../plan/freers.js";
import { breakCycles } from "./break-cycles.js";
import type { Edge, NodeId, Reason, StepGraph } from "./graph.js";
import { findComponents } from "./loops.js";
import { isDeleteFirst } from "./stated-edges.js";
import { droppedEdges } from "./steps.js";

export type Freed = Readonly<{ refused: NodeId; freer: NodeId }> & Omit<Freer, "key">;

/** The steps, and the barriers that stand for them at one end of other edges. */
function withGroups({ edges }: StepGraph, steps: Iterable<NodeId>, end: "first" | "next"): Set<NodeId> {
  const groups = new Map<NodeId, NodeId[]>();
  for (const { first, next, reason } of edges) {
    if (reason.kind !== "joins" || reason.as !== end) continue;
    if (end === "first") append(groups, first, next);
    else append(groups, next, first);
  }
  return reachable(steps, (id) => groups.get(id));
}

/** The other orders keep an object working or its data safe. */
function mayGiveWay(reason: Reason): boolean {
  return reason.kind === "recorded" || reason.kind === "holds-id" || reason.kind === "holds" || isDeleteFirst(reason);
}

/**
 * Only an order that begins at a refused step gives way, so whatever else a freer waits for, such as a backup, still
 * goes first. A freer that holds no data stops waiting instead, and all else keeps its order.
 */
export function withFreersFirst(graph: StepGraph, freed: readonly Freed[]): StepGraph {
  const ends = (end: "first" | "next", test: (one: Freed) => boolean | undefined): Set<NodeId> =>
    withGroups(
      graph,
      freed.filter(test).map((one) => (end === "first" ? one.refused : one.freer)),
      end,
    );
  const refused = ends("first", ({ holdsNoData }) => !holdsNoData);
  const goingAlong = ends("first", ({ takesAlong }) => takesAlong);
  const harmless = ends("next", ({ holdsNoData }) => holdsNoData);
  const givesWay = ({ first, next, reason }: Edge): boolean =>
    reason.kind === "contains"
      ? reason.mayGoAlong === true && goingAlong.has(first)
      : mayGiveWay(reason) && (refused.has(first) || harmless.has(next));

  const added = freed.map(({ refused, freer, how }): Edge => ({
    first: freer,
    next: refused,
    reason: { kind: "frees", how },
  }));
  const nodes = [...graph.nodes];
  const fixed = graph.edges.filter((edge) => !givesWay(edge));
  const { edges } = breakCycles(nodes, fixed, [...added, ...graph.edges.filter(givesWay)]);
  return { ...graph, nodes, edges };
}

/** The reasons that a learnt edge outweighs, strongest first. */
const WEAKER: readonly Reason["kind"][] = ["recorded", "supports", "lets-go", "holds-id"];

/** Adds a learnt edge that runs against the graph's order, dropping weaker ones; undefined if stronger ones forbid it. */
export function withLearntEdge(graph: StepGraph, learnt: Edge): StepGraph | undefined {
  const fixed = [...graph.edges.filter(({ reason }) => !WEAKER.includes(reason.kind)), learnt];
  if (findComponents(fixed, []).cyclic.length > 0) return undefined;
  const nodes = [...graph.nodes];
  const yielding = WEAKER.flatMap((kind) => graph.edges.filter(({ reason }) => reason.kind === kind));
  // What the refused step itself holds back gives way first, so that the order among the others is kept.
  const refused = withGroups(graph, [learnt.next], "first");
  const last = ({ first }: Edge): number => Number(refused.has(first));
  const { edges, yielded } = breakCycles(
    nodes,
    fixed,
    yielding.sort((a, b) => last(a) - last(b)),
  );
  return { nodes, edges, dropped: [...graph.dropped, ...droppedEdges(nodes, yielded)] };
}
