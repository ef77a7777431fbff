// The commands that rewild suggests. The values of -var may be secrets, so only their names are given.
import * as flag from "./common-flags.js";
import { quoteWord } from "../base/wording.js";
import type { Plan, PlanMode, RunReport } from "../index.js";
import type { NextRun } from "../render/run/survivors.js";
import type { Invocation } from "./command.js";
import type { Flag, GivenFlag } from "./flags.js";

const COMMAND_FOR: Readonly<Record<PlanMode, readonly string[]>> = {
  normal: ["apply"],
  destroy: ["destroy"],
  "refresh-only": ["apply", "-refresh-only"],
};

/** What a saved plan does not hold, and so must be given again to reach the same state in the same way. */
export const NOT_IN_PLAN = [...flag.STATE_FILE_FLAGS, ...flag.LOCK_FLAGS, flag.PARALLELISM, flag.RETRY_FOR];

/** A command line in the same directory. */
export function commandLine({ chdir }: Invocation, words: readonly string[] = []): string {
  return ["rewild", ...(chdir === undefined ? [] : [`-chdir=${chdir}`]), ...words].map(quoteWord).join(" ");
}

const spelt = ({ name, text, bare }: GivenFlag): string => (bare ? `-${name}` : `-${name}=${text}`);

/** Those of these flags that were given. */
export function givenAgain({ flags }: Invocation, wanted: readonly Flag[]): string[] {
  return flags.given.filter((given) => wanted.some(({ name }) => name === given.name)).map(spelt);
}

export function givenVariables({ flags }: Invocation): string[] {
  return [...new Set(flags.all(flag.VAR).map((text) => text.slice(0, text.indexOf("="))))];
}

/** `replaced` names the objects whose -replace has been carried out. */
export function sameRunAgain(invocation: Invocation, replaced: ReadonlySet<string> = new Set()): NextRun {
  const repeated = invocation.flags.given.filter(
    ({ name, text }) => name !== flag.VAR.name && !(name === flag.REPLACE.name && replaced.has(text)),
  );
  const command = commandLine(invocation, [invocation.name, ...repeated.map(spelt)]);
  return { command, variables: givenVariables(invocation) };
}

/** A saved plan is stale once any of it has run, so its scope is spelt out. */
function inPlaceOfSavedPlan(invocation: Invocation, plan: Plan): NextRun {
  const lifted = plan.changes.some(({ lifts }) => lifts?.some(({ by }) => by === "-unprotect"));
  const words = [
    ...COMMAND_FOR[plan.mode],
    ...plan.targets.map((address) => `-target=${address}`),
    ...plan.excludes.map((address) => `-exclude=${address}`),
    ...(plan.followState ? ["-follow-state"] : []),
    ...(plan.kept.length > 0 ? ["-keep-protected"] : []),
    ...givenAgain(invocation, NOT_IN_PLAN),
  ];
  return { command: commandLine(invocation, words), variables: [], fromSavedPlan: plan.variables.size > 0 || lifted };
}

/** How to finish what a run left. Undefined when every step was done. */
export function nextRun(invocation: Invocation, plan: Plan, { results }: RunReport): NextRun | undefined {
  if (results.every(({ status }) => status === "done")) return undefined;
  if (invocation.operands.length > 0) return inPlaceOfSavedPlan(invocation, plan);
  const made = results.filter(({ step, status }) => step.kind === "create" && status === "done");
  return sameRunAgain(invocation, new Set(made.map(({ step }) => step.change.key)));
}
