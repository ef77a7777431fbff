// How a session begins: the lock, the stored state, and what journals add to it.
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Clock } from "../../base/clock.js";
import { warning, type Diagnostic } from "../../base/diagnostic.js";
import { errorsOf } from "../../base/errors.js";
import { parseJson } from "../../config/json.js";
import type { Cipher } from "../../state/cipher.js";
import type { Disk } from "../../state/disk.js";
import { recover, type Recovery } from "../../state/journal/recovery.js";
import type { IsStateOnly } from "../../state/journal/replay.js";
import { State } from "../../state/state.js";
import { runOf, unknownCreates, unknownOutcome, type UnknownCreate } from "../../state/unknown-creates.js";
import type { StateStore } from "../backend.js";
import { readSnapshot, type Snapshot } from "../snapshot.js";
import type { HeldLock } from "./held-lock.js";

export type SessionOptions = Readonly<{
  store: StateStore;
  /** The backend's type. */
  backend: string;
  workspace: string;
  dir: string;
  dataDir: string;
  cipher: Cipher;
  operation: string;
  /** For all timers and waits. */
  clock?: Clock;
  /** For the journal, the history and the rescue file. */
  disk?: Disk;
  isStateOnly?: IsStateOnly;
  /** Set when the caller names the creates of unknown outcome itself, as a destroy does at its end. */
  quietOnCreates?: boolean;
  readOnly?: boolean;
  /** Takes a damaged state for none, once a copy of it is kept. */
  replacesDamaged?: boolean;
  /** Makes `replace` write even a state that did not change. */
  alwaysWrite?: boolean;
  lock?: boolean;
  lockTimeoutMs?: number;
  retryForMs?: number;
  checkpointDelayMs?: number;
  signal?: AbortSignal;
  notify?: (message: string) => void;
  warn: (diagnostic: Diagnostic) => void;
  /** Called last of all by `close`. */
  release?: () => Promise<void>;
}>;

export type Options = SessionOptions & Readonly<{ clock: Clock; disk: Disk }>;

/** Several stacks may share a data directory, so there a relative path starts from the folder that holds it. */
export function locationInJournal({ backend, store, dir, dataDir }: SessionOptions): string {
  const isRelative = backend === "local" && !isAbsolute(store.location);
  return isRelative ? relative(dirname(dataDir), resolve(dir, store.location)) : store.location;
}

export type Opened = Readonly<{
  lock: HeldLock | undefined;
  snapshot: Snapshot | undefined;
  state: State;
  recovery: Recovery;
  /** What the store holds, when that is no state and may be written over. */
  damaged?: Buffer;
}>;

/** A run without the lock may be reading what a live run has listed, so it names only those of runs known to be dead. */
function createsToName({ lock, state, recovery }: Opened, readOnly = false): UnknownCreate[] {
  return unknownCreates(state).filter((create) => {
    const run = recovery.runs.get(runOf(create));
    return run ? run === "dead" : lock !== undefined || !readOnly;
  });
}

async function readAndRecover(options: Options, lock: HeldLock | undefined): Promise<Opened> {
  const { store, cipher, readOnly, quietOnCreates, warn } = options;
  const snapshot = await readSnapshot(store, cipher);
  const state = snapshot?.state.clone() ?? new State();
  const recovery = await recover(state, snapshot?.plain, { ...options, location: locationInJournal(options) });
  const opened = { lock, snapshot, state, recovery };
  const unknown = quietOnCreates ? [] : createsToName(opened, readOnly);
  recovery.warnings.forEach(warn);
  if (unknown.length > 0) warn(unknownOutcome(unknown, "warning"));
  return opened;
}

/** Writes nothing to the store. */
export async function openState(options: Options, lock: HeldLock | undefined): Promise<Opened> {
  const { store, cipher, disk, dir, warn } = options;
  if (!options.readOnly) await cipher.prepare();
  try {
    return await readAndRecover(options, lock);
  } catch (error) {
    const damaged = options.replacesDamaged ? await store.read() : undefined;
    // A whole state that only lacks its key is not damaged.
    const isUnreadable = errorsOf(error).every(({ code }) => code === "unreadable-state");
    if (!damaged || !(isUnreadable || parseJson(damaged.toString()) === undefined)) throw error;
    // The usual backup may be the last sound copy, so it is left alone. So are the journals, for the next run.
    const name = `damaged-${Date.now()}.tfstate`;
    await disk.write(join(dir, name), damaged);
    warn(warning("unreadable-state", "The state could not be read", `What ${store.location} held is kept in ${name}.`));
    const recovery = { changed: false, replayedRun: undefined, spent: [], strays: [], runs: new Map(), warnings: [] };
    return { lock, snapshot: undefined, state: new State(), recovery, damaged };
  }
}
