import type { RootCause, RunReport } from "../../apply/report.js";
import { groupBy } from "../../base/maps.js";
import type { Step } from "../../order/graph.js";
import type { Plan } from "../../plan/plan.js";
import { renderDiagnostics, type DiagnosticStyle } from "../diagnostics.js";
import { indented, oneLine, paint, printable, type Style } from "../text.js";
import { accounting, endingSummary, type Ending } from "./ending.js";
import { priorId } from "./lines.js";
import {
  adviceFor,
  causeDiagnostics,
  describeBlocker,
  leftAliveSteps,
  removes,
  unfinishedSteps,
  type Unfinished,
} from "./survivors.js";

function stepLine(step: Step): string {
  const id = priorId(step);
  return oneLine(removes(step) ? `${step.change.key}${id ? ` [id=${id}]` : ""}` : `${step.change.key} (${step.kind})`);
}

function list(heading: string, lines: readonly string[]): string {
  return lines.length > 0 ? `  ${heading}\n${lines.map((line) => `    ${line}\n`).join("")}` : "";
}

/** Steps that failed with the very same words share one entry. */
function sameness(cause: RootCause): string {
  const said = cause.failure.diagnostics.map(({ summary, detail }) => [summary, detail]);
  return JSON.stringify([cause.step.kind, said, cause.blockers, adviceFor(cause)]);
}

function renderCause(
  entries: readonly Unfinished[],
  tries: ReadonlyMap<number, number>,
  style: DiagnosticStyle,
): string {
  const cause = entries[0]?.cause;
  if (!cause) {
    const stopped = entries.map(({ step }) => stepLine(step));
    return `\n${list("Not done, because the run was stopped:", stopped)}`;
  }
  const steps = (wanted: Unfinished["status"]): string[] =>
    entries
      .filter(({ status, step }) => status === wanted && step.id !== cause.step.id)
      .map(({ step }) => stepLine(step));
  const { step, blockers } = cause;
  const count = tries.get(step.id) ?? 1;
  const subject = removes(step) ? stepLine(step) : oneLine(step.change.key);
  return [
    renderDiagnostics(causeDiagnostics(cause), style),
    `\n  ${paint(style, "bold", `Could not ${step.kind} ${subject}`)}${count > 1 ? ` in ${count} tries` : ""}.\n`,
    ...blockers.map((blocker) => `  Blocked by ${oneLine(describeBlocker(blocker))}.\n`),
    ...adviceFor(cause).map((advice) => `${indented(printable(advice).trimEnd(), "  ")}\n`),
    list("Failed in the same way:", steps("failed")),
    list("Held back by this:", steps("held")),
  ].join("");
}

/** Each root cause once, with all that it left behind. Empty after a clean run. */
export function renderSurvivors(plan: Plan, report: RunReport, style: DiagnosticStyle): string {
  const unfinished = unfinishedSteps(report);
  const tries = new Map(
    unfinished.length > 0 ? report.results.map((result) => [result.step.id, result.tries.length]) : [],
  );
  const names = new Map(report.causes.map((cause) => [cause, sameness(cause)]));
  const groups = groupBy(unfinished, ({ cause }) => (cause && names.get(cause)) ?? "");
  const parts = [...groups.values()].map((entries) => renderCause(entries, tries, style));
  const alive = leftAliveSteps(report).map(({ step, because }) => `  ${stepLine(step)}: ${oneLine(because)}\n`);
  if (alive.length > 0) parts.push(`\nLeft alive on purpose, and no longer in state:\n${alive.join("")}`);
  if (plan.kept.length > 0) {
    parts.push(
      `\nKept in state:\n${plan.kept.map(({ key, because }) => `  ${oneLine(`${key}: ${because}`)}\n`).join("")}`,
    );
  }
  return parts.join("");
}

/** The last lines of a run. */
export function renderClosing(ending: Ending, style: Style): string {
  const summary = paint(style, ending.ok ? "green" : "red", endingSummary(ending));
  const objects = accounting(ending);
  return `\n${paint(style, "bold", summary)}\n${objects ? `${objects}\n` : ""}`;
}
