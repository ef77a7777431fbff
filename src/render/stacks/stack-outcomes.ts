// What became of many stacks, in words.
import { DEFAULT_WORKSPACE } from "../../backends/backend.js";
import type { AllResult } from "../../commands/stacks/run.js";
import type { PlanMode } from "../../plan/plan.js";
import { totalCounts, type StackOutcome } from "../../stacks/outcome.js";
import { countPlan, planSummary } from "../plan/plan-counts.js";
import { accounting, countPhrases, endingSummary, type Ending } from "../run/ending.js";
import { oneLine, paint, type Style } from "../text.js";

/** The result of `planAll` or `applyAll`, with what was asked for. */
export type StacksSummary = Readonly<{
  result: AllResult;
  mode: PlanMode;
  /** Whether the plans were taken up: not by `planAll`, nor when they were declined or never made. */
  applied: boolean;
  interrupted: boolean;
}>;

export function stacksEnding({ result, mode, interrupted }: StacksSummary): Ending {
  return { mode, ok: result.ok, interrupted, counts: totalCounts(result.stacks ?? []) };
}

/** Each stack has a workspace of its own selected, so the name alone does not say which state is meant. */
export function stackTitle({ dir, workspace }: Pick<StackOutcome, "dir" | "workspace">): string {
  return oneLine(workspace === DEFAULT_WORKSPACE ? dir : `${dir} (workspace ${workspace})`);
}

function describeStatus({ status, heldBy, planned, applied }: StackOutcome): string {
  switch (status) {
    case "planned":
      return planned?.plan ? planSummary(countPlan(planned.plan)) : "planned";
    case "done":
      return "done";
    case "failed":
      return applied?.report ? "failed" : "failed before any change";
    case "held":
      return `not touched, because ${heldBy.join(", ")} failed`;
    case "stopped":
      return "not touched, because the run was stopped";
    case "kept":
      return `kept, for the protected objects in ${heldBy.join(", ")}`;
  }
}

function describeCounts({ counts, applied }: StackOutcome, mode: PlanMode): string[] {
  if (!counts) return ["what is left is not known"];

  const left = `${counts.left + counts.kept} left`;
  if (!applied?.report) return mode === "destroy" ? [left] : [];
  const built = mode === "destroy" ? [] : [`${counts.added} added`, `${counts.changed} changed`];
  return [...built, ...countPhrases(counts, left)];
}

export function describeStack(stack: StackOutcome, mode: PlanMode): string {
  const counts = stack.status === "planned" ? [] : describeCounts(stack, mode);
  return describeStatus(stack) + (counts.length > 0 ? `: ${counts.join(", ")}` : "");
}

/** The sum of the plans that would be applied. */
export function stacksPlanSummary(stacks: readonly StackOutcome[]): string {
  const plans = stacks.flatMap(({ status, planned }) => (status === "planned" && planned?.plan ? planned.plan : []));
  return planSummary(countPlan(...plans));
}

export function stacksHeadline(summary: StacksSummary): string {
  const { stacks, declined } = summary.result;
  if (!stacks) return "Failed.";
  if (declined) return "Cancelled. Nothing was changed.";
  if (!summary.applied) return stacksPlanSummary(stacks);
  const ending = stacksEnding(summary);
  return `${endingSummary(ending)} ${accounting(ending) ?? ""}`.trim();
}

/** One line for each stack. */
export function renderStackOutcomes(stacks: readonly StackOutcome[], mode: PlanMode, style: Style): string {
  const width = Math.max(...stacks.map((stack) => stackTitle(stack).length));
  const lines = stacks.map((stack) => `  ${stackTitle(stack).padEnd(width)}  ${oneLine(describeStack(stack, mode))}\n`);
  return `\n${paint(style, "bold", "Stacks, in order:")}\n${lines.join("")}`;
}
