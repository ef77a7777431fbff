// The states that `leaks` compares with today's.
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { relativeDir } from "../config/directories.js";
import { fail, messageOf } from "../diagnostics/diagnostic.js";
import type { Earlier } from "../plan/forgotten.js";
import { listHistory, readEarlierState } from "../state/history.js";
import { ifPresent } from "../state/private-file.js";
import type { State } from "../state/state.js";
import { isSystemError } from "./guarded.js";
import { encryptionOf, localStateFolder } from "./stack-backend.js";
import type { Stack } from "./stack.js";

const BACKUP_NAME = /^terraform\.tfstate(\.\d+)?\.backup$/;

async function defaultFiles(stack: Stack): Promise<string[]> {
  const folder = localStateFolder(stack);
  const backups = ((await ifPresent(readdir(folder))) ?? []).filter((name) => BACKUP_NAME.test(name));
  const history = await listHistory(stack.dataDir, stack.workspace);
  return [...history.map(({ path }) => path), ...backups.map((name) => join(folder, name))];
}

async function readEarlier(stack: Stack, file: string): Promise<Earlier> {
  const path = resolve(stack.dir, file);
  try {
    return { name: relativeDir(stack.dir, path), state: await readEarlierState(path, encryptionOf(stack).state()) };
  } catch (error) {
    if (isSystemError(error)) fail("Cannot read the earlier state", messageOf(error));
    throw error;
  }
}

/** Newest first. A file of another lineage may be another stack's, so it counts only when it is named. */
export async function earlierStates(stack: Stack, today: State, named: readonly string[]): Promise<Earlier[]> {
  const earlier: Earlier[] = [];
  for (const file of named.length > 0 ? named : await defaultFiles(stack)) {
    const one = await readEarlier(stack, file);
    if (today.lineage && one.state.lineage !== today.lineage) {
      if (named.length === 0) continue;
      const message = `${one.name} is of another lineage than today's state, so its objects may be another stack's.`;
      stack.options.onEvent?.({ type: "notice", message });
    }
    earlier.push(one);
  }
  return earlier.sort((a, b) => b.state.serial - a.state.serial);
}
