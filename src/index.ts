// The library. Nothing in it prints or exits, and the engine is loaded only when an operation is first called.
import { deferred } from "./operations/deferred.js";
import { shieldedFromListener } from "./operations/listener.js";

export type { InstanceAddress } from "./addresses/instance.js";
export type { RunEvent } from "./apply/events.js";
export type { Blocker, Counts, RootCause, RunReport } from "./apply/report.js";
export type { Diagnostic } from "./diagnostics/diagnostic.js";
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
} from "./operations/options.js";
export type { Step, StepGraph } from "./order/graph.js";
export type { Action, Change, Plan, PlanMode } from "./plan/plan.js";
export type { StoredOutput } from "./state/state.js";
export type { Value } from "./values/value.js";
export { VERSION } from "./diagnostics/version.js";
export { hasChanges } from "./plan/plan.js";
export { toPlain } from "./values/plain.js";

/** Works out what an apply or a destroy would do, and changes nothing. */
export const plan = deferred(async () => shieldedFromListener((await import("./operations/plan.js")).plan));

/** Plans and applies, or applies a saved plan. */
export const apply = deferred(async () => shieldedFromListener((await import("./operations/apply.js")).apply));

/** Deletes every object in state, and reports whatever is left and why. */
export const destroy = deferred(async () => shieldedFromListener((await import("./operations/apply.js")).destroy));
