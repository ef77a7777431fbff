import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import type { ReapOptions } from "../../commands/stacks/reap.js";
import type { CommandLine, StackSelectors } from "../../render/command-line.js";
import { renderReapMarkdownSummary } from "../../render/run/markdown.js";
import { asStacksSummary, having, reapLabel, reapMatrix, renderWorkspaces } from "../../render/stacks/reap.js";
import { counted } from "../../render/text.js";
import type { WorkspaceOutcome } from "../../stacks/reap/outcome.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, countFlag, durationFlag, Flags, textFlag, UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { sameRunAgain } from "../output/next-command.js";
import { printDiagnostics } from "../output/outcome.js";
import { openReceipt, openReport, RECEIPT, REPORT, writeJobSummary } from "../output/report-file.js";
import { selectorOf } from "../output/selection.js";
import { confirm } from "../prompt.js";
import { forLabel, ReapJsonView, ReapTextView } from "../views/reap-views.js";

const WORKSPACES = textFlag("workspaces", "PATTERNS", "Names, with commas between; * stands for any text. Repeatable.");
const OLDER_THAN = durationFlag("older-than", "How long ago the state must last have been written; 0 for any age.");
const DRY_RUN = booleanFlag("dry-run", "Show the plan, and change nothing. With -json, print a matrix for CI.");
const DELETE_WORKSPACE = booleanFlag("delete-workspace", "Delete each workspace once it is empty.");
const AT_ONCE = countFlag(flag.STACKS_AT_ONCE.name, "How many stacks run together, over all workspaces. Default: 8.");

export const reap: Command = {
  description:
    "It shows one plan, and asks once. A workspace that is locked, or that another still needs, is skipped and named. " +
    "One that fails stops no other. The default workspace goes only when it is named exactly.",
  flags: [
    ...[WORKSPACES, OLDER_THAN, flag.ALL, DRY_RUN, DELETE_WORKSPACE, flag.AUTO_APPROVE, flag.SWEEP, flag.SEARCH],
    ...[flag.UNPROTECT, AT_ONCE, flag.FULL_PLAN, flag.BACKEND_CONFIG, ...flag.VARIABLE_FLAGS, flag.RETRY_FOR],
    ...[flag.FOLLOW_STATE, flag.ACCEPT_SCOPE, flag.REFRESH, flag.PARALLELISM, flag.INPUT, ...flag.LOCK_FLAGS],
    ...[flag.JSON_OUTPUT, flag.CONCISE, REPORT, RECEIPT, ...flag.WARNING_FLAGS],
  ],
  examples: [
    "reap -workspaces='pr-*' -older-than=72h",
    "reap -all -workspaces='pr-*' -older-than=72h -dry-run -json",
    "reap -all -workspaces=pr-42 -older-than=0 -delete-workspace -auto-approve",
  ],
  interruptible: true,
  streams: true,
  run(invocation) {
    const { flags } = invocation;
    const options = reapOptions(invocation);
    return flags.get(DRY_RUN) && flags.get(flag.JSON_OUTPUT)
      ? printMatrix(invocation, options)
      : carryOut(invocation, options);
  },
};

function reapOptions(invocation: Invocation): ReapOptions {
  const { flags } = invocation;
  const olderThanMs = flags.get(OLDER_THAN);
  if (!flags.has(WORKSPACES) || olderThanMs === undefined) {
    throw new UsageError("Missing flag", "Say what is to go, as in -workspaces='pr-*' -older-than=72h.");
  }
  return {
    ...stackOptions(invocation),
    workspaces: flags.all(WORKSPACES).flatMap((text) => text.split(",").map((pattern) => pattern.trim())),
    olderThanMs,
    all: flags.get(flag.ALL),
    dryRun: flags.get(DRY_RUN),
    deleteWorkspace: flags.get(DELETE_WORKSPACE),
    stacksAtOnce: flags.get(AT_ONCE),
    sweep: flags.get(flag.SWEEP),
    search: flags.get(flag.SEARCH),
    unprotect: flags.all(flag.UNPROTECT),
  };
}

