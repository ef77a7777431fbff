import type { Blocker, RootCause, RunReport } from "../../apply/report.js";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Step } from "../../order/graph.js";
import type { Plan } from "../../plan/plan.js";

/** What to run after a run that did not finish. */
export type NextRun = Readonly<{
  command: string;
  /** The variables that were given with -var, which the command leaves out. */
  variables: readonly string[];
  /** The run had its variables from a saved plan. */
  fromSavedPlan?: boolean;
}>;

/** A step that was not done, once, with the first cause that explains it. */
export type Unfinished = Readonly<{ step: Step; status: "failed" | "held" | "stopped"; cause?: RootCause }>;

export function unfinishedSteps({ causes, results }: RunReport): Unfinished[] {
  const found = new Map<number, Unfinished>();
  const note = (entry: Unfinished): void => {
    if (!found.has(entry.step.id)) found.set(entry.step.id, entry);
  };
  for (const cause of causes) note({ step: cause.step, status: "failed", cause });
  for (const cause of causes) for (const step of cause.heldBack) note({ step, status: "held", cause });
  for (const { step, status } of results) if (status !== "done") note({ step, status });
  return [...found.values()];
}

/** Whether the step would have taken an object out of state. */
export function removes({ kind }: Step): boolean {
  return kind === "delete" || kind === "forget";
}

/** A cause's diagnostics, each naming the object. */
export function causeDiagnostics({ step: { change }, failure }: RootCause): Diagnostic[] {
  return failure.diagnostics.map((diagnostic) => ({ ...diagnostic, address: diagnostic.address ?? change.key }));
}

export function describeBlocker({ id, description, key }: Blocker): string {
  const named = description ? `${id} (${description})` : id;
  return key
    ? `${named}, which is in state as ${key}`
    : `${named}, which is not in state, so rewild will never delete it`;
}

export function adviceFor({ advice, failure }: RootCause): string[] {
  return [...new Set([failure.hint, advice])].filter((text): text is string => Boolean(text));
}

export function variablesNote({ variables, fromSavedPlan }: NextRun): string | undefined {
  if (fromSavedPlan) return "Add the variables and -unprotect flags that the saved plan was made with.";
  return variables.length > 0 ? `Add the same -var flags as before, for ${variables.join(", ")}.` : undefined;
}

/** The stock engines' last line, which tools match. */
export function completionSummary(plan: Plan, { counts }: RunReport): string {
  const forgotten = counts.forgotten > 0 ? `, ${counts.forgotten} forgotten` : "";
  if (plan.mode === "destroy") return `Destroy complete! Resources: ${counts.deleted} destroyed${forgotten}.`;
  const imported = counts.imported > 0 ? `${counts.imported} imported, ` : "";
  return `Apply complete! Resources: ${imported}${counts.added} added, ${counts.changed} changed, ${counts.deleted} destroyed${forgotten}.`;
}

export function incompleteSummary(plan: Plan, { counts, interrupted }: RunReport): string {
  const ending = interrupted ? "interrupted" : "incomplete";
  if (plan.mode === "destroy") return `Destroy ${ending}.`;
  return `Apply ${ending}. Resources: ${counts.added} added, ${counts.changed} changed, ${counts.deleted} destroyed.`;
}

/** Accounts for every object that was to go. Undefined for an apply that had nothing to delete. */
export function accounting(plan: Plan, { counts }: RunReport): string | undefined {
  const { deleted, alreadyGone, forgotten, left, kept } = counts;
  if (plan.mode !== "destroy" && deleted + alreadyGone + forgotten + left + kept === 0) return undefined;
  return (
    `Objects: ${deleted} deleted, ${alreadyGone} already gone, ` +
    `${forgotten > 0 ? `${forgotten} forgotten, ` : ""}${left + kept} left${kept > 0 ? ` (${kept} kept on purpose)` : ""}.`
  );
}
