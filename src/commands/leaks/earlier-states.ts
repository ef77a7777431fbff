// The states that `leaks` compares with today's.
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { StateSession } from "../../backends/session.js";
import { fail, messageOf, type Diagnostics } from "../../base/diagnostic.js";
import { errorsOf } from "../../base/errors.js";
import { relativeDir } from "../../config/directories.js";
import type { Earlier } from "../../inventory/forgotten.js";
import { isSystemError } from "../../run/result.js";
import { encryptionOf, localStateFolder } from "../../run/stack-backend.js";
import type { Stack } from "../../run/stack.js";
import { listHistory, readEarlierState } from "../../state/history/history.js";
import { ifPresent } from "../../state/private-file.js";
import { storedVersions } from "./stored-versions.js";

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
    if (isSystemError(error)) fail("unreadable-state", "Cannot read the earlier state", messageOf(error));
    throw error;
  }
}

/** A file that was not named may be past reading, as after a change of keys. The search goes on without it. */
async function readFound(stack: Stack, file: string, diagnostics: Diagnostics): Promise<Earlier[]> {
  try {
    return [await readEarlier(stack, file)];
  } catch (error) {
    for (const { detail } of errorsOf(error))
      diagnostics.warn("not-searched", "An earlier state was not searched", detail);
    return [];
  }
}

/**
 * Journals that could not be replayed, then the rest, newest first. A file of another lineage may be another stack's,
 * so it counts only when it is named, or is a version of this very state.
 */
export async function earlierStates(
  stack: Stack,
  { state: today, recovery }: StateSession,
  named: readonly string[],
  diagnostics: Diagnostics,
): Promise<{ earlier: Earlier[]; searched: string[] }> {
  const isRelated = ({ state }: Earlier): boolean => !today.lineage || state.lineage === today.lineage;
  const earlier: Earlier[] = [];
  for (const file of named) earlier.push(await readEarlier(stack, file));
  const versions = named.length === 0 ? await storedVersions(stack) : { earlier: [], searched: [] };
  earlier.push(...versions.earlier.filter(isRelated));
  // Serials of different lineages cannot be compared, so these keep the backend's order.
  const overwritten = versions.earlier.filter((one) => !isRelated(one));
  for (const { name } of [...earlier.filter((one) => !isRelated(one)), ...overwritten]) {
    const message = `${name} is of another lineage than today's state, so its objects may be another stack's.`;
    stack.request.onEvent({ type: "notice", message });
  }
  for (const file of named.length === 0 ? await defaultFiles(stack) : []) {
    earlier.push(...(await readFound(stack, file, diagnostics)).filter(isRelated));
  }
  const journals = (named.length === 0 ? recovery.strays : []).map(({ path, objects }) => {
    const state = today.clone();
    for (const object of objects) state.put(object);
    return { name: relativeDir(stack.dir, path), state };
  });
  const all = [...journals, ...earlier.sort((a, b) => b.state.serial - a.state.serial), ...overwritten];
  return { earlier: all, searched: [...new Set([...all.map(({ name }) => name), ...versions.searched])] };
}