/** Standard output is for the matrix alone. It is printed even when some workspaces could not be read. */
async function printMatrix(invocation: Invocation, options: ReapOptions): Promise<number> {
  const { terminal, flags } = invocation;
  if (flags.has(REPORT) || flags.has(RECEIPT))
    throw new UsageError("Invalid combination of flags", "A matrix makes no plan, so it has no -report or -receipt.");
  const { ok, diagnostics, workspaces } = await api.reap({ ...options, listOnly: true });
  printDiagnostics(invocation, diagnostics);
  if (!workspaces) return 1;
  for (const one of workspaces) printDiagnostics(forLabel(invocation, one.workspace), one.diagnostics);
  const skipped = workspaces.filter(({ status }) => status !== "due");
  terminal.printError(renderWorkspaces(skipped, false, Date.now(), terminal.errorStyle));
  terminal.print(reapMatrix(workspaces, Date.now()));
  return ok ? 0 : 1;
}

/** A teardown that has begun has written state, so the same age would no longer take it. */
function toFinish(invocation: Invocation, workspaces: readonly WorkspaceOutcome[]): CommandLine | undefined {
  const names = [
    ...having(workspaces, "failed").filter(({ stacks }) => stacks.length > 0),
    ...having(workspaces, "stopped"),
  ];
  if (names.length === 0) return undefined;
  const given = [
    { name: WORKSPACES.name, text: names.map(({ workspace }) => workspace).join(), bare: false },
    { name: OLDER_THAN.name, text: "0", bare: false },
    ...invocation.flags.given.filter(({ name }) => name !== WORKSPACES.name && name !== OLDER_THAN.name),
  ];
  return sameRunAgain({ ...invocation, flags: new Flags(given) });
}

async function carryOut(invocation: Invocation, options: ReapOptions): Promise<number> {
  const { flags, signal } = invocation;
  const { dryRun = false, deleteWorkspace = false } = options;
  const [json, asks] = [flags.get(flag.JSON_OUTPUT), !dryRun && !flags.get(flag.AUTO_APPROVE)];
  if (asks && json)
    throw new UsageError("Approval is needed", "With -json nothing is asked, so give -auto-approve or -dry-run.");
  const [writeReport, writeReceipt] = [openReport(invocation), openReceipt(invocation)];
  const view = json ? new ReapJsonView(invocation) : new ReapTextView(invocation, deleteWorkspace);
  let anyDue = false;
  const result = await api.reap({
    ...options,
    onEvent(event, stackDir, workspace) {
      invocation.log?.(event, reapLabel(workspace, stackDir));
      view.event(event, stackDir, workspace);
    },
    onPlanned(workspaces, warnings) {
      anyDue = having(workspaces, "due").length > 0;
      view.planned(workspaces, warnings);
    },
    approve: asks ? (workspaces) => confirm(invocation, question(having(workspaces, "due").length)) : undefined,
  });
  const summary = { result, applied: anyDue && !dryRun && !result.declined, interrupted: signal.aborted };
  const next = dryRun || result.declined ? undefined : toFinish(invocation, result.workspaces ?? []);
  const selectorFor: StackSelectors = (label) => selectorOf(forLabel(invocation, label));
  writeJobSummary(invocation, (title) => renderReapMarkdownSummary(title, summary, next, selectorFor));
  view.end(summary, next);
  const written = await writeReport((pages) => pages.renderStacksReport(asStacksSummary(summary), next, selectorFor));
  const isReceipted = await writeReceipt(({ renderReapReceipt }) => renderReapReceipt(result));
  return result.ok && written && isReceipted ? 0 : 1;
}

function question(count: number): string {
  return `Do you really want to destroy the ${counted(count, "workspace")} shown above? This cannot be undone.`;
}
