// What can be told of a stack's workspaces without locking or changing them.
import type { Backend, ForeignLock, StateStore } from "../backends/backend.js";
import { Diagnostics, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, settleAll } from "../base/errors.js";
import { readState } from "../run/open-state.js";
import type { Request } from "../run/request.js";
import type { Stack } from "../run/stack.js";
import { Semaphore } from "./semaphore.js";
import { countObjects } from "./survey.js";

export type WorkspaceFacts = Readonly<{
  name: string;
  /** When its state was last written. Missing where it has none, or the backend keeps no time. */
  writtenAt?: Date;
  lock?: ForeignLock;
  /** Why the rest is missing, if it could not be read. */
  errors: readonly Diagnostic[];
}>;

const READ_AT_ONCE = 16;

/** The same stack in another workspace, with diagnostics of its own. */
export function inWorkspace(stack: Stack, workspace: string, request: Partial<Request> = {}): Stack {
  return {
    ...stack,
    workspace,
    // The keys of a configuration are worked out once, and may depend on the workspace.
    config: { ...stack.config },
    request: { ...stack.request, workspace, diagnostics: new Diagnostics(), ...request },
  };
}

async function factsOf(backend: Backend, name: string): Promise<WorkspaceFacts> {
  let store: StateStore | undefined;
  try {
    store = await backend.store(name);
    return { name, writtenAt: await store.writtenAt?.(), lock: await store.currentLock?.(), errors: [] };
  } catch (error) {
    return { name, errors: errorsOf(error) };
  } finally {
    await store?.close?.();
  }
}

export function readFacts(backend: Backend, names: readonly string[]): Promise<WorkspaceFacts[]> {
  const semaphore = new Semaphore(READ_AT_ONCE);
  return settleAll(names.map((name) => semaphore.take(() => factsOf(backend, name))));
}

export type WorkspaceDetails = WorkspaceFacts & Readonly<{ objects?: number }>;

/** The same with the number of managed objects, for which each state is read. */
export async function readDetails(
  stack: Stack,
  backend: Backend,
  names: readonly string[],
): Promise<WorkspaceDetails[]> {
  const semaphore = new Semaphore(READ_AT_ONCE);
  const withCount = async (facts: WorkspaceFacts): Promise<WorkspaceDetails> => {
    if (facts.errors.length > 0) return facts;
    try {
      const state = await readState(inWorkspace(stack, facts.name));
      return { ...facts, objects: state ? countObjects(state) : 0 };
    } catch (error) {
      return { ...facts, errors: errorsOf(error) };
    }
  };
  return settleAll((await readFacts(backend, names)).map((facts) => semaphore.take(() => withCount(facts))));
}
