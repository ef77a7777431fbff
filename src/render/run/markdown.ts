import { isError } from "../../diagnostics/diagnostic.js";
import type { ApplyResult } from "../../operations/options.js";
import { changeHeading } from "../change-heading.js";
import { countPlan, goneResources, isShown, planSummary } from "../plan-counts.js";
import { oneLine, printable } from "../text.js";
import { describeFailure } from "./progress.js";
import {
  accounting,
  adviceFor,
  completionSummary,
  describeBlocker,
  incompleteSummary,
  unfinishedSteps,
  variablesNote,
  type NextRun,
  type Unfinished,
} from "./survivors.js";

/** GitHub refuses a step's summary of over 1 MiB. */
const MAX_ROWS = 100;
const MAX_CELL = 600;

/** Markdown lets any ASCII punctuation be escaped; these are the ones that can start markup, a link or a mention. */
function text(raw: string): string {
  return oneLine(raw, MAX_CELL).replace(/[\\`*_[\]<>|&~#!$@]|:(?=\S)/g, "\\$&");
}

function table(title: string, headings: readonly string[], rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const body = rows.slice(0, MAX_ROWS).map((row) => line(row.map(text)));
  const more = rows.length > MAX_ROWS ? [`And ${rows.length - MAX_ROWS} more; see the log.`] : [];
  return [`### ${title}`, [line(headings), line(headings.map(() => "---")), ...body].join("\n"), ...more];
}

function unfinishedRow({ step, status, cause }: Unfinished): string[] {
  const row = (why: string, todo = ""): string[] => [step.change.key, step.kind, why, todo];
  if (!cause) return row("The run was stopped.");
  if (status === "held") return row(`Held back by ${cause.step.change.key}.`);
  const blockers = cause.blockers.map((blocker) => `Blocked by ${describeBlocker(blocker)}.`);
  return row(describeFailure(cause.failure), [...blockers, ...adviceFor(cause)].join(" "));
}

function headline({ ok, plan, report, declined }: ApplyResult): string {
  if (plan && report) {
    return `${ok ? completionSummary(plan, report) : incompleteSummary(plan, report)} ${accounting(plan, report) ?? ""}`;
  }
  if (declined) return "Cancelled. Nothing was changed.";
  return ok && plan ? planSummary(countPlan(plan)) : "Failed.";
}

/** A plan's or a run's summary for a CI job's page. It holds addresses and errors, and no attribute values. */
export function renderMarkdownSummary(title: string, result: ApplyResult, next?: NextRun): string {
  const { plan, report, diagnostics } = result;
  const planned = plan && !report ? plan.changes.filter(isShown).map(changeHeading) : [];
  const parts = [
    `## ${text(title)}`,
    headline(result).trim(),
    ...table(
      "Errors",
      ["Error", "Object", "Detail"],
      diagnostics.filter(isError).map((one) => [one.summary, one.address ?? "", one.detail]),
    ),
    ...table(
      "Planned",
      ["Object", "Change"],
      planned.map(({ subject, verdict }) => [subject, verdict]),
    ),
    ...table(
      "Not done",
      ["Object", "Step", "Cause", "What to do"],
      report ? unfinishedSteps(report).map(unfinishedRow) : [],
    ),
    ...table("Kept", ["Object", "Why"], plan?.kept.map(({ key, because }) => [key, because]) ?? []),
    ...table("Already gone", ["Object"], plan ? goneResources(plan).map(({ key }) => [key]) : []),
    ...(next ? ["Run next:", printable(next.command).replace(/^/gm, "    "), text(variablesNote(next) ?? "")] : []),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n\n`;
}
