// A graph as it is drawn: plain text and numbers, with no values in it.
import { formatModule } from "../addresses/instance.js";
import { getOrCreate } from "../base/maps.js";
import { describePlace, type SourceRange } from "../base/source.js";
import type { Loop } from "../references/cycles.js";
import { OrderGuide, rangeOfEdge } from "./explain.js";
import {
  describeNode,
  describeReason,
  isStep,
  type DroppedEdge,
  type Edge,
  type GraphNode,
  type NodeId,
  type Reason,
  type Step,
  type StepGraph,
  type StepKind,
} from "./graph.js";

export type GraphDataNode = Readonly<{
  id: number;
  /** A `group` stands for several steps; an object that `stays` passes order on; a `declaration` is in a reference cycle. */
  kind: StepKind | "group" | "stays" | "declaration";
  label: string;
  address?: string;
  module?: string;
}>;

export type GraphDataReason = Readonly<{ kind: Reason["kind"] | "reference"; text: string; place?: string }>;

/** `first` goes before `next`. An edge that ties a step to its group has no reasons. */
export type GraphDataEdge = Readonly<{
  first: number;
  next: number;
  reasons: readonly GraphDataReason[];
  dropped: boolean;
}>;

export type GraphData = Readonly<{ nodes: readonly GraphDataNode[]; edges: readonly GraphDataEdge[] }>;

function drawNode(node: GraphNode): GraphDataNode {
  const { id } = node;
  if (!isStep(node))
    return { id, kind: node.passes ? "stays" : "group", label: node.passes ? `${node.label} stays` : node.label };
  const { key, address } = node.change;
  return {
    id,
    kind: node.kind,
    label: describeNode(node),
    address: key,
    module: formatModule(address.module) || undefined,
  };
}

function drawReason(reason: Reason, range: SourceRange | undefined, through?: string): GraphDataReason {
  const text = describeReason(reason) + (through ? `, by way of ${through}` : "");
  return { kind: reason.kind, text, place: range && describePlace(range) };
}

/** Edges between the same two nodes are drawn as one. */
function drawEdges({ nodes }: StepGraph, edges: readonly Edge[], dropped: boolean): GraphDataEdge[] {
  const drawn = new Map<string, GraphDataEdge & { reasons: GraphDataReason[] }>();
  for (const { first, next, reason } of edges) {
    const { reasons } = getOrCreate(drawn, `${first} ${next}`, () => ({ first, next, reasons: [], dropped }));
    if (reason.kind !== "joins") reasons.push(drawReason(reason, rangeOfEdge(reason, nodes[first])));
  }
  return [...drawn.values()];
}

/** The whole graph, or only these steps with all that they wait for and all that waits for them. */
export function drawSteps(graph: StepGraph, around?: readonly Step[]): GraphData {
  const shown = around && new OrderGuide(graph).around(around);
  const has = (id: NodeId): boolean => shown?.has(id) ?? true;
  const within = ({ first, next }: Edge): boolean => has(first) && has(next);
  return {
    nodes: graph.nodes.filter(({ id }) => has(id)).map(drawNode),
    edges: [
      ...drawEdges(graph, graph.edges.filter(within), false),
      ...drawEdges(graph, graph.dropped.filter(within), true),
    ],
  };
}

/** The loop that an edge was dropped from. */
export function drawDropped(graph: StepGraph, edge: DroppedEdge): GraphData {
  const guide = new OrderGuide(graph);
  const kept = edge.loop.slice(1).map((next, index) => {
    const first = edge.loop[index] ?? next;
    const reasons = guide.between(first, next).map(({ reason, range, through }) => drawReason(reason, range, through));
    return { first, next, reasons, dropped: false };
  });
  return {
    nodes: edge.loop.map((id) => drawNode(guide.step(id))),
    edges: [...kept, ...drawEdges(graph, [edge], true)],
  };
}

/** A true cycle of references in the configuration. */
export function drawReferences(loop: Loop): GraphData {
  return {
    nodes: loop.map(({ from }, id) => ({ id, kind: "declaration", label: from, address: from })),
    edges: loop.map(({ from, to, range }, next) => ({
      first: (next + 1) % loop.length,
      next,
      reasons: [{ kind: "reference", text: `${from} refers to ${to}`, place: range && describePlace(range) }],
      dropped: false,
    })),
  };
}
