// How a session begins: the lock, the stored state, and what journals add to it.
import { dirname, isAbsolute, relative, resolve } from "node:path";
import type { Clock } from "../../base/clock.js";
import type { Diagnostic } from "../../base/diagnostic.js";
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
}>;

/** A run without the lock may be reading what a live run has listed, so it names only those of runs known to be dead. */
function createsToName({ lock, state, recovery }: Opened, readOnly = false): UnknownCreate[] {
  return unknownCreates(state).filter((create) => {
    const run = recovery.runs.get(runOf(create));
    return run ? run === "dead" : lock !== undefined || !readOnly;
  });
}

/** Writes nothing. */
export async function readAndRecover(options: Options, lock: HeldLock | undefined): Promise<Opened> {
  const { store, cipher, readOnly, quietOnCreates, warn } = options;
  if (!readOnly) await cipher.prepare();
  const snapshot = await readSnapshot(store, cipher);
  const state = snapshot?.state.clone() ?? new State();
  const recovery = await recover(state, snapshot?.plain, { ...options, location: locationInJournal(options) });
  const opened = { lock, snapshot, state, recovery };
  const unknown = quietOnCreates ? [] : createsToName(opened, readOnly);
  recovery.warnings.forEach(warn);
  if (unknown.length > 0) warn(unknownOutcome(unknown, "warning"));
  return opened;
}
