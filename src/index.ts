// The library. Nothing in it prints or exits, and the engine is loaded only when an operation is first called.
import { deferred } from "./commands/deferred.js";
import { shieldedFromListener } from "./commands/listener.js";

export type { InstanceAddress } from "./addresses/instance.js";
export type { RunEvent } from "./apply/events.js";
export type { Blocker, Counts, RootCause, RunReport } from "./apply/report.js";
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
export type { Step, StepGraph } from "./order/graph.js";
export type { Action, Change, Plan, PlanMode } from "./plan/plan.js";
export type { StoredOutput } from "./state/state.js";
export type { Value } from "./values/value.js";
export { VERSION } from "./base/version.js";
export { hasChanges } from "./plan/plan.js";
export { toPlain } from "./values/plain.js";

/** Works out what an apply or a destroy would do, and changes nothing. */
export const plan = deferred(async () => shieldedFromListener((await import("./commands/plan.js")).plan));

/** Plans and applies, or applies a saved plan. */
export const apply = deferred(async () => shieldedFromListener((await import("./commands/apply.js")).apply));

/** Deletes every object in state, and reports whatever is left and why. */
export const destroy = deferred(async () => shieldedFromListener((await import("./commands/apply.js")).destroy));
