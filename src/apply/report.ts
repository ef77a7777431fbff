import type { Failure } from "../clients/replies.js";
import type { Blocker } from "../inventory/blockers.js";
import type { Step, StepGraph } from "../order/graph.js";
import type { StepResult } from "./runner.js";

/** A step that failed, with all that it held back. */
export type RootCause = Readonly<{
  step: Step;
  failure: Failure;
  blockers: readonly Blocker[];
  heldBack: readonly Step[];
  /** What to do before the next run. */
  advice?: string;
}>;

export type Counts = Readonly<{
  added: number;
  changed: number;
  deleted: number;
  imported: number;
  forgotten: number;
  /** Found gone by refresh, or by the read before a retry. */
  alreadyGone: number;
  /** Meant to be deleted, and still in state. */
  left: number;
  /** Left on purpose, by `-keep-protected`. */
  kept: number;
  /** After a destroy, the creates of unknown outcome that state still names, if any. */
  unknownOutcome?: number;
  /** Alive outside state when a destroy ends. Left out when there are none. */
  leftovers?: number;
}>;

export type RunReport = Readonly<{
  /** With the edges that the run learnt. */
  graph: StepGraph;
  results: readonly StepResult[];
  causes: readonly RootCause[];
  counts: Counts;
  interrupted: boolean;
  elapsedMs: number;
}>;
