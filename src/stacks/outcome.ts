import type { Counts } from "../apply/report.js";
import type { ApplyResult, PlanResult } from "../run/options.js";

/**
 * - `planned`: it has a plan that was not applied.
 * - `held`: it was left alone because of the stacks in `heldBy`, which failed.
 * - `kept`: it was left alone because the stacks in `heldBy` keep protected objects.
 * - `stopped`: the run was interrupted before its turn.
 */
export type StackStatus = "planned" | "done" | "failed" | "held" | "kept" | "stopped";

export type StackOutcome = Readonly<{
  dir: string;
  workspace: string;
  /** The stacks that must be done before this one. */
  after: readonly string[];
  status: StackStatus;
  heldBy: readonly string[];
  /** Missing when it was held back or kept before anything was run. */
  planned?: PlanResult;
  /** Missing when its turn never came. */
  applied?: ApplyResult;
  /** When its first step could start, counted from the start of the first stack's turn. */
  startedAtMs?: number;
  /** What it did, or what it leaves for not having run. Missing when its state cannot be read. */
  counts?: Counts;
}>;

export const NO_COUNTS: Counts = {
  added: 0,
  changed: 0,
  deleted: 0,
  imported: 0,
  forgotten: 0,
  alreadyGone: 0,
  left: 0,
  kept: 0,
};

export function totalCounts(stacks: readonly StackOutcome[]): Counts {
  const sum = (name: keyof Counts): number => stacks.reduce((total, { counts }) => total + (counts?.[name] ?? 0), 0);
  return {
    added: sum("added"),
    changed: sum("changed"),
    deleted: sum("deleted"),
    imported: sum("imported"),
    forgotten: sum("forgotten"),
    alreadyGone: sum("alreadyGone"),
    left: sum("left"),
    kept: sum("kept"),
    ...(sum("leftovers") > 0 && { leftovers: sum("leftovers") }),
    ...(sum("unknownOutcome") > 0 && { unknownOutcome: sum("unknownOutcome") }),
  };
}
