// Holds the locks of all of a workspace's stacks at once, so that nobody starts to use it half-way through its teardown.
import type { Backend, ForeignLock, StateStore } from "../../backends/backend.js";
import { HeldLock } from "../../backends/session/held-lock.js";
import { fail, present, type Diagnostic, type Diagnostics } from "../../base/diagnostic.js";
import { errorsOf, settleAll } from "../../base/errors.js";
import { readState } from "../../run/open-state.js";
import type { Request } from "../../run/request.js";
import { openBackend, withBackend } from "../../run/stack-backend.js";
import { inWorkspace } from "../../run/stack.js";
import { countObjects } from "../survey.js";
import { isOld, type AgeLimit, type ListedStack, type Preview } from "./previews.js";

type Held = Readonly<{ home: ListedStack; backend: Backend; store: StateStore; lock?: HeldLock }>;

/** The store as a run sees it whose lock is held for it, before it starts and after it ends. */
function lent(store: StateStore, lock: HeldLock): StateStore {
  return {
    location: store.location,
    get warnings() {
      return store.warnings;
    },
    read: () => store.read(),
    write: (content, stamp) => store.write(content, stamp),
    backUp: store.backUp?.bind(store),
    isUntouched: store.isUntouched?.bind(store),
    holdsLock: () => store.holdsLock(),
    lock: async () => {
      await lock.keep(0);
      return { kind: "locked" };
    },
    unlock: () => Promise.resolve(),
    forceUnlock: (id) => store.forceUnlock(id),
  };
}

export class LockedPreview {
  readonly #backends: Backend[] = [];
  readonly #held = new Map<string, Held>();

  constructor(
    private readonly preview: Preview,
    private readonly request: Request & AgeLimit,
  ) {}

  /** Gives the lock that is in the way, if there is one. The caller must `release` in any case. */
  async lock(): Promise<ForeignLock | undefined> {
    const { lock, lockTimeoutMs: timeoutMs, signal, host } = this.request;
    for (const home of this.preview.homes) {
      const backend = await openBackend(home.stack, home.choice);
      this.#backends.push(backend);
      const store = await backend.store(this.preview.outcome.workspace);
      const options = { operation: "destroy", backend: home.choice.type, clock: host.clock, timeoutMs, signal };
      try {
        this.#held.set(home.name, {
          home,
          backend,
          store,
          lock: lock === false ? undefined : await HeldLock.take(store, options),
        });
      } catch (error) {
        if (errorsOf(error)[0]?.code !== "state-locked") throw error;
        return (await store.currentLock?.()) ?? { kind: "held" };
      }
    }
    return undefined;
  }

  /** Whether it is still as old as it must be, and has not appeared in another of the `stacks`. */
  async isStillOld(stacks: readonly ListedStack[]): Promise<boolean> {
    const { workspace } = this.preview.outcome;
    for (const { stack, choice } of stacks.filter(({ name, isSingle }) => !isSingle && !this.#held.has(name))) {
      if ((await withBackend(stack, choice, (backend) => backend.workspaces())).includes(workspace)) return false;
    }
    if (this.request.olderThanMs === 0) return true;
    for (const [name, { store }] of this.#held) {
      const writtenAt = await store.writtenAt?.();
      const hadState = this.preview.surveys.some(({ self }) => self.name === name);
      if (writtenAt ? !isOld(writtenAt, this.request) : hadState) return false;
    }
    return true;
  }

  /** What lets a run in this stack work under the lock that is held. */
  termsFor(name: string): Pick<Request, "lock" | "store"> {
    const { store, lock } = present(this.#held.get(name), "a stack's lock");
    return { lock: lock !== undefined, store: lock ? lent(store, lock) : store };
  }

  /** Deletes the workspace from every stack, once all its states are seen to be empty. */
  async remove(diagnostics: Diagnostics): Promise<void> {
    const { workspace } = this.preview.outcome;
    for (const { home, store } of this.#held.values()) {
      const state = await readState(inWorkspace(home.stack, workspace), "needed");
      if (state && countObjects(state) > 0)
        fail("workspace-not-empty", "Workspace is not empty", `${store.location} still holds objects, so it was kept.`);
    }
    for (const [name, { backend, lock }] of this.#held) {
      await lock?.keep(0);
      if (backend.deletesOnlyUnlocked) diagnostics.addAll(await this.#unlock(name));
      await backend.deleteWorkspace(workspace);
    }
  }

  async release(diagnostics: Diagnostics): Promise<void> {
    for (const name of this.#held.keys()) diagnostics.addAll(await this.#unlock(name));
    await settleAll(this.#backends.map((backend) => backend.close()));
  }

  async #unlock(name: string): Promise<Diagnostic[]> {
    const lock = this.#held.get(name)?.lock;
    this.#held.delete(name);
    return (await lock?.release()) ?? [];
  }
}
