import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { fail } from "../base/diagnostic.js";
import { isEncrypted, type Cipher } from "./cipher.js";
import { decodeState } from "./format.js";
import { ifPresent, PRIVATE_FOLDER, writePrivateFile } from "./private-file.js";
import type { State } from "./state.js";

/** Of the folder's layout. It begins each entry's name, since an entry itself is an ordinary state file. */
const HISTORY_VERSION = 1;
const ENTRY_NAME = /^v\d+-(\d+)-(\d+)\.tfstate$/;

export const MAX_HISTORY_ENTRIES = 20;
const MAX_HISTORY_BYTES = 256 * 2 ** 20;

/** The state as it was before one run changed it. */
export type HistoryEntry = Readonly<{ path: string; savedAt: Date; serial: number }>;

function historyFolder(dataDir: string, workspace: string): string {
  return join(dataDir, "rewild", "history", encodeURIComponent(workspace));
}

/** Undefined for a file that is no part of the history. */
function entryAt(folder: string, name: string): HistoryEntry | undefined {
  const path = join(folder, name);
  const [, version] = /^v(\d+)-/.exec(name) ?? [];
  if (version && Number(version) !== HISTORY_VERSION) {
    fail(
      "unreadable-state",
      "Unsupported history format",
      `${path} has format version ${version}, and this rewild reads version ${HISTORY_VERSION}. ` +
        "Run the rewild that wrote it.",
    );
  }
  const [, time, serial] = ENTRY_NAME.exec(name) ?? [];
  return time ? { path, savedAt: new Date(Number(time)), serial: Number(serial) } : undefined;
}

/** Newest first. */
export async function listHistory(dataDir: string, workspace: string): Promise<HistoryEntry[]> {
  const folder = historyFolder(dataDir, workspace);
  const entries = ((await ifPresent(readdir(folder))) ?? []).flatMap((name) => entryAt(folder, name) ?? []);
  return entries.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime());
}

/** Reads any earlier state, such as a history entry or a backup. One from before encryption was set up is plain. */
export async function readEarlierState(path: string, cipher: Cipher): Promise<State> {
  const stored = await readFile(path);
  return decodeState(isEncrypted(stored) ? cipher.open(stored, path).plain : stored, path);
}

/** Adds an entry, already encrypted if state is, and drops the oldest past the limits. The newest always stays. */
export async function addToHistory(dataDir: string, workspace: string, stored: Buffer, serial: number): Promise<void> {
  const folder = historyFolder(dataDir, workspace);
  const earlier = await listHistory(dataDir, workspace);
  // The time gives the order, so it must rise even when the clock does not.
  const time = Math.max(Date.now(), (earlier[0]?.savedAt.getTime() ?? 0) + 1);
  // Only rewild's own folders are private.
  await mkdir(dataDir, { recursive: true });
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
  await writePrivateFile(join(folder, `v${HISTORY_VERSION}-${time}-${serial}.tfstate`), stored);
  let bytes = stored.length;
  for (const [index, { path }] of earlier.entries()) {
    bytes += (await stat(path)).size;
    if (index + 1 >= MAX_HISTORY_ENTRIES || bytes > MAX_HISTORY_BYTES) await rm(path);
  }
}

/** Encrypts the entries from before state was. It goes oldest first, so an encrypted newest one vouches for all. */
export async function encryptHistory(dataDir: string, workspace: string, cipher: Cipher): Promise<void> {
  const entries = await listHistory(dataDir, workspace);
  if (!entries[0] || isEncrypted(await readFile(entries[0].path))) return;
  for (const { path } of entries.reverse()) {
    const stored = await readFile(path);
    if (!isEncrypted(stored)) await writePrivateFile(path, cipher.seal(stored));
  }
}
