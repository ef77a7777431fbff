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
  /** The first step was let go ahead of the next, whose delete was refused. The next does not wait for it. */
  | Readonly<{ kind: "frees"; how: string }>
  /** `mayGoAlong`: contents that are refused may go with their container instead. */
  | Readonly<{ kind: "contains"; how: string; mayGoAlong?: boolean }>
  | Readonly<{ kind: "goes-with" | "holds"; how: string }>
  /** `stated`: by `depends_on` alone, and not in state. */
  | Readonly<{ kind: "recorded"; stated?: boolean; range?: SourceRange }>
  | Readonly<{ kind: "same-name" | "rewrites" | "supports"; how: string }>
  | Readonly<{ kind: "lets-go"; path: string }>
  | Readonly<{ kind: "holds-id"; path: string }>
  /** Ties a step to the barrier that stands for it as the `first` or the `next` of other edges, which give the reason. */
  | Readonly<{ kind: "joins"; as: "first" | "next" }>;

export type Edge = Readonly<{ first: NodeId; next: NodeId; reason: Reason }>;

/** `loop` holds the steps of the shortest cycle that the edge would have closed, from `next` round to `first`. */
export type DroppedEdge = Edge & Readonly<{ loop: readonly NodeId[]; outweighedBy?: Reason }>;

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

/** Whether the reason is known to turn the usual order round, so that a loop through it is no surprise. */
export function turnsOrderRound({ kind }: Reason): boolean {
  return kind === "lets-go" || kind === "goes-with" || kind === "rewrites" || kind === "same-name";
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
    case "frees":
    case "contains":
    case "goes-with":
    case "holds":
    case "same-name":
    case "rewrites":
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

export const NO_STEPS: StepGraph = { nodes: [], edges: [], dropped: [] };
