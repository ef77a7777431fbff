import type { Backend, LocalPaths } from "../backends/backend.js";
import { JournalledSession, type SessionOptions } from "../backends/journalled-session.js";
import { writeBackendRecord } from "../backends/record.js";
import { readRemoteState } from "../backends/remote-state.js";
import { DiagnosticError, Diagnostics, fail, isError, type Diagnostic } from "../base/diagnostic.js";
import type { State, StoredOutput } from "../state/state.js";
import type { Value } from "../values/value.js";
import {
  chooseBackend,
  DEFAULT_BACKEND,
  encryptionOf,
  openBackend,
  type BackendChoice,
  type BackendRules,
} from "./stack-backend.js";
import type { Stack } from "./stack.js";

export type OpenOptions = BackendRules &
  Readonly<{
    /** What the lock's record says, such as `apply`. */
    operation: string;
    /** Default: whether the operation is `plan`. */
    readOnly?: boolean;
    retryForMs?: number;
    /** The least time from a change to its checkpoint. Default: two seconds. */
    checkpointDelayMs?: number;
    diagnostics: Diagnostics;
  }>;

/** A session on any workspace of a backend that is already open. */
export async function openWorkspace(
  stack: Stack,
  backend: Backend,
  { diagnostics, ...given }: OpenOptions & Pick<SessionOptions, "backend" | "workspace"> & Partial<SessionOptions>,
): Promise<JournalledSession> {
  const { lock, lockTimeoutMs, signal, onEvent } = stack.options;
  return JournalledSession.open({
    cipher: encryptionOf(stack).state(),
    store: await backend.store(given.workspace),
    dir: stack.dir,
    dataDir: stack.dataDir,
    lock,
    lockTimeoutMs,
    signal,
    notify: (message) => onEvent?.({ type: "notice", message }),
    warn: (diagnostic) => diagnostics.add(diagnostic),
    ...given,
    readOnly: given.readOnly ?? given.operation === "plan",
  });
}

async function openChosen(
  stack: Stack,
  choice: BackendChoice,
  options: OpenOptions & Readonly<{ lock?: boolean }>,
  backupSuffix?: string,
): Promise<JournalledSession> {
  const { statePath, stateOutPath, backupPath } = stack.options;
  if (choice.type !== "local" && (statePath ?? stateOutPath) !== undefined) {
    fail(
      "invalid-option",
      "Invalid option",
      `-state and -state-out are for local state, and this stack uses the ${choice.type} backend.`,
    );
  }
  const paths: LocalPaths = { statePath, stateOutPath, backupPath, backupSuffix };
  const backend = await openBackend(stack, choice, paths);
  try {
    return await openWorkspace(stack, backend, {
      ...options,
      backend: choice.type,
      workspace: stack.workspace,
      alwaysWrite: stateOutPath !== undefined && stateOutPath !== statePath,
      release: () => backend.close(),
    });
  } catch (error) {
    await backend.close();
    throw error;
  }
}

/** Finds the backend, locks the state, and recovers what an interrupted run did. The caller must close the session. */
export async function openSession(stack: Stack, options: OpenOptions): Promise<JournalledSession> {
  const choice = await chooseBackend(stack, options);
  const session = await openChosen(stack, choice, options);
  try {
    if (choice.toRecord) await writeBackendRecord(stack.dataDir, choice.toRecord);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** For the commands that work on state alone, `-state` names a file whatever the backend is. */
function chooseForCommand(stack: Stack, rules: BackendRules): Promise<BackendChoice> {
  return stack.options.statePath === undefined ? chooseBackend(stack, rules) : Promise.resolve(DEFAULT_BACKEND);
}

/** The state as it stands, with what an interrupted run journalled, and without the lock. */
export async function readState(stack: Stack, options: Partial<OpenOptions> = {}): Promise<State | undefined> {
  const { diagnostics = new Diagnostics() } = options;
  const choice = await chooseForCommand(stack, options);
  const session = await openChosen(stack, choice, { operation: "read", readOnly: true, lock: false, diagnostics });
  diagnostics.addAll(await session.close());
  return session.exists ? session.state : undefined;
}

/** A command that only edits state has nothing at stake, so it soon gives up on a backend that refuses. */
export const COMMAND_RETRY_MS = 5000;

/** Closes the session after the work, and throws if the state could not be saved. */
export async function closing<T>(
  session: JournalledSession,
  diagnostics: Diagnostics,
  work: (session: JournalledSession) => T | Promise<T>,
): Promise<T> {
  let result: T;
  let problems: readonly Diagnostic[];
  try {
    result = await work(session);
  } finally {
    problems = await session.close();
    diagnostics.addAll(problems);
  }
  if (problems.some(isError)) throw new DiagnosticError(problems.filter(isError));
  return result;
}

/** Runs a command that edits state. With `datedBackup`, each run leaves a local backup of its own. */
export async function editState<T>(
  stack: Stack,
  { datedBackup, ...options }: OpenOptions & Readonly<{ datedBackup?: boolean }>,
  work: (session: JournalledSession) => T | Promise<T>,
): Promise<T> {
  const suffix = datedBackup ? `.${Math.floor(Date.now() / 1000)}.backup` : undefined;
  const choice = await chooseForCommand(stack, options);
  const session = await openChosen(stack, choice, { retryForMs: COMMAND_RETRY_MS, ...options }, suffix);
  return closing(session, options.diagnostics, work);
}

export function requireState(session: JournalledSession): State {
  return session.exists ? session.state : noState();
}

export function noState(): never {
  return fail(
    "state-missing",
    "No state file was found",
    "This workspace has no state yet, so there is nothing to work on.",
  );
}

/** The encryption of saved plans. A plan holds state, so without keys of its own it takes the state's. */
export function planCipher(stack: Stack): { seal(plain: Buffer): Buffer; open(stored: Buffer): Buffer } {
  const encryption = encryptionOf(stack);
  const cipher = encryption.plan() ?? encryption.state();
  return { seal: (plain) => cipher.seal(plain), open: (stored) => cipher.open(stored, "the saved plan").plain };
}

/** Reads other stacks' outputs with this stack's keys. `address` is the data source's. */
export function remoteStateReader(
  stack: Stack,
): (type: string, settings: Value, workspace: string, address?: string) => Promise<ReadonlyMap<string, StoredOutput>> {
  const { dir, env } = stack;
  return async (type, settings, workspace, address) =>
    readRemoteState(type, settings, workspace, { dir, env, cipher: encryptionOf(stack).remoteState(address) });
}
