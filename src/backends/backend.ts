import type { Diagnostic } from "../base/diagnostic.js";
import type { Stamp } from "../state/state.js";

/** What the stock engines record about a lock, under their field names. */
export type LockInfo = Readonly<{
  ID: string;
  Operation: string;
  Info: string;
  Who: string;
  Version: string;
  Created: string;
  Path: string;
}>;

/** `holder` is missing when the other side left no readable record. */
export type ForeignLock = Readonly<{ kind: "held"; holder?: LockInfo }>;

export type LockAttempt =
  /** `id` is given when the backend names the lock itself. */
  Readonly<{ kind: "locked"; id?: string }> | ForeignLock;

/** `name` says which version of which state it is. */
export type StoredVersion = Readonly<{ name: string; read: () => Promise<Buffer> }>;

/** The state of one workspace, as bytes. Methods throw a `DiagnosticError`; the caller retries writes. */
export interface StateStore {
  /** Where the state is, without credentials: for messages, and to tie a journal to it. */
  readonly location: string;
  /** What went wrong beside a write that succeeded. */
  readonly warnings?: readonly Diagnostic[];
  /** Undefined when there is no state yet. */
  read(): Promise<Buffer | undefined>;
  /** `stamp` repeats what an encrypted `content` hides. */
  write(content: Buffer, stamp: Stamp): Promise<void>;
  /** Keeps a copy of the state as it was before this run. Called once, before the first write. */
  backUp?(content: Buffer): Promise<void>;
  /** A cheap proof that nobody else has written since this store last read or wrote. Without it, state is read again. */
  isUntouched?(): Promise<boolean>;
  /** One try, without waiting, also after the lock was lost. A store that is set up without locking answers `locked`. */
  lock(info: LockInfo): Promise<LockAttempt>;
  /** Whether the lock that this store took is still its own. */
  holdsLock(): Promise<boolean>;
  unlock(): Promise<void>;
  forceUnlock(id: string): Promise<void>;
  /** When the state was last written, by the backend's clock. Undefined where there is none, or the backend does not say. */
  writtenAt?(): Promise<Date | undefined>;
  /** The lock that is held now. Looking changes nothing. */
  currentLock?(): Promise<ForeignLock | undefined>;
  /** The earlier versions that the backend keeps, newest first. */
  versions?(): Promise<StoredVersion[]>;
  /** Frees what the store has of its own. Closing the backend does that too. */
  close?(): Promise<void>;
}

export interface Backend {
  /** Set when the backend can hold only the default workspace. */
  readonly singleWorkspace?: boolean;
  /** Set when a workspace cannot be deleted while its lock is held. */
  readonly deletesOnlyUnlocked?: boolean;
  /** Takes the place of the trial read that `init` makes. Gives the workspace to select, if it must be another. */
  initialize?(workspace: string): Promise<string | undefined>;
  workspaces(): Promise<string[]>;
  store(workspace: string): Promise<StateStore>;
  deleteWorkspace(workspace: string): Promise<void>;
  close(): Promise<void>;
}

/** `-state`, `-state-out` and `-backup`. Without `backupPath`, the backup is the state's path plus `backupSuffix`. */
export type LocalPaths = Readonly<{
  statePath?: string;
  stateOutPath?: string;
  backupPath?: string;
  backupSuffix?: string;
}>;

export type BackendContext = Readonly<{
  dir: string;
  env: Readonly<Record<string, string | undefined>>;
  localPaths?: LocalPaths;
}>;

export const DEFAULT_WORKSPACE = "default";
