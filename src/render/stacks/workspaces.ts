// Workspaces with their ages and locks: for `workspace list`, and for `reap`.
import type { ForeignLock } from "../../backends/backend.js";
import type { WorkspaceDetails } from "../../stacks/workspace-facts.js";
import { writeJson } from "../../values/json-text.js";
import type { JsonFields } from "../json/values.js";
import { oneLine, paint, type Style } from "../text.js";

const MINUTE_MS = 60_000;

/** In its two largest units: `5m`, `3h20m`, `12d4h`. */
export function age(writtenAt: Date, now: number): string {
  const minutes = Math.max(0, Math.floor((now - writtenAt.getTime()) / MINUTE_MS));
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  if (days > 0) return `${days}d${hours}h`;
  return hours > 0 ? `${hours}h${minutes % 60}m` : `${minutes}m`;
}

export function describeLock({ holder }: ForeignLock): string {
  return holder ? `locked by ${holder.Who || "another run"} (${holder.ID})` : "locked";
}

/** The first row holds the headings. */
export function renderColumns(rows: readonly (readonly string[])[], style: Style): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  const widths = cells.reduce(
    (most, row) => row.map(({ length }, at) => Math.max(length, most[at] ?? 0)),
    [] as number[],
  );
  const lines = cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  return lines.map((line, at) => `${at === 0 ? paint(style, "bold", line) : line}\n`).join("");
}

export function renderWorkspaceDetails(
  details: readonly WorkspaceDetails[],
  current: string,
  now: number,
  style: Style,
): string {
  const rows = details.map(({ name, writtenAt, objects, lock }) => [
    name === current ? "*" : "",
    name,
    writtenAt ? age(writtenAt, now) : "-",
    objects?.toString() ?? "?",
    lock ? describeLock(lock) : "",
  ]);
  return renderColumns([["", "Workspace", "Age", "Objects", "Lock"], ...rows], style);
}

export function timeFields(writtenAt: Date | undefined, now: number): JsonFields {
  return {
    last_written: writtenAt?.toISOString() ?? null,
    age_seconds: writtenAt ? Math.max(0, Math.floor((now - writtenAt.getTime()) / 1000)) : null,
  };
}

export function lockJson(lock: ForeignLock | undefined): JsonFields | null {
  const { ID = null, Who = null, Operation = null, Created = null } = lock?.holder ?? {};
  return lock ? { id: ID, who: Who, operation: Operation, created: Created } : null;
}

export function workspacesJson(details: readonly WorkspaceDetails[], current: string, now: number): string {
  const workspaces = details.map(({ name, writtenAt, objects = null, lock }) => ({
    name,
    current: name === current,
    ...timeFields(writtenAt, now),
    objects,
    lock: lockJson(lock),
  }));
  return `${writeJson({ format_version: "1.0", workspaces })}\n`;
}
