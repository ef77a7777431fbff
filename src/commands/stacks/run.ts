// Plans every stack, asks once, and applies the plans in order.
import { fail, type Diagnostic } from "../../base/diagnostic.js";
import { needsApproval } from "../../plan/plan.js";
import type { Result } from "../../run/options.js";
import type { Request } from "../../run/request.js";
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

/** An address means something else in each stack, and a file serves only one. */
function refuseOptionsOfOneStack(request: Request<PlanAllOptions>): void {
  const given = {
    target: request.targets,
    exclude: request.excludes,
    replace: request.replace,
    // What one stack finds by a tag may be in the state of another.
    tag: Object.keys(request.tags ?? {}),
    state: request.statePath,
    "state-out": request.stateOutPath,
    backup: request.backupPath,
  };
  const [name] = Object.entries(given).find(([, value]) => value?.length) ?? [];
  const detail = `-${name} is for one stack, and cannot be used with -all.`;
  if (name) fail("invalid-option", "Invalid combination of options", detail);
}

function awaitsApproval({ status, planned }: StackOutcome): boolean {
  return status === "planned" && planned?.plan !== undefined && needsApproval(planned.plan);
}

function okIfEach(stacks: readonly StackOutcome[], wanted: StackStatus): Partial<AllResult> {
  return { stacks, ok: stacks.every(({ status }) => status === wanted || status === "kept") };
}

async function planEach(request: Request<PlanAllOptions>, run: StackSetRun): Promise<StackOutcome[]> {
  const stacks = await run.plan();
  request.onPlanned?.(stacks, [...request.diagnostics.all]);
  return stacks;
}

export async function planAll(request: Request<PlanAllOptions>): Promise<Partial<AllResult>> {
  refuseOptionsOfOneStack(request);
  return okIfEach(await planEach(request, new StackSetRun((await surveyStacks(request)).all, request)), "planned");
}

export async function applyAll(request: Request<ApplyAllOptions>): Promise<Partial<AllResult>> {
  const { mode, approve } = request;
  refuseOptionsOfOneStack(request);
  const found = await surveyStacks(request);
  if (mode === "destroy" && !approve) refuseUnreadStates(found, "leave out -auto-approve to judge the plans yourself");
  const run = new StackSetRun(found.all, request);
  const stacks = await planEach(request, run);
  if (approve && stacks.some(awaitsApproval) && !(await approve(stacks))) return { ok: false, stacks, declined: true };
  return okIfEach(await run.apply(approve ? undefined : () => Promise.resolve(true)), "done");
}
