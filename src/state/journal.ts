import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Cipher } from "./cipher.js";
import type { Disk, LogFile } from "./disk.js";
import { encodeHeader, encodeRecord, type JournalOwner, type JournalRecord } from "./journal-format.js";

export const JOURNAL_SUFFIX = ".journal";

/** Apart from the folders that a stock `init` manages and clears. */
export function journalFolder(dataDir: string): string {
  return join(dataDir, "rewild", "journal");
}

/** Where journals are kept, and how. */
export type JournalPlace = Readonly<{ disk: Disk; dataDir: string; cipher: Cipher }>;

/** One run's journal, open for appending. After an append has thrown, the file must not be appended to again. */
export class Journal {
  readonly path: string;
  private readonly file: LogFile;
  private readonly cipher: Cipher;
  private syncing: Promise<void> | undefined;
  private nextSync: Promise<void> | undefined;

  constructor({ disk, dataDir, cipher }: JournalPlace, owner: JournalOwner) {
    const folder = journalFolder(dataDir);
    disk.makeFolder(dataDir, folder);
    this.path = join(folder, `${Date.now()}-${randomBytes(4).toString("hex")}${JOURNAL_SUFFIX}`);
    this.cipher = cipher;
    this.file = disk.openLog(this.path);
    try {
      this.file.append(encodeHeader(owner, cipher));
    } catch (error) {
      this.file.close();
      throw error;
    }
  }

  /** The record outlives the process from here on, and the machine after `sync`. */
  append(record: JournalRecord): void {
    this.file.append(encodeRecord(record, this.cipher));
  }

  /** All callers that arrive before the next flush begins share it. */
  sync(): Promise<void> {
    this.nextSync ??= Promise.resolve(this.syncing).then(() => {
      this.nextSync = undefined;
      this.syncing = this.file.sync();
      return this.syncing;
    });
    return this.nextSync;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.syncing, this.nextSync]);
    this.file.close();
  }
}

/** Once the backend has all of a journal's edits, only its creates of unknown outcome are worth keeping. */
export async function retireJournal(
  { disk, cipher }: JournalPlace,
  path: string,
  owner: JournalOwner,
  unknownCreates: readonly string[],
): Promise<void> {
  if (unknownCreates.length === 0) return disk.remove(path);
  const intents = unknownCreates.map((object, id) =>
    encodeRecord({ kind: "intent", id, action: "create", object }, cipher),
  );
  return disk.write(path, Buffer.concat([encodeHeader(owner, cipher), ...intents]));
}
