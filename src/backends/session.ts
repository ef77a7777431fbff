import type { InstanceAddress } from "../addresses/instance.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { State, StoredObject } from "../state/state.js";

/** Removals by key come first, then the puts. The journal keeps one edit whole or not at all. */
export type StateEdit = Readonly<{ remove?: readonly string[]; put?: readonly StoredObject[] }>;

export type Intent = Readonly<{ action: "create" | "update" | "delete"; address: InstanceAddress; deposed?: string }>;

/** A workspace's state for the length of one run: locked, journalled, and checkpointed by time. */
export interface StateSession {
  /** With whatever an earlier run's journal recovered. Change it only through `replace` and `record`. */
  readonly state: State;
  /** False when the backend holds no state yet. */
  readonly exists: boolean;
  /** Aborted when the run must make no more changes: writes keep failing, the lock is lost, or the serial moved. */
  readonly broken: AbortSignal;
  /** Takes a whole new state, such as a refreshed one, keeping the lineage and serial. */
  replace(state: State): void;
  /** Notes a call that is about to be made, and gives a number for `record`. For a create, it is on disk by then. */
  intend(intent: Intent): Promise<number>;
  /** Applies and journals an edit. `settles` is the intent whose outcome is now known. */
  record(edit: StateEdit, settles?: number): void;
  /** Saves what changed, unlocks, and gives whatever went wrong with either. Never rejects. */
  close(): Promise<readonly Diagnostic[]>;
}
