import { isError } from "../../base/diagnostic.js";
import { distinctBy, groupBy } from "../../base/maps.js";
import type { Change } from "../../plan/plan.js";
import type { ApplyResult } from "../../run/options.js";
import { commandNote, commandText, type CommandLine, type Selector, type StackSelectors } from "../command-line.js";
import { suggestions } from "../diagnostics.js";
import { leftoverSectionsIn, leftoverSummary } from "../leftovers.js";
import { changeHeading } from "../plan/change-heading.js";
import { countPlan, goneResources, isShown, planSummary } from "../plan/plan-counts.js";
import { describeWorkspace, isListed, labelledStacks, reapHeadline, type ReapSummary } from "../stacks/reap.js";
import { describeStack, stacksHeadline, type StacksSummary } from "../stacks/stack-outcomes.js";
import { inStack, oneLine, printable } from "../text.js";
import { accounting, endingOf, endingSummary } from "./ending.js";
import { describeFailure } from "./progress.js";
import {
  adviceFor,
  causeDiagnostics,
  describeBlocker,
  leftAliveSteps,
  unfinishedSteps,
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

function plannedRow(change: Change): string[] {
  const { subject, verdict } = changeHeading(change);
  return [subject, verdict];
}

function unfinishedRow({ step, status, cause }: Unfinished): string[] {
  const row = (why: string, code = "", todo = ""): string[] => [step.change.key, step.kind, why, code, todo];
  if (!cause) return row("The run was stopped.");
  if (status === "held") return row(`Held back by ${cause.step.change.key}.`);
  const blockers = cause.blockers.map((blocker) => `Blocked by ${describeBlocker(blocker)}.`);
  return row(
    describeFailure(cause.failure),
    cause.failure.diagnostics.find(isError)?.code,
    [...blockers, ...adviceFor(cause)].join(" "),
  );
}

function headline({ ok, plan, report, declined, leftovers }: ApplyResult): string {
  if (plan && report) {
    const ending = endingOf(plan, report, ok);
    return `${endingSummary(ending)} ${accounting(ending) ?? ""} ${(leftovers && leftoverSummary(leftovers)) ?? ""}`.trim();
  }
  if (declined) return "Cancelled. Nothing was changed.";
  return ok && plan ? planSummary(countPlan(plan)) : "Failed.";
}

/** One result's rows, or those of many stacks, with the stack's name in the first cell. */
type Part = Readonly<{ stack?: string; result: ApplyResult; selector?: Selector }>;

function commandBlock(lead: string, line: CommandLine): string[] {
  return [text(lead), printable(commandText(line)).replace(/^/gm, "    "), text(commandNote(line))];
}

/** Under the tables, where a command keeps its quotes and can be copied. */
function suggested(parts: readonly Part[]): string[] {
  const all = parts.flatMap(({ stack, result: { diagnostics, report }, selector }) =>
    [...diagnostics.filter(isError), ...(report?.causes.flatMap(causeDiagnostics) ?? [])]
      .flatMap((diagnostic) => suggestions(diagnostic, selector))
      .map(({ purpose, line }) => commandBlock(inStack(stack, `${purpose}:`), line)),
  );
  return distinctBy(all, (block) => block.join())
    .slice(0, MAX_ROWS)
    .flat();
}

function tables(parts: readonly Part[]): string[] {
  const rows = (rowsOf: (result: ApplyResult) => string[][] | undefined): string[][] =>
    parts.flatMap(({ stack, result }) =>
      (rowsOf(result) ?? []).map(([first = "", ...rest]) => [inStack(stack, first), ...rest]),
    );
  const errors = rows(({ diagnostics }) =>
    diagnostics.filter(isError).map(({ summary, code, address = "", detail }) => [summary, code, address, detail]),
  );
  const planned = rows(({ plan, report }) =>
    plan && !report ? plan.changes.filter(isShown).map(plannedRow) : undefined,
  );
  const unfinished = rows(({ report }) => report && unfinishedSteps(report).map(unfinishedRow));
  const kept = rows(({ plan }) => plan?.kept.map(({ key, because }) => [key, because]));
  const alive = rows(
    ({ report }) => report && leftAliveSteps(report).map(({ step, because }) => [step.change.key, because]),
  );
  const gone = rows(({ plan }) => plan && goneResources(plan).map(({ key }) => [key]));
  const leftovers = parts.flatMap(({ stack, result }) => leftoverSectionsIn(stack, result.leftovers));
  return [
    ...table("Errors", ["Error", "Code", "Object", "Detail"], errors),
    ...table("Planned", ["Object", "Change"], planned),
    ...table("Not done", ["Object", "Step", "Cause", "Code", "What to do"], unfinished),
    ...table("Kept", ["Object", "Why"], kept),
    ...table("Left alive on purpose", ["Object", "Why"], alive),
    ...table("Already gone", ["Object"], gone),
    ...[...groupBy(leftovers, ({ title }) => title)].flatMap(([title, sections]) =>
      table(
        title,
        ["What", "Detail"],
        sections.flatMap((section) => section.rows),
      ),
    ),
    ...suggested(parts),
  ];
}

function page(title: string, body: readonly string[], next: CommandLine | undefined): string {
  const advice = next ? commandBlock("Run next:", next) : [];
  return `${[`## ${text(title)}`, ...body, ...advice].filter(Boolean).join("\n\n")}\n\n`;
}

/** A plan's or a run's summary for a CI job's page. It holds addresses and errors, and no attribute values. */
export function renderMarkdownSummary(
  title: string,
  result: ApplyResult,
  next?: CommandLine,
  selector?: Selector,
): string {
  return page(title, [headline(result), ...tables([{ result, selector }])], next);
}

export function renderStacksMarkdownSummary(
  title: string,
  summary: StacksSummary,
  next?: CommandLine,
  selectorFor?: StackSelectors,
): string {
  const { ok, diagnostics, stacks = [] } = summary.result;
  const outcomes = stacks.map((stack) => [stack.dir, describeStack(stack, summary.mode)]);
  const parts = stacks.flatMap(({ dir, planned, applied }) => {
    const result = applied ?? planned;
    return result ? [{ stack: dir, result, selector: selectorFor?.(dir) }] : [];
  });
  const body = [
    stacksHeadline(summary),
    ...table("Stacks", ["Stack", "Result"], outcomes),
    ...tables([{ result: { ok, diagnostics }, selector: selectorFor?.(undefined) }, ...parts]),
  ];
  return page(title, body, next);
}

export function renderReapMarkdownSummary(
  title: string,
  summary: ReapSummary,
  next: CommandLine | undefined,
  selectorFor: StackSelectors,
): string {
  const { ok, diagnostics, workspaces = [] } = summary.result;
  const part = (stack: string | undefined, result: ApplyResult): Part => ({
    stack,
    result,
    selector: selectorFor(stack),
  });
  const parts = [
    part(undefined, { ok, diagnostics }),
    ...workspaces.map((one) => part(one.workspace, { ok, diagnostics: one.diagnostics })),
    ...labelledStacks(workspaces).map(({ dir, planned, applied }) =>
      part(dir, applied ?? { ok, diagnostics: planned?.diagnostics ?? [] }),
    ),
  ];
  const rows = workspaces.filter(isListed).map((one) => [one.workspace, describeWorkspace(one)]);
  return page(
    title,
    [reapHeadline(summary), ...table("Workspaces", ["Workspace", "Result"], rows), ...tables(parts)],
    next,
  );
}
