import type { Backend, LocalPaths } from "../backends/backend.js";
import { writeBackendRecord } from "../backends/record.js";
import { readRemoteState } from "../backends/remote-state.js";
import { JournalledSession } from "../backends/session/journalled-session.js";
import type { SessionOptions } from "../backends/session/opening.js";
import { fail, isError, refuseOption, type Diagnostic } from "../base/diagnostic.js";
import { throwErrors } from "../base/errors.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import type { RemoteStateReader } from "../providers/built-in/remote-state.js";
import type { State } from "../state/state.js";
import { chooseBackend, DEFAULT_BACKEND, encryptionOf, openBackend } from "./stack-backend.js";
import type { Stack } from "./stack.js";

/** What a command needs of a stack. */
export type Access = Readonly<{
  /**
   * - `whole`: a sound configuration, with all its modules and providers installed.
   * - `needed`: as for a destroy, which installs what is missing and goes past what is broken.
   * - `backend`: only where state is. There, `-state` names a file whatever the backend is.
   */
  config: "whole" | "needed" | "backend";
  /** `read` takes no lock, and only `write` may change state. */
  state: "read" | "lock" | "write";
  /** What the lock's record says, such as `apply`. */
  operation: string;
}>;

/** A command that only edits state has nothing at stake, so it soon gives up on a backend that refuses. */
const COMMAND_RETRY_MS = 5000;

/** A session on any workspace of a backend that is already open. */
export async function openWorkspace(
  stack: Stack,
  backend: Backend,
  given: Pick<SessionOptions, "operation" | "backend" | "workspace"> & Partial<SessionOptions>,
): Promise<JournalledSession> {
  const { lock, lockTimeoutMs, signal, onEvent, diagnostics, host } = stack.request;
  return JournalledSession.open({
    cipher: encryptionOf(stack).state(),
    store: stack.request.store ?? (await backend.store(given.workspace)),
    dir: stack.dir,
    dataDir: stack.dataDir,
    clock: host.clock,
    disk: host.disk,
    ...{ lock, lockTimeoutMs, signal },
    isStateOnly: ({ provider }) => livesOnlyInState(provider.source),
    retryForMs: COMMAND_RETRY_MS,
    notify: (message) => onEvent({ type: "notice", message }),
    warn: (diagnostic) => diagnostics.add(diagnostic),
    ...given,
  });
}

/** Finds the backend, locks the state, and recovers what an interrupted run did. The caller must close the session. */
export async function openSession(
  stack: Stack,
  { config, state, operation }: Access,
  { backupSuffix, ...given }: Partial<SessionOptions> & Pick<LocalPaths, "backupSuffix"> = {},
): Promise<JournalledSession> {
  const { statePath, stateOutPath, backupPath, lock } = stack.request;
  const choice = config === "backend" && statePath !== undefined ? DEFAULT_BACKEND : await chooseBackend(stack, config);
  if (choice.type !== "local" && (statePath ?? stateOutPath) !== undefined) {
    const detail = `-state and -state-out are for local state, and this stack uses the ${choice.type} backend.`;
    refuseOption(detail);
  }
  const backend = await openBackend(stack, choice, { statePath, stateOutPath, backupPath, backupSuffix });
  let session: JournalledSession | undefined;
  try {
    session = await openWorkspace(stack, backend, {
      ...given,
      operation,
      backend: choice.type,
      workspace: stack.workspace,
      lock: state !== "read" && lock,
      readOnly: state !== "write",
      alwaysWrite: stateOutPath !== undefined && stateOutPath !== statePath,
      release: () => backend.close(),
    });
    if (choice.toRecord && state !== "read") await writeBackendRecord(stack.dataDir, choice.toRecord);
    return session;
  } catch (error) {
    await (session ?? backend).close();
    throw error;
  }
}

/** The state as it stands, with what an interrupted run journalled, and without the lock. */
export async function readState(stack: Stack, config: Access["config"] = "backend"): Promise<State | undefined> {
  const session = await openSession(stack, { config, state: "read", operation: "read" });
  return closing(stack, session, () => (session.exists ? session.state : undefined));
}

/** Closes the session after the work, and throws if the state could not be saved. */
export async function closing<T>(
  { request }: Stack,
  session: JournalledSession,
  work: (session: JournalledSession) => T | Promise<T>,
): Promise<T> {
  let result: T;
  let problems: readonly Diagnostic[];
  try {
    result = await work(session);
  } finally {
    problems = await session.close();
    request.diagnostics.addAll(problems);
  }
  throwErrors(problems.filter(isError));
  return result;
}

type EditRules = Pick<SessionOptions, "operation" | "quietOnCreates" | "replacesDamaged"> &
  Readonly<{ dryRun?: boolean; datedBackup?: boolean }>;

/** Runs a command that edits state. With `datedBackup`, each run leaves a local backup of its own. */
export async function editState<T>(
  stack: Stack,
  { operation, dryRun, datedBackup, ...rules }: EditRules,
  work: (session: JournalledSession) => T | Promise<T>,
): Promise<T> {
  // In milliseconds, or the second of two quick commands would write over the first one's backup.
  const backupSuffix = datedBackup ? `.${Date.now()}.backup` : undefined;
  const access = { config: "backend", state: dryRun ? "lock" : "write", operation } as const;
  return closing(stack, await openSession(stack, access, { ...rules, backupSuffix }), work);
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
export function planCipher(stack: Stack): {
  seal(plain: Buffer): Promise<Buffer>;
  open(stored: Buffer): Promise<Buffer>;
} {
  const encryption = encryptionOf(stack);
  const cipher = encryption.plan() ?? encryption.state();
  return {
    seal: (plain) => cipher.prepare().then(() => cipher.seal(plain)),
    open: async (stored) => (await cipher.open(stored, "the saved plan")).plain,
  };
}

/** Reads other stacks' outputs with this stack's keys. `address` is the data source's. */
export function remoteStateReader(stack: Stack): RemoteStateReader {
  const { dir, env, request } = stack;
  const load = request.host.loadBackend;
  return async (type, settings, workspace, address) =>
    readRemoteState(type, settings, workspace, { dir, env, load, cipher: encryptionOf(stack).remoteState(address) });
}
