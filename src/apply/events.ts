import type { Diagnostic } from "../base/diagnostic.js";
import type { PlanEvent } from "../clients/events.js";
import type { Failure } from "../clients/replies.js";
import type { InstallEvent } from "../install/events.js";
import type { Blocker } from "../inventory/blockers.js";
import type { Step, StepGraph } from "../order/graph.js";
import type { InvocationPlace, Plan } from "../plan/plan.js";

type About<Type, Rest = unknown> = Readonly<{ type: Type; step: Step } & Rest>;

export type SchedulerEvent =
  /** `estimateMs` is the longest path, weighted by how long each type is known to take. */
  | Readonly<{ type: "run-start"; steps: readonly Step[]; estimateMs: number }>
  | About<"step-start", { attempt: number; remainingMs: number }>
  | About<"step-done", { elapsedMs: number; gone: boolean; id?: string }>
  /** The provider is retrying a refusal inside one call. */
  | About<"step-refused", { failure: Failure }>
  /** The step waits to be tried again. */
  | About<"step-retry", { failure: Failure; attempt: number }>
  | About<"step-failed", { failure: Failure; elapsedMs: number }>;

export type ProvisionEvent =
  | About<"provision-start", { provisioner: string }>
  | About<"provision-output", { provisioner: string; line: string }>
  | About<"provision-done", { provisioner: string; failed: boolean }>;

export type ActionPhase = "start" | "progress" | "complete" | "errored";

/** `line` is one that the action said. */
export type ActionProgress = InvocationPlace & Readonly<{ type: "action"; phase: ActionPhase; line?: string }>;

/** All that a run reports as it goes. The text in an event has had known secrets taken out. */
export type RunEvent =
  | InstallEvent
  | PlanEvent
  /** A destroy of the whole stack has read state, which holds this many managed objects. */
  | Readonly<{ type: "destroy-start"; objects: number }>
  /** Once, before approval is asked for. `saved` is set when the plan came from a file. The result repeats `warnings`. */
  | Readonly<{ type: "planned"; plan: Plan; graph: StepGraph; saved: boolean; warnings: readonly Diagnostic[] }>
  | SchedulerEvent
  /** A delete was refused, and these objects outside state are in its way. */
  | About<"step-blocked", { blockers: readonly Blocker[] }>
  | ActionProgress
  | ProvisionEvent;
