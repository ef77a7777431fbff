// The library. Nothing in it prints or exits, and the engine is loaded only when an operation is first called.

export type { InstanceAddress } from "./addresses/instance.js";
export type { RunEvent } from "./apply/events.js";
export type { Counts, RootCause, RunReport } from "./apply/report.js";
export type { Diagnostic } from "./base/diagnostic.js";
export type {
  ApplyOptions,
  ApplyResult,
  DestroyOptions,
  PlanOptions,
  PlanResult,
  Result,
  RunOptions,
  StackOptions,
  VariableArgument,
} from "./run/options.js";
export type { Blocker } from "./inventory/blockers.js";
export type { Leftover, LeftoverReport } from "./inventory/leftovers/report.js";
export type { ScopeQuestion } from "./clients/context.js";
export type { Step, StepGraph } from "./order/graph.js";
export type { Action, Change, Plan, PlanMode } from "./plan/plan.js";
export type { StoredOutput } from "./state/state.js";
export type { Value } from "./values/value.js";
export { VERSION } from "./base/version.js";
export { hasChanges } from "./plan/plan.js";
export { toPlain } from "./values/plain.js";

export { apply, destroy, plan } from "./api.js";
