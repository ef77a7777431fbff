import type { ForeignLock } from "../../backends/backend.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import type { StackOutcome } from "../outcome.js";

/**
 * - `young`: it was written too lately.
 * - `empty`: it has nothing to destroy, and was not to be deleted.
 * - `locked`: another run holds the lock of one of its stacks.
 * - `needed`: the workspaces in `neededBy` stay, and stand on it.
 * - `due`: it is to go, and has not been touched.
 * - `stopped`: the run was interrupted before its turn.
 */
export type ReapStatus = "young" | "empty" | "locked" | "needed" | "due" | "done" | "failed" | "stopped";

/** One workspace, across all the stacks that have it. */
export type WorkspaceOutcome = Readonly<{
  workspace: string;
  status: ReapStatus;
  /** The latest write to any of its states. */
  writtenAt?: Date;
  /** How many objects its states held before the run. Missing when they were not read. */
  objects?: number;
  /** The directories of the stacks that have it. */
  dirs: readonly string[];
  lock?: ForeignLock;
  neededBy?: readonly string[];
  /** It was due, and was written again before its turn. */
  revived?: boolean;
  /** Whether the workspace itself was deleted. */
  removed?: boolean;
  /** Those of its stacks that were planned, in order. Each has its own diagnostics. */
  stacks: readonly StackOutcome[];
  diagnostics: readonly Diagnostic[];
}>;
