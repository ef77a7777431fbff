import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, fail, messageOf } from "../base/diagnostic.js";
import { isPresent } from "../config/files.js";
import { writePrivateFile } from "../state/private-file.js";
import { DEFAULT_WORKSPACE } from "./backend.js";

const selectionPath = (dataDir: string): string => join(dataDir, "environment");

/** A name becomes part of paths and URLs, so it must need no escaping in either. */
export function isWorkspaceName(name: string): boolean {
  return /^[\w.~$&+=:@-]+$/.test(name) && name !== "." && name !== "..";
}

export function checkWorkspaceName(name: string): void {
  if (isWorkspaceName(name)) return;
  fail(
    "invalid-workspace",
    "Invalid workspace name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits and any of - _ . ~ $ & + = : @.`,
  );
}

/** The workspace that `workspace select` last chose. */
export function selectedWorkspace(dataDir: string): string {
  try {
    const path = selectionPath(dataDir);
    return (isPresent(path) && readFileSync(path, "utf8").trim()) || DEFAULT_WORKSPACE;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return DEFAULT_WORKSPACE;
    return fail("invalid-workspace", "Failed to read the selected workspace", messageOf(error));
  }
}

/** Written whole or not at all, since an empty file would select the default workspace. */
export function saveSelectedWorkspace(dataDir: string, name: string): Promise<void> {
  return writePrivateFile(selectionPath(dataDir), name);
}
