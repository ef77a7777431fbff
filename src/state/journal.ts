import { randomBytes } from "node:crypto";
import { closeSync, fdatasync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Cipher } from "./cipher.js";
import { encodeHeader, encodeRecord, type JournalOwner, type JournalRecord } from "./journal-format.js";
import { PRIVATE_FILE, PRIVATE_FOLDER, syncFolder, writePrivateFile } from "./private-file.js";

export const JOURNAL_SUFFIX = ".journal";

/** Apart from the folders that a stock `init` manages and clears. */
export function journalFolder(dataDir: string): string {
  return join(dataDir, "rewild", "journal");
}

/** One run's journal, open for appending. After an append has thrown, the file must not be appended to again. */
export class Journal {
  readonly path: string;
  private readonly descriptor: number;
  private syncing: Promise<void> | undefined;
  private nextSync: Promise<void> | undefined;

  constructor(
    dataDir: string,
    owner: JournalOwner,
    private readonly cipher: Cipher,
  ) {
    const folder = journalFolder(dataDir);
    mkdirSync(dataDir, { recursive: true });
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    this.path = join(folder, `${Date.now()}-${randomBytes(4).toString("hex")}${JOURNAL_SUFFIX}`);
    this.descriptor = openSync(this.path, "ax", PRIVATE_FILE);
    try {
      writeFileSync(this.descriptor, encodeHeader(owner, cipher));
    } catch (error) {
      closeSync(this.descriptor);
      throw error;
    }
  }

  /** The record outlives the process from here on, and the machine after `sync`. */
  append(record: JournalRecord): void {
    writeFileSync(this.descriptor, encodeRecord(record, this.cipher));
  }

  /** All callers that arrive before the next flush begins share it. */
  sync(): Promise<void> {
    this.nextSync ??= (this.syncing ?? this.syncFolders()).then(() => {
      this.nextSync = undefined;
      this.syncing = promisify(fdatasync)(this.descriptor);
      return this.syncing;
    });
    return this.nextSync;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.syncing, this.nextSync]);
    closeSync(this.descriptor);
  }

  private async syncFolders(): Promise<void> {
    await Promise.all([syncFolder(dirname(this.path)), syncFolder(dirname(dirname(this.path)))]);
  }
}

/** Once the backend has all of a journal's edits, only its creates of unknown outcome are worth keeping. */
export async function retireJournal(
  path: string,
  owner: JournalOwner,
  unknownCreates: readonly string[],
  cipher: Cipher,
): Promise<void> {
  if (unknownCreates.length === 0) return rm(path, { force: true });
  const intents = unknownCreates.map((object, id) =>
    encodeRecord({ kind: "intent", id, action: "create", object }, cipher),
  );
  return writePrivateFile(path, Buffer.concat([encodeHeader(owner, cipher), ...intents]));
}
