import { breakCycles } from "./break-cycles.js";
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
  const { edges, yielded } = breakCycles(nodes, fixed, yielding);
  return { nodes, edges, dropped: [...graph.dropped, ...droppedEdges(nodes, yielded)] };
}
