import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fail } from "../../base/diagnostic.js";
import { ignoreErrors } from "../../base/errors.js";
import { isEncrypted, type Cipher } from "../cipher.js";
import { systemDisk, type Disk } from "../disk.js";
import { decodeState, encodeState } from "../format.js";
import { locatorsOf } from "./locators.js";
import type { State } from "../state.js";

/** The version begins each entry's name. In version 1 an entry is a whole state, and in 2 only what finds its objects. */
const HISTORY_VERSION = 2;
const ENTRY_NAME = /^v\d+-(\d+)-(\d+)\.(tfstate|json)$/;

export const MAX_HISTORY_ENTRIES = 20;
const MAX_HISTORY_BYTES = 256 * 2 ** 20;

/** The state as it was before one run changed it. */
export type HistoryEntry = Readonly<{ path: string; savedAt: Date; serial: number; isWhole: boolean }>;

function historyFolder(dataDir: string, workspace: string): string {
  return join(dataDir, "rewild", "history", encodeURIComponent(workspace));
}

/** Undefined for a file that is no part of the history. */
function entryAt(folder: string, name: string): HistoryEntry | undefined {
  const path = join(folder, name);
  const [, version] = /^v(\d+)-/.exec(name) ?? [];
  if (version && Number(version) > HISTORY_VERSION) {
    fail(
      "unreadable-state",
      "Unsupported history format",
      `${path} has format version ${version}, and this rewild reads up to version ${HISTORY_VERSION}. ` +
        "Run the rewild that wrote it.",
    );
  }
  const [, time, serial] = ENTRY_NAME.exec(name) ?? [];
  return time ? { path, savedAt: new Date(Number(time)), serial: Number(serial), isWhole: version === "1" } : undefined;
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
  return decodeState(isEncrypted(stored) ? (await cipher.open(stored, path)).plain : stored, path);
}

export type HistoryPlace = Readonly<{ disk: Disk; dataDir: string; workspace: string; cipher: Cipher }>;

const entryName = (time: number, serial: number, isWhole: boolean): string =>
  isWhole ? `v1-${time}-${serial}.tfstate` : `v2-${time}-${serial}.json`;

/**
 * Adds an entry, and drops the oldest past the limits. The newest always stays.
 * `whole` is the state's bytes, encrypted if state is. Without it, the history keeps no secret from then on.
 */
export async function addToHistory(place: HistoryPlace, state: State, whole: Buffer | undefined): Promise<void> {
  const { disk, dataDir, workspace, cipher } = place;
  const folder = historyFolder(dataDir, workspace);
  if (cipher.encrypts) await encryptHistory(place);
  else if (!whole) await stripHistory(place);
  const earlier = await listHistory(dataDir, workspace, disk);
  // The time gives the order, so it must rise even when the clock does not.
  const time = Math.max(Date.now(), (earlier[0]?.savedAt.getTime() ?? 0) + 1);
  const content = whole ?? encodeState(locatorsOf(state));
  disk.makeFolder(dataDir, folder);
  await disk.write(join(folder, entryName(time, state.serial, whole !== undefined)), content);
  let bytes = content.length;
  for (const [index, { path }] of earlier.entries()) {
    bytes += (await disk.size(path)) ?? 0;
    if (index + 1 >= MAX_HISTORY_ENTRIES || bytes > MAX_HISTORY_BYTES) await disk.remove(path);
  }
}

/** Cuts down the plain, whole entries that an earlier release wrote, or that date from when state was local. */
export async function stripHistory({ disk, dataDir, workspace }: Omit<HistoryPlace, "cipher">): Promise<void> {
  for (const { path, savedAt, serial, isWhole } of await listHistory(dataDir, workspace, disk)) {
    const stored = isWhole ? await disk.read(path) : undefined;
    if (!stored || isEncrypted(stored)) continue;
    try {
      const content = encodeState(locatorsOf(decodeState(stored, path)));
      await disk.write(join(dirname(path), entryName(savedAt.getTime(), serial, false)), content);
    } catch (error) {
      // A damaged entry finds nothing, and may still hold a secret.
      ignoreErrors(error);
    }
    await disk.remove(path);
  }
}

/** Encrypts the entries from before state was. It goes oldest first, so an encrypted newest one vouches for all. */
async function encryptHistory({ disk, dataDir, workspace, cipher }: HistoryPlace): Promise<void> {
  const entries = await listHistory(dataDir, workspace, disk);
  const newest = entries[0] && (await disk.read(entries[0].path));
  if (!newest || isEncrypted(newest)) return;
  for (const { path } of entries.reverse()) {
    const stored = await disk.read(path);
    if (stored && !isEncrypted(stored)) await disk.write(path, cipher.seal(stored));
  }
}
