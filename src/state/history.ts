import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fail } from "../base/diagnostic.js";
import { isEncrypted, type Cipher } from "./cipher.js";
import { systemDisk, type Disk } from "./disk.js";
import { decodeState } from "./format.js";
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
export async function listHistory(
  dataDir: string,
  workspace: string,
  disk: Disk = systemDisk,
): Promise<HistoryEntry[]> {
  const folder = historyFolder(dataDir, workspace);
  const entries = (await disk.list(folder)).flatMap((name) => entryAt(folder, name) ?? []);
  return entries.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime());
}

/** Reads any earlier state, such as a history entry or a backup. One from before encryption was set up is plain. */
export async function readEarlierState(path: string, cipher: Cipher): Promise<State> {
  const stored = await readFile(path);
  return decodeState(isEncrypted(stored) ? cipher.open(stored, path).plain : stored, path);
}

export type HistoryPlace = Readonly<{ disk: Disk; dataDir: string; workspace: string; cipher: Cipher }>;

/** Adds an entry, already encrypted if state is, and drops the oldest past the limits. The newest always stays. */
export async function addToHistory(
  { disk, dataDir, workspace }: HistoryPlace,
  stored: Buffer,
  serial: number,
): Promise<void> {
  const folder = historyFolder(dataDir, workspace);
  const earlier = await listHistory(dataDir, workspace, disk);
  // The time gives the order, so it must rise even when the clock does not.
  const time = Math.max(Date.now(), (earlier[0]?.savedAt.getTime() ?? 0) + 1);
  disk.makeFolder(dataDir, folder);
  await disk.write(join(folder, `v${HISTORY_VERSION}-${time}-${serial}.tfstate`), stored);
  let bytes = stored.length;
  for (const [index, { path }] of earlier.entries()) {
    bytes += (await disk.size(path)) ?? 0;
    if (index + 1 >= MAX_HISTORY_ENTRIES || bytes > MAX_HISTORY_BYTES) await disk.remove(path);
  }
}

/** Encrypts the entries from before state was. It goes oldest first, so an encrypted newest one vouches for all. */
export async function encryptHistory({ disk, dataDir, workspace, cipher }: HistoryPlace): Promise<void> {
  const entries = await listHistory(dataDir, workspace, disk);
  const newest = entries[0] && (await disk.read(entries[0].path));
  if (!newest || isEncrypted(newest)) return;
  for (const { path } of entries.reverse()) {
    const stored = await disk.read(path);
    if (stored && !isEncrypted(stored)) await disk.write(path, cipher.seal(stored));
  }
}
