// What `reap` will do and has done, in words and in JSON.
import { DEFAULT_WORKSPACE } from "../../backends/backend.js";
import { groupBy } from "../../base/maps.js";
import type { Reaped } from "../../commands/stacks/reap.js";
import type { Result } from "../../run/options.js";
import { totalCounts, type StackOutcome } from "../../stacks/outcome.js";
import type { ReapStatus, WorkspaceOutcome } from "../../stacks/reap/outcome.js";
import { writeJson } from "../../values/json-text.js";
import type { CommandLine } from "../command-line.js";
import { countFields, runFields, type Message } from "../json/messages.js";
import { countPlan } from "../plan/plan-counts.js";
import { indented, inStack, type Style } from "../text.js";
import type { StacksSummary } from "./stack-outcomes.js";
import { age, describeLock, lockJson, renderColumns, timeFields } from "./workspaces.js";

/** The result of `reap`. `applied` says whether its plans were taken up. */
export type ReapSummary = Readonly<{ result: Result<Reaped>; applied: boolean; interrupted: boolean }>;

/** Names one stack in one workspace, whose own name holds no slash. */
export function reapLabel(workspace: string, dir = "."): string {
  return dir === "." ? workspace : `${workspace}/${dir}`;
}

export function parseReapLabel(label: string): Readonly<{ workspace: string; dir: string }> {
  const [workspace = "", ...path] = label.split("/");
  return { workspace, dir: path.join("/") || "." };
}

/** The stacks of all the workspaces, each under its label. */
export function labelledStacks(workspaces: readonly WorkspaceOutcome[]): StackOutcome[] {
  return workspaces.flatMap(({ workspace, stacks }) => {
    const label = (dir: string): string => reapLabel(workspace, dir);
    return stacks.map((stack) => ({ ...stack, dir: label(stack.dir), after: stack.after.map(label) }));
  });
}

/** As one teardown of many stacks. */
export function asStacksSummary({ result, ...run }: ReapSummary): StacksSummary {
  const { ok, workspaces = [] } = result;
  const own = workspaces.flatMap(({ workspace, diagnostics }) =>
    diagnostics.map((one) => ({ ...one, summary: inStack(workspace, one.summary) })),
  );
  const diagnostics = [...result.diagnostics, ...own];
  return { ...run, mode: "destroy", result: { ok, diagnostics, stacks: labelledStacks(workspaces) } };
}

export const having = (workspaces: readonly WorkspaceOutcome[], status: ReapStatus): WorkspaceOutcome[] =>
  workspaces.filter((one) => one.status === status);

function describeDone({ stacks, removed }: WorkspaceOutcome): string {
  const { deleted, alreadyGone, forgotten } = totalCounts(stacks);
  const parts = [
    `${deleted} deleted`,
    alreadyGone > 0 && `${alreadyGone} already gone`,
    forgotten > 0 && `${forgotten} forgotten`,
    removed && "workspace deleted",
  ];
  return `done: ${parts.filter(Boolean).join(", ")}`;
}

function describeFailed({ stacks }: WorkspaceOutcome): string {
  if (!stacks.some(({ applied }) => applied?.report)) return "failed before any change";
  const { deleted, left } = totalCounts(stacks);
  return `failed: ${deleted} deleted, ${left} left`;
}

/** `deletesWorkspace` is for those that are still due. */
export function describeWorkspace(outcome: WorkspaceOutcome, deletesWorkspace = false): string {
  const { workspace, status, lock, neededBy = [], stacks } = outcome;
  switch (status) {
    case "young":
      return "skipped: written since the plan was made";
    case "empty":
      return "nothing to destroy";
    case "locked":
      return `skipped: ${describeLock(lock ?? { kind: "held" })}`;
    case "needed":
      return `skipped: still needed by ${neededBy.join(", ")}`;
    case "due": {
      const { remove } = countPlan(...stacks.flatMap(({ planned }) => planned?.plan ?? []));
      return `${remove} to destroy${deletesWorkspace && workspace !== DEFAULT_WORKSPACE ? ", then the workspace is deleted" : ""}`;
    }
    case "done":
      return describeDone(outcome);
    case "failed":
      return describeFailed(outcome);
    case "stopped":
      return "not touched, because the run was stopped";
  }
}

