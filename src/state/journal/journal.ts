import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { formatInstance } from "../../addresses/instance.js";
import type { Cipher } from "../cipher.js";
import type { Disk, LogFile } from "../disk.js";
import type { State } from "../state.js";
import { createsOfRun } from "../unknown-creates.js";
import { encodeHeader, encodeRecord, type JournalOwner, type JournalRecord } from "./journal-format.js";

const SUFFIX = ".journal";

/** Apart from the folders that a stock `init` manages and clears. */
const journalFolder = (dataDir: string): string => join(dataDir, "rewild", "journal");

/** Where journals are kept, and how. */
export type JournalPlace = Readonly<{ disk: Disk; dataDir: string; cipher: Cipher }>;

/** Names a run's journal, and its entries in state. */
export function newRunName(): string {
  return `${Date.now()}-${randomUUID().slice(0, 8)}`;
}

export function journalPath({ dataDir }: JournalPlace, run: string): string {
  return join(journalFolder(dataDir), run + SUFFIX);
}

/** Newest first. */
export async function journalledRuns({ disk, dataDir }: JournalPlace): Promise<string[]> {
  const names = (await disk.list(journalFolder(dataDir))).filter((name) => name.endsWith(SUFFIX));
  return names
    .map((name) => name.slice(0, -SUFFIX.length))
    .sort()
    .reverse();
}

/** One run's journal, open for appending. After an append has thrown, the file must not be appended to again. */
export class Journal {
  readonly path: string;
  private readonly file: LogFile;
  private readonly cipher: Cipher;
  private syncing: Promise<void> | undefined;
  private nextSync: Promise<void> | undefined;

  constructor(place: JournalPlace, run: string, owner: JournalOwner) {
    const { disk, dataDir, cipher } = place;
    disk.makeFolder(dataDir, journalFolder(dataDir));
    this.path = journalPath(place, run);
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

/** Once the backend has all of a journal's edits, it keeps only its creates of unknown outcome, which a stock engine would drop. */
export async function retireJournal(
  place: JournalPlace,
  run: string,
  owner: JournalOwner,
  state: State,
): Promise<void> {
  const { disk, cipher } = place;
  const path = journalPath(place, run);
  const intents = createsOfRun(state, run).map((create, id) =>
    encodeRecord({ kind: "intent", id, action: "create", object: formatInstance(create.address), create }, cipher),
  );
  if (intents.length === 0) return disk.remove(path);
  return disk.write(path, Buffer.concat([encodeHeader(owner, cipher), ...intents]));
}
