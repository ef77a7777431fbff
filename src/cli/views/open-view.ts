import { appendFileSync } from "node:fs";
import { messageOf, renderMarkdownSummary, type NextRun } from "../../commands.js";
import type { ApplyResult } from "../../index.js";
import type { Invocation } from "../command.js";
import { JSON_OUTPUT } from "../common-flags.js";
import { openEventLog } from "./event-log.js";
import { JsonView } from "./json-view.js";
import { TextView } from "./text-view.js";
import type { RunView } from "./view.js";

/** Text or JSON as the flags say, with the log and the job summary that the environment asks for. */
export function openView(invocation: Invocation): RunView {
  const log = openEventLog(invocation);
  const view = invocation.flags.get(JSON_OUTPUT) ? new JsonView(invocation) : new TextView(invocation);
  return {
    event(event) {
      log?.(event);
      view.event(event);
    },
    end: (diagnostics, farewell) => view.end(diagnostics, farewell),
    endPlan(result) {
      writeJobSummary(invocation, result);
      view.endPlan(result);
    },
    endApply(result, next) {
      writeJobSummary(invocation, result, next);
      view.endApply(result, next);
    },
  };
}

export function writeJobSummary({ env, name, chdir, terminal }: Invocation, result: ApplyResult, next?: NextRun): void {
  if (!env.GITHUB_STEP_SUMMARY) return;
  const summary = renderMarkdownSummary(chdir ? `rewild ${name} in ${chdir}` : `rewild ${name}`, result, next);
  try {
    appendFileSync(env.GITHUB_STEP_SUMMARY, summary);
  } catch (error) {
    terminal.printError(`Warning: Cannot write to GITHUB_STEP_SUMMARY: ${messageOf(error)}\n`);
  }
}
