import type { SourceRange } from "../diagnostics/source.js";
import type { Change } from "../plan/plan.js";

/** An index into `StepGraph.nodes`. */
export type NodeId = number;

export type StepKind = "create" | "update" | "delete" | "forget" | "read";

/** A replacement is two steps that share one change. */
export type Step = Readonly<{ id: NodeId; kind: StepKind; change: Change }>;

/** Joins many steps to many without an edge for each pair. */
export type Barrier = Readonly<{ id: NodeId; kind: "barrier"; label: string }>;

/** From strongest to weakest. */
export type Reason =
  | Readonly<{ kind: "needs-value"; range?: SourceRange }>
  | Readonly<{ kind: "lifecycle"; rule: string }>
  | Readonly<{ kind: "provider"; range?: SourceRange }>
  | Readonly<{ kind: "learnt"; code: string }>
  | Readonly<{ kind: "recorded"; range?: SourceRange }>
  | Readonly<{ kind: "supports"; how: string }>
  | Readonly<{ kind: "lets-go"; path: string }>
  | Readonly<{ kind: "holds-id"; path: string }>;

export type Edge = Readonly<{ first: NodeId; next: NodeId; reason: Reason }>;

export type StepGraph = Readonly<{
  nodes: readonly (Step | Barrier)[];
  /** Without a cycle. */
  edges: readonly Edge[];
  /** Recorded edges that were dropped from a cycle; the plan says so before it asks. */
  dropped: readonly Edge[];
}>;
