import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { isEncrypted, type Cipher } from "./cipher.js";
import { decodeState } from "./format.js";
import { ifPresent, PRIVATE_FOLDER, writePrivateFile } from "./private-file.js";
import type { State } from "./state.js";

export const MAX_HISTORY_ENTRIES = 20;
export const MAX_HISTORY_BYTES = 256 * 2 ** 20;

/** The state as it was before one run changed it. */
export type HistoryEntry = Readonly<{ path: string; savedAt: Date; serial: number }>;

const ENTRY_NAME = /^(\d+)-(\d+)\.tfstate$/;

function historyFolder(dataDir: string, workspace: string): string {
  return join(dataDir, "rewild", "history", encodeURIComponent(workspace));
}

/** Newest first. */
export async function listHistory(dataDir: string, workspace: string): Promise<HistoryEntry[]> {
  const folder = historyFolder(dataDir, workspace);
  const entries = ((await ifPresent(readdir(folder))) ?? []).flatMap((name) => {
    const [, time, serial] = ENTRY_NAME.exec(name) ?? [];
    return time ? [{ path: join(folder, name), savedAt: new Date(Number(time)), serial: Number(serial) }] : [];
  });
  return entries.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime() || b.serial - a.serial);
}

/** Reads any earlier state, such as a history entry or a backup. One from before encryption was set up is plain. */
export async function readEarlierState(path: string, cipher: Cipher): Promise<State> {
  const stored = await readFile(path);
  return decodeState(isEncrypted(stored) ? cipher.open(stored, path).plain : stored, path);
}

/** Adds an entry, already encrypted if state is, and drops the oldest past the limits. The newest always stays. */
export async function addToHistory(dataDir: string, workspace: string, stored: Buffer, serial: number): Promise<void> {
  const folder = historyFolder(dataDir, workspace);
  await mkdir(dataDir, { recursive: true });
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
  await writePrivateFile(join(folder, `${Date.now()}-${serial}.tfstate`), stored);
  let bytes = 0;
  for (const [index, { path }] of (await listHistory(dataDir, workspace)).entries()) {
    bytes += (await stat(path)).size;
    if (index >= MAX_HISTORY_ENTRIES || (index > 0 && bytes > MAX_HISTORY_BYTES)) await rm(path);
  }
}

/** For when a plain state becomes an encrypted one. */
export async function encryptHistory(dataDir: string, workspace: string, cipher: Cipher): Promise<void> {
  for (const { path } of await listHistory(dataDir, workspace)) {
    const stored = await readFile(path);
    if (!isEncrypted(stored)) await writePrivateFile(path, cipher.seal(stored));
  }
}
