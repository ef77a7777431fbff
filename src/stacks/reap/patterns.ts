// Which workspaces `-workspaces` names.
import { DEFAULT_WORKSPACE } from "../../backends/backend.js";
import { isWorkspaceName } from "../../backends/workspace.js";
import { fail } from "../../base/diagnostic.js";

/** `*` stands for any text. Taking the first place that each piece fits never needs to be undone. */
function fits(pattern: string, name: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return name.length - at >= last.length && name.endsWith(last);
}

/** The default workspace is often production, so only its own name matches it. */
export function workspaceMatcher(patterns: readonly string[]): (name: string) => boolean {
  const invalid = patterns.find((pattern) => !isWorkspaceName(pattern.replaceAll("*", "x")));
  if (patterns.length === 0 || invalid !== undefined) {
    const given =
      invalid === undefined ? "No workspace is named." : `${JSON.stringify(invalid)} can match no workspace.`;
    fail("invalid-option", "Invalid workspace pattern", `${given} Give a name, in which * stands for any text.`);
  }
  return (name) => patterns.some((pattern) => (name === DEFAULT_WORKSPACE ? pattern === name : fits(pattern, name)));
}
