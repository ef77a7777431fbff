import { breakCycles } from "./break-cycles.js";
import { withGroups } from "./freeing.js";
import type { Edge, Reason, StepGraph } from "./graph.js";
import { findComponents } from "./loops.js";
import { droppedEdges } from "./steps.js";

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
