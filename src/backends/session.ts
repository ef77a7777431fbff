import type { Diagnostic } from "../base/diagnostic.js";
import type { Intent, StateEdit } from "../state/edit.js";
import type { Recovery } from "../state/journal/recovery.js";
import type { State } from "../state/state.js";
import type { Foresight } from "./session/create-list.js";

/** A workspace's state for the length of one run: locked, journalled, and checkpointed. */
export interface StateSession {
  /** Where the state is, without credentials. */
  readonly location: string;
  /** With whatever an earlier run's journal recovered. Change it only through `replace` and `record`. */
  readonly state: State;
  /** False when the backend holds no state yet. */
  readonly exists: boolean;
  /** What the journals of earlier runs gave. */
  readonly recovery: Recovery;
  /** Aborted when the run must make no more changes: writes keep failing, the lock is lost, or the serial moved. */
  readonly broken: AbortSignal;
  /** Takes a whole new state, such as a refreshed one, keeping the lineage and serial. */
  replace(state: State): void;
  /** Rejects when the session is broken. The first call asks the backend, since a run may wait long for approval. */
  verify(): Promise<void>;
  /** Says where to learn which creates come next, so that they are listed before they have to wait for it. */
  foresee(foresight: Foresight | undefined): void;
  /**
   * Notes a call that is about to be made, and gives a number for `record`. A `create` is in the stored state by then.
   * Rejects when the session is broken, or is interrupted while it waits, and then the call must not be made.
   */
  intend(intent: Intent): Promise<number>;
  /** Applies and journals an edit. `settles` is the intent whose outcome is now known. */
  record(edit: StateEdit, settles?: number): void;
  /** Saves what changed, unlocks, and gives whatever went wrong with either. Never rejects. */
  close(): Promise<readonly Diagnostic[]>;
}
