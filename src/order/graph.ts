import type { SourceRange } from "../base/source.js";
import type { Change } from "../plan/plan.js";

/** An index into `StepGraph.nodes`. */
export type NodeId = number;

export type StepKind = "create" | "update" | "delete" | "forget" | "read";

/** A replacement is two steps that share one change. */
export type Step = Readonly<{ id: NodeId; kind: StepKind; change: Change }>;

/** Joins many steps to many without an edge for each pair, or passes order through an object that is not deleted. */
export type Barrier = Readonly<{ id: NodeId; kind: "barrier"; label: string; passes?: boolean }>;

export type GraphNode = Step | Barrier;

/** From strongest to weakest. */
export type Reason =
  | Readonly<{ kind: "needs-value"; range?: SourceRange }>
  | Readonly<{ kind: "lifecycle"; rule: string }>
  | Readonly<{ kind: "provider"; range?: SourceRange }>
  | Readonly<{ kind: "learnt"; code: string }>
  /** `stated`: by `depends_on` alone, and not in state. */
  | Readonly<{ kind: "recorded"; stated?: boolean; range?: SourceRange }>
  | Readonly<{ kind: "supports"; how: string }>
  | Readonly<{ kind: "lets-go"; path: string }>
  | Readonly<{ kind: "holds-id"; path: string }>
  /** Ties a step to the barrier that stands for it as the `first` or the `next` of other edges, which give the reason. */
  | Readonly<{ kind: "joins"; as: "first" | "next" }>;

export type Edge = Readonly<{ first: NodeId; next: NodeId; reason: Reason }>;

/** `loop` holds the steps of the shortest cycle that the edge would have closed, from `next` round to `first`. */
export type DroppedEdge = Edge & Readonly<{ loop: readonly NodeId[] }>;

export type StepGraph = Readonly<{
  nodes: readonly GraphNode[];
  /** Without a cycle. */
  edges: readonly Edge[];
  /** Recorded edges that were dropped from a cycle; the plan says so before it asks. */
  dropped: readonly DroppedEdge[];
}>;

export function isStep(node: GraphNode): node is Step {
  return node.kind !== "barrier";
}

/** `delete aws_vpc.main` */
export function describeNode(node: GraphNode): string {
  return isStep(node) ? `${node.kind} ${node.change.key}` : node.label;
}

/** Why an edge's first step goes before its next. */
export function describeReason(reason: Reason): string {
  switch (reason.kind) {
    case "needs-value":
      return "the configuration needs its result";
    case "lifecycle":
      return reason.rule;
    case "provider":
      return "an object goes before what its provider's settings come from";
    case "learnt":
      return `the cloud refused with ${reason.code} and named the blocker`;
    case "recorded":
      return reason.stated ? "depends_on states the dependency" : "state records the dependency";
    case "supports":
      return reason.how;
    case "lets-go":
      return `the update takes its id out of ${reason.path}`;
    case "holds-id":
      return `${reason.path} holds its id`;
    case "joins":
      return "one of a group";
  }
}
