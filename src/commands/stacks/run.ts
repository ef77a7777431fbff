// Plans every stack, asks once, and applies the plans in order.
import { resolve } from "node:path";
import { refuseCombination, refuseOption, type Diagnostic } from "../../base/diagnostic.js";
import { needsApproval, type PlanMode } from "../../plan/plan.js";
import type { Result } from "../../run/options.js";
import { readGivenFile, type Request } from "../../run/request.js";
import type { StackOutcome, StackStatus } from "../../stacks/outcome.js";
import { decodePlans, encodePlans } from "../../stacks/saved-plans.js";
import { StackSetRun, type StackSetOptions } from "../../stacks/set-run.js";
import { refuseUnreadStates, surveyStacks } from "../../stacks/stack-set.js";
import { writePrivateFile } from "../../state/private-file.js";

type AllOptions = StackSetOptions &
  Readonly<{
    /** Called once, with the stacks in the order in which they would run. The result repeats `warnings`. */
    onPlanned?: (stacks: readonly StackOutcome[], warnings: readonly Diagnostic[]) => void;
  }>;

export type PlanAllOptions = AllOptions &
  Readonly<{
    /** Where to save the plans, in one file. Nothing is saved unless every stack has its plan. */
    out?: string;
  }>;

export type ApplyAllOptions = AllOptions &
  Readonly<{
    /** What `planAll` saved, to apply in place of making plans. `approve` is then asked only about more to sweep. */
    planFile?: string;
    /** Asked before the first change. Without it, the run goes ahead. */
    approve?: (stacks: readonly StackOutcome[]) => Promise<boolean>;
  }>;

/** `diagnostics` are about the stacks as a whole; each stack's own are in its outcome. */
export type AllResult = Result<{ stacks: readonly StackOutcome[]; declined: boolean; mode: PlanMode }>;

/** An address means something else in each stack, and a file serves only one. */
function refuseOptionsOfOneStack(request: Request<AllOptions>): void {
  const given = {
    target: request.targets,
    exclude: request.excludes,
    replace: request.replace,
    // What one stack finds by a tag may be in the state of another.
    tag: Object.keys(request.tags ?? {}),
    from: request.stateAddress,
    state: request.statePath,
    "state-out": request.stateOutPath,
    backup: request.backupPath,
  };
  const [name] = Object.entries(given).find(([, value]) => value?.length) ?? [];
  const detail = `-${name} is for one stack, and cannot be used with -all.`;
  if (name) refuseCombination(detail);
}

function awaitsApproval({ status, planned }: StackOutcome): boolean {
  return status === "planned" && planned?.plan !== undefined && needsApproval(planned.plan);
}

function okIfEach(stacks: readonly StackOutcome[], wanted: StackStatus): Partial<AllResult> {
  return { stacks, ok: stacks.every(({ status }) => status === wanted || status === "kept") };
}

async function planEach(request: Request<AllOptions>, run: StackSetRun): Promise<StackOutcome[]> {
  const stacks = await run.plan();
  request.onPlanned?.(stacks, [...request.diagnostics.all]);
  return stacks;
}

export async function planAll(request: Request<PlanAllOptions>): Promise<Partial<AllResult>> {
  refuseOptionsOfOneStack(request);
  const run = new StackSetRun((await surveyStacks(request)).all, request);
  const result = okIfEach(await planEach(request, run), "planned");
  if (result.ok && request.out !== undefined)
    await writePrivateFile(resolve(request.dir, request.out), encodePlans(run.saved()));
  return result;
}

async function applySaved(given: Request<ApplyAllOptions>, name: string): Promise<Partial<AllResult>> {
  if (given.keepProtected) refuseOption('A saved plan is applied whole. Give "keepProtected" to plan.');
  const content = await readGivenFile(given, name, "unreadable-plan", "Cannot read the saved plans");
  const saved = decodePlans(content, name);
  const { mode } = saved;
  if (given.mode !== "normal" && given.mode !== mode)
    refuseOption(`The saved plans were made in the mode "${mode}", and cannot be applied as "${given.mode}".`);
  const request = { ...given, mode };
  const { approve } = request;
  const run = new StackSetRun((await surveyStacks(request)).all, request);
  const stacks = await run.load(saved, name);
  request.onPlanned?.(stacks, [...request.diagnostics.all]);
  const loaded = okIfEach(stacks, "planned");
  return { mode, ...(loaded.ok ? okIfEach(await run.apply(approve && (() => approve(stacks))), "done") : loaded) };
}

export async function applyAll(request: Request<ApplyAllOptions>): Promise<Partial<AllResult>> {
  const { mode, approve } = request;
  refuseOptionsOfOneStack(request);
  if (request.planFile !== undefined) return applySaved(request, request.planFile);
  const found = await surveyStacks(request);
  if (mode === "destroy" && !approve) refuseUnreadStates(found, "leave out -auto-approve to judge the plans yourself");
  const run = new StackSetRun(found.all, request);
  const stacks = await planEach(request, run);
  if (approve && stacks.some(awaitsApproval) && !(await approve(stacks))) return { ok: false, stacks, declined: true };
  return okIfEach(await run.apply(approve ? undefined : () => Promise.resolve(true)), "done");
}
