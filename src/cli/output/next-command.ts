// The commands that carry on from a run.
import * as flag from "../common-flags.js";
import type { RunReport } from "../../apply/report.js";
import type { Plan, PlanMode } from "../../plan/plan.js";
import { renderCommand, type CommandLine } from "../../render/command-line.js";
import type { StackOutcome } from "../../stacks/outcome.js";
import type { Invocation } from "../command.js";
import { Flags, type Flag } from "../flags.js";
import { selectedLine, spellFlags } from "./selection.js";

const COMMAND_FOR: Readonly<Record<PlanMode, readonly string[]>> = {
  normal: ["apply"],
  destroy: ["destroy"],
  "refresh-only": ["apply", "-refresh-only"],
};

/** What a saved plan does not hold, and so must be given again to reach the same state in the same way. */
export const NOT_IN_PLAN = [
  ...flag.PLACE_FLAGS,
  flag.STATE_OUT,
  flag.BACKUP,
  ...flag.LOCK_FLAGS,
  flag.PARALLELISM,
  flag.RETRY_FOR,
];

/** A command on the same stack, with those of the `wanted` flags that this one was given. */
export function commandWith(
  invocation: Invocation,
  command: readonly string[],
  wanted: readonly Flag[],
  operands: readonly string[] = [],
): CommandLine {
  const given = invocation.flags.given.filter((one) => wanted.some(({ name }) => name === one.name));
  return selectedLine(invocation, command, spellFlags(given), operands);
}

/** `replaced` names the objects whose -replace has been carried out. */
export function sameRunAgain(invocation: Invocation, replaced: ReadonlySet<string> = new Set()): CommandLine {
  const given = invocation.flags.given.filter(({ name, text }) => !(name === flag.REPLACE.name && replaced.has(text)));
  return selectedLine(invocation, [invocation.name], spellFlags(given));
}

/** A saved plan is stale once any of it has run, so its scope is spelt out. */
function inPlaceOfSavedPlan(invocation: Invocation, plan: Plan): CommandLine {
  const lifted = plan.changes.some(
    ({ lifts, unprotected }) => unprotected || lifts?.some(({ by }) => by === "-unprotect"),
  );
  const words = [
    ...COMMAND_FOR[plan.mode],
    ...plan.targets.map((address) => `-target=${address}`),
    ...plan.excludes.map((address) => `-exclude=${address}`),
    ...(plan.sweep ? ["-sweep", ...Object.entries(plan.sweep.tags ?? {}).map((tag) => `-tag=${tag.join("=")}`)] : []),
    ...(plan.followState ? ["-follow-state"] : []),
    ...(plan.kept.length > 0 ? ["-keep-protected"] : []),
  ];
  return { ...commandWith(invocation, words, NOT_IN_PLAN), fromSavedPlan: plan.variables.size > 0 || lifted };
}

/** The same destroy once more, with a sweep. */
export function howToSweep(invocation: Invocation, plan: Plan): string {
  const command = inPlaceOfSavedPlan(afterWriting(invocation), {
    ...plan,
    changes: [],
    sweep: { named: [], searches: [] },
  });
  return renderCommand("To delete those that are not only named, run:", { ...command, fromSavedPlan: false });
}

/** How to finish a run over many stacks. */
export function allAgain(invocation: Invocation, mode: PlanMode, stacks: readonly StackOutcome[]): CommandLine {
  if (invocation.operands.length === 0) return sameRunAgain(invocation);
  const keeps = stacks.some(({ planned }) => planned?.plan?.kept.length);
  const words = [...COMMAND_FOR[mode], "-all", ...(keeps ? ["-keep-protected"] : [])];
  return { ...commandWith(invocation, words, NOT_IN_PLAN), fromSavedPlan: true };
}

/** Once a run has written to `-state-out`, the file that it read is out of date. */
function afterWriting(invocation: Invocation): Invocation {
  const written = invocation.flags.get(flag.STATE_OUT);
  if (!written) return invocation;
  const others = invocation.flags.given.filter(({ name }) => name !== flag.STATE.name && name !== flag.STATE_OUT.name);
  return { ...invocation, flags: new Flags([...others, { name: flag.STATE.name, text: written, bare: false }]) };
}

/** How to finish what a run left. Undefined when every step was done. */
export function nextRun(invocation: Invocation, plan: Plan, { results }: RunReport): CommandLine | undefined {
  if (results.every(({ status }) => status === "done")) return undefined;
  const next = afterWriting(invocation);
  if (invocation.operands.length > 0) return inPlaceOfSavedPlan(next, plan);
  const made = results.filter(({ step, status }) => step.kind === "create" && status === "done");
  return sameRunAgain(next, new Set(made.map(({ step }) => step.change.key)));
}
