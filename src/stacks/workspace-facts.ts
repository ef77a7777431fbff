// What can be told of a stack's workspaces without locking or changing them.
import type { Backend, ForeignLock, StateStore } from "../backends/backend.js";
import type { Diagnostic } from "../base/diagnostic.js";
import { errorsOf, mapAtOnce } from "../base/errors.js";
import { readState } from "../run/open-state.js";
import { inWorkspace, type Stack } from "../run/stack.js";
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
  return mapAtOnce(names, READ_AT_ONCE, (name) => factsOf(backend, name));
}

export type WorkspaceDetails = WorkspaceFacts & Readonly<{ objects?: number }>;

/** The same with the number of managed objects, for which each state is read. */
export async function readDetails(
  stack: Stack,
  backend: Backend,
  names: readonly string[],
): Promise<WorkspaceDetails[]> {
  return mapAtOnce(await readFacts(backend, names), READ_AT_ONCE, async (facts) => {
    if (facts.errors.length > 0) return facts;
    try {
      const state = await readState(inWorkspace(stack, facts.name));
      return { ...facts, objects: state ? countObjects(state) : 0 };
    } catch (error) {
      return { ...facts, errors: errorsOf(error) };
    }
  });
}
