// The sentences that sum up a run.
import type { Counts, RunReport } from "../../apply/report.js";
import type { Plan, PlanMode } from "../../plan/plan.js";

/** How a run ended, over one stack or many. */
export type Ending = Readonly<{ mode: PlanMode; ok: boolean; interrupted: boolean; counts: Counts }>;

export function endingOf({ mode }: Plan, { interrupted, counts }: RunReport, ok: boolean): Ending {
  return { mode, ok, interrupted, counts };
}

/** The stock engines' last line, which tools match. */
function completionSummary(mode: PlanMode, counts: Counts): string {
  const forgotten = counts.forgotten > 0 ? `, ${counts.forgotten} forgotten` : "";
  if (mode === "destroy") return `Destroy complete! Resources: ${counts.deleted} destroyed${forgotten}.`;
  const imported = counts.imported > 0 ? `${counts.imported} imported, ` : "";
  return `Apply complete! Resources: ${imported}${counts.added} added, ${counts.changed} changed, ${counts.deleted} destroyed${forgotten}.`;
}

function incompleteSummary({ mode, counts, interrupted }: Ending): string {
  const ending = interrupted ? "interrupted" : "incomplete";
  if (mode === "destroy") return `Destroy ${ending}.`;
  return `Apply ${ending}. Resources: ${counts.added} added, ${counts.changed} changed, ${counts.deleted} destroyed.`;
}

export function endingSummary(ending: Ending): string {
  const { mode, ok, counts } = ending;
  return ok ? completionSummary(mode, counts) : incompleteSummary(ending);
}

/** What became of the objects that were to go. `left` is how to put those that are still in state. */
export function countPhrases(counts: Counts, left: string): string[] {
  return [
    `${counts.deleted} deleted`,
    `${counts.alreadyGone} already gone`,
    ...(counts.forgotten > 0 ? [`${counts.forgotten} forgotten`] : []),
    left,
    ...(counts.leftovers ? [`${counts.leftovers} alive outside state`] : []),
    ...(counts.unknownOutcome ? [`${counts.unknownOutcome} that may exist outside state`] : []),
  ];
}

/** Accounts for every object that was to go. Undefined for an apply that had nothing to delete. */
export function accounting({ mode, counts }: Ending): string | undefined {
  const { deleted, alreadyGone, forgotten, left, kept } = counts;
  if (mode !== "destroy" && deleted + alreadyGone + forgotten + left + kept === 0) return undefined;
  const remaining = `${left + kept} left${kept > 0 ? ` (${kept} kept on purpose)` : ""}`;
  return `Objects: ${countPhrases(counts, remaining).join(", ")}.`;
}