/** Those that are in use or were emptied long ago can be many, and are only counted. */
export function isListed({ status, revived }: WorkspaceOutcome): boolean {
  return status === "young" ? revived === true : status !== "empty";
}

export function renderWorkspaces(
  workspaces: readonly WorkspaceOutcome[],
  deletesWorkspace: boolean,
  now: number,
  style: Style,
): string {
  const rows = workspaces
    .filter(isListed)
    .map((one) => [
      one.workspace,
      one.writtenAt ? age(one.writtenAt, now) : "-",
      describeWorkspace(one, deletesWorkspace),
    ]);
  return rows.length > 0 ? `\n${indented(renderColumns([["Workspace", "Age", ""], ...rows], style), "  ")}` : "";
}

const TALLIED: Readonly<Record<ReapStatus, string>> = {
  due: "to reap",
  done: "reaped",
  failed: "failed",
  locked: "locked",
  needed: "still needed",
  stopped: "not reached",
  young: "too young",
  empty: "already empty",
};

export function tally(workspaces: readonly WorkspaceOutcome[]): string {
  if (workspaces.length === 0) return "No workspace matches.";
  const groups = groupBy(workspaces, ({ status }): string => status);
  const parts = Object.entries(TALLIED).flatMap(([status, words]) =>
    groups.has(status) ? `${groups.get(status)?.length} ${words}` : [],
  );
  return `Workspaces: ${parts.join(", ")}.`;
}

export function reapHeadline({ result, applied, interrupted }: ReapSummary): string {
  const { ok, workspaces, declined } = result;
  if (!workspaces) return "Failed.";
  if (declined) return "Cancelled. Nothing was changed.";
  if (!applied) return `Nothing was changed. ${tally(workspaces)}`;
  const failure = interrupted ? "Reap interrupted." : "Reap incomplete.";
  return `${ok ? "Reap complete!" : failure} ${tally(workspaces)}`;
}

/** The workspaces that are due, as a CI system's matrix. Any other key at its top would become a dimension of that. */
export function reapMatrix(workspaces: readonly WorkspaceOutcome[], now: number): string {
  const include = having(workspaces, "due").map(({ workspace, writtenAt, objects, dirs }) => ({
    workspace,
    ...timeFields(writtenAt, now),
    objects,
    stacks: dirs,
  }));
  return `${writeJson({ include })}\n`;
}

export function workspaceMessage(outcome: WorkspaceOutcome, now: number): Message {
  const { status, writtenAt, lock, neededBy, removed = false, stacks } = outcome;
  const counts = stacks.length > 0 && countFields(totalCounts(stacks));
  const fields = {
    status,
    ...timeFields(writtenAt, now),
    lock: lockJson(lock),
    needed_by: neededBy,
    workspace_deleted: removed,
    ...counts,
  };
  const text = isListed(outcome) ? describeWorkspace(outcome) : TALLIED[status];
  return {
    type: "workspace_summary",
    text: `${outcome.workspace}: ${text}`,
    fields: { workspace: outcome.workspace, outcome: fields },
  };
}

export function reapMessage(summary: ReapSummary, next: CommandLine | undefined): Message {
  const { ok, workspaces = [] } = summary.result;
  const isKnown = summary.result.workspaces?.every(({ status, stacks }) => status !== "failed" || stacks.length > 0);
  const ending = {
    mode: "destroy",
    ok,
    interrupted: summary.interrupted,
    counts: totalCounts(labelledStacks(workspaces)),
  } as const;
  const names = [...groupBy(workspaces, ({ status }) => status)].map(
    ([status, all]) => [status, all.map(({ workspace }) => workspace)] as const,
  );
  return {
    type: "reap_summary",
    text: reapHeadline(summary),
    fields: {
      run: { ...runFields(ending, next), ...(!isKnown && { left: undefined }) },
      workspaces: Object.fromEntries(names),
    },
  };
}
