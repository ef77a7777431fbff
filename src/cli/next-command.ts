import type { NextRun } from "../commands.js";
import type { Plan, RunReport } from "../index.js";
import type { Invocation } from "./command.js";
import { REPLACE, VAR } from "./common-flags.js";
import { quoteWord } from "./shell-words.js";

/** A command line in the same directory. */
export function commandLine({ chdir }: Invocation, words: readonly string[]): string {
  return ["rewild", ...(chdir === undefined ? [] : [`-chdir=${chdir}`]), ...words].map(quoteWord).join(" ");
}

/** How to finish what a run left. The values of -var may be secrets, so only their names are given. */
export function nextRun(invocation: Invocation, plan: Plan, report: RunReport): NextRun {
  const { flags, operands, name } = invocation;
  const made = new Set(
    report.results
      .filter(({ step, status }) => step.kind === "create" && status === "done")
      .map(({ step }) => step.change.key),
  );
  const repeated = flags.given
    .filter((flag) => flag.name !== VAR.name && !(flag.name === REPLACE.name && made.has(flag.text)))
    .map((flag) => (flag.bare ? `-${flag.name}` : `-${flag.name}=${flag.text}`));
  const variables = [...new Set(flags.all(VAR).map((text) => text.slice(0, text.indexOf("="))))];
  if (operands.length === 0) return { command: commandLine(invocation, [name, ...repeated]), variables };

  // A saved plan is stale once any of it has run, so its scope is spelt out.
  const words = [
    ...{ destroy: ["destroy"], normal: ["apply"], "refresh-only": ["apply", "-refresh-only"] }[plan.mode],
    ...plan.targets.map((address) => `-target=${address}`),
    ...plan.excludes.map((address) => `-exclude=${address}`),
    ...(plan.followState ? ["-follow-state"] : []),
    ...(plan.kept.length > 0 ? ["-keep-protected"] : []),
    ...repeated.filter((word) => /^-(state|state-out|backup|lock|lock-timeout|parallelism|retry-for)=/.test(word)),
  ];
  return { command: commandLine(invocation, words), variables: [], fromSavedPlan: plan.variables.size > 0 };
}
