// Plans every stack, asks once, and applies the plans in order.
import { fail, type Diagnostic } from "../../base/diagnostic.js";
import { goneObjects, hasChanges } from "../../plan/plan.js";
import type { Result } from "../../run/options.js";
import { checkOptions } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import type { StackOutcome, StackStatus } from "../../stacks/outcome.js";
import { StackSetRun, type StackSetOptions } from "../../stacks/set-run.js";
import { refuseUnreadStates, surveyStacks } from "../../stacks/stack-set.js";

export type PlanAllOptions = StackSetOptions &
  Readonly<{
    /** Called once, with the stacks in the order in which they would run. The result repeats `warnings`. */
    onPlanned?: (stacks: readonly StackOutcome[], warnings: readonly Diagnostic[]) => void;
  }>;

export type ApplyAllOptions = PlanAllOptions &
  Readonly<{
    /** Asked before the first change. Without it, the run goes ahead. */
    approve?: (stacks: readonly StackOutcome[]) => Promise<boolean>;
  }>;

/** `diagnostics` are about the stacks as a whole; each stack's own are in its outcome. */
export type AllResult = Result<{ stacks: readonly StackOutcome[]; declined: boolean }>;

function checkAllOptions({ stacksAtOnce, onPlanned, ...options }: PlanAllOptions): void {
  checkOptions("apply", { ...options, onEvent: undefined });
  if (stacksAtOnce !== undefined && !(Number.isInteger(stacksAtOnce) && stacksAtOnce > 0)) {
    fail("invalid-option", "Invalid option", '"stacksAtOnce" must be a whole number, one or more.');
  }
  if ("planFile" in options) fail("invalid-option", "Invalid option", "A saved plan is for one stack.");
  // An address means something else in each stack, and a file serves only one.
  const given = {
    target: options.targets,
    exclude: options.excludes,
    replace: options.replace,
    unprotect: options.unprotect,
    state: options.statePath,
    "state-out": options.stateOutPath,
    backup: options.backupPath,
  };
  const [name] = Object.entries(given).find(([, value]) => value?.length) ?? [];
  if (name)
    fail(
      "invalid-option",
      "Invalid combination of options",
      `-${name} is for one stack, and cannot be used with -all.`,
    );
}

function needsApproval({ status, planned }: StackOutcome): boolean {
  const plan = status === "planned" ? planned?.plan : undefined;
  return plan !== undefined && (hasChanges(plan) || goneObjects(plan).length > 0);
}

function okIfEach(result: AllResult, statuses: readonly StackStatus[]): AllResult {
  return { ...result, ok: result.ok && result.stacks?.every(({ status }) => statuses.includes(status)) === true };
}

export async function planAll(options: PlanAllOptions): Promise<AllResult> {
  const result = await toResult(async (diagnostics) => {
    checkAllOptions(options);
    const all = await surveyStacks({ ...options, onEvent: undefined }, diagnostics);
    const stacks = await new StackSetRun(all, options).plan();
    options.onPlanned?.(stacks, [...diagnostics.all]);
    return { stacks };
  });
  return okIfEach(result, ["planned", "kept"]);
}

export async function applyAll(options: ApplyAllOptions): Promise<AllResult> {
  const { mode, approve } = options;
  const result = await toResult(async (diagnostics) => {
    checkAllOptions(options);
    const all = await surveyStacks({ ...options, onEvent: undefined }, diagnostics);
    if (mode === "destroy" && !approve) refuseUnreadStates(all, "leave out -auto-approve to judge the plans yourself");
    const run = new StackSetRun(all, options);
    const stacks = await run.plan();
    options.onPlanned?.(stacks, [...diagnostics.all]);
    if (approve && stacks.some(needsApproval) && !(await approve(stacks))) return { stacks, declined: true };
    return { stacks: await run.apply() };
  });
  return okIfEach(result, ["done", "kept"]);
}
