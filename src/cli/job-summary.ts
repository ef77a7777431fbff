import { appendFileSync } from "node:fs";
import { messageOf } from "../base/diagnostic.js";
import type { Invocation } from "./command.js";

/** Appends to the page of a GitHub Actions job, if this is one. A failure to do so does not fail the run. */
export function writeJobSummary({ env, name, chdir, terminal }: Invocation, render: (title: string) => string): void {
  if (!env.GITHUB_STEP_SUMMARY) return;
  const summary = render(chdir ? `rewild ${name} in ${chdir}` : `rewild ${name}`);
  try {
    appendFileSync(env.GITHUB_STEP_SUMMARY, summary);
  } catch (error) {
    terminal.printError(`Warning: Cannot write to GITHUB_STEP_SUMMARY: ${messageOf(error)}\n`);
  }
}
