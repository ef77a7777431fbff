import { present, warning, withNext, type Diagnostic } from "../base/diagnostic.js";
import { reachable } from "../base/graphs.js";
import { append } from "../base/maps.js";
import { listSome } from "../base/wording.js";
import { priorObjects } from "../plan/objects.js";
import type { Plan } from "../plan/plan.js";
import { breakCycles, type Yielded } from "./break-cycles.js";
import { GraphBuilder } from "./builder.js";
import {
  describeNode,
  describeReason,
  isStep,
  turnsOrderRound,
  type DroppedEdge,
  type Edge,
  type GraphNode,
  type NodeId,
  type Reason,
  type StepGraph,
} from "./graph.js";
import { addInferredEdges } from "./inferred-edges.js";
import { addRelatedEdges } from "./related-edges.js";
import { addStatedEdges } from "./stated-edges.js";

const OUTWEIGHING: readonly Reason["kind"][] = ["contains", "holds", "learnt"];

/** The plan's steps and the order between them. Throws only for a cycle of edges that are never dropped. */
export function orderSteps(plan: Plan): StepGraph {
  const builder = new GraphBuilder(plan.changes);
  const priors = builder.deletesAny ? priorObjects(plan) : [];
  if (builder.deletesAny) addRelatedEdges(builder, priors);
  addStatedEdges(builder);
  addInferredEdges(builder, priors);
  const { edges, yielded } = breakCycles(builder.nodes, builder.fixed, builder.yielding);
  return { ...withoutIdleBarriers(builder.nodes, edges), dropped: droppedEdges(builder.nodes, yielded) };
}

/** Those that the user should hear of. An inferred edge goes unsaid, and so does one that gave way to letting go. */
export function droppedEdges(nodes: readonly GraphNode[], yielded: readonly Yielded[]): DroppedEdge[] {
  const isStepId = (id: NodeId): boolean => nodes[id]?.kind !== "barrier";
  return yielded
    .filter(({ edge, wayBack }) => {
      const stated = edge.reason.kind === "recorded" || edge.reason.kind === "lifecycle";
      return (
        stated && isStepId(edge.first) && isStepId(edge.next) && !wayBack.some(({ reason }) => turnsOrderRound(reason))
      );
    })
    .map(({ edge, wayBack }) => ({
      ...edge,
      loop: [edge.next, ...wayBack.map(({ next }) => next)].filter(isStepId),
      outweighedBy: wayBack.map(({ reason }) => reason).find(({ kind }) => OUTWEIGHING.includes(kind)),
    }));
}

/** Keeps the barriers that lie between two steps. Steps come first among the nodes, so their ids stay. */
function withoutIdleBarriers(all: readonly GraphNode[], edges: Edge[]): Pick<StepGraph, "nodes" | "edges"> {
  const nodes: GraphNode[] = all.filter(isStep);
  const stepCount = nodes.length;
  const linkedToStep = (from: "first" | "next", to: "first" | "next"): Set<NodeId> => {
    const starts = new Set<NodeId>();
    const onward = new Map<NodeId, NodeId[]>();
    for (const edge of edges) {
      if (edge[to] < stepCount) continue;
      if (edge[from] < stepCount) starts.add(edge[to]);
      else append(onward, edge[from], edge[to]);
    }
    return reachable(starts, (id) => onward.get(id));
  };
  const [afterStep, beforeStep] = [linkedToStep("first", "next"), linkedToStep("next", "first")];
  const newIds = new Map<NodeId, NodeId>();
  for (const node of all.slice(stepCount)) {
    if (!afterStep.has(node.id) || !beforeStep.has(node.id)) continue;
    newIds.set(node.id, nodes.length);
    nodes.push({ ...node, id: nodes.length });
  }
  if (nodes.length === all.length) return { nodes, edges };
  const renumber = (id: NodeId): NodeId | undefined => (id < stepCount ? id : newIds.get(id));
  const kept: Edge[] = [];
  for (const edge of edges) {
    const [first, next] = [renumber(edge.first), renumber(edge.next)];
    if (first !== undefined && next !== undefined) kept.push({ first, next, reason: edge.reason });
  }
  return { nodes, edges: kept };
}

function nameOf({ nodes }: StepGraph, id: NodeId): string {
  return describeNode(present(nodes[id], "a step"));
}

function describeGivingWay(graph: StepGraph, dropped: readonly DroppedEdge[], freeing: readonly Edge[]): Diagnostic[] {
  const lines = [
    ...dropped.flatMap(({ first, next, outweighedBy }) =>
      outweighedBy ? [{ first: next, next: first, reason: outweighedBy }] : [],
    ),
    ...freeing,
  ].map(
    ({ first, next, reason }) => `${nameOf(graph, first)} before ${nameOf(graph, next)}: ${describeReason(reason)}`,
  );
  if (lines.length === 0) return [];
  const detail = `These steps would have waited for a delete that cannot finish without them:\n\n${listSome([...new Set(lines)])}`;
  return [warning("order-dropped", "The recorded order gives way", detail)];
}

/** The warnings that the plan gives before it asks. */
export function describeDropped(graph: StepGraph): Diagnostic[] {
  const lines = graph.dropped
    .filter(({ outweighedBy }) => !outweighedBy)
    .map(
      ({ first, next, reason }) => `${nameOf(graph, first)} before ${nameOf(graph, next)} (${describeReason(reason)})`,
    );
  const givingWay = describeGivingWay(graph, graph.dropped, []);
  if (lines.length === 0) return givingWay;
  const loop = warning(
    "order-dropped",
    "Recorded dependencies form a loop",
    `Not every recorded order can be kept, so these are dropped and all others hold:\n\n${listSome(lines)}\n\n` +
      "A delete that the cloud refuses is tried again.",
  );
  return [
    withNext(loop, "To see a loop, save the plan with -out=FILE and run", "graph", "-cycle=1", "FILE"),
    ...givingWay,
  ];
}

/** The warning after a run in which refusals changed the planned order. */
export function describeTurned(planned: StepGraph, run: StepGraph): Diagnostic[] {
  if (run === planned) return [];
  const freeing = run.edges.filter(({ reason }) => reason.kind === "frees");
  return describeGivingWay(run, run.dropped.slice(planned.dropped.length), freeing);
}
