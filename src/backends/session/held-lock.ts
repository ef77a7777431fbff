import { DiagnosticError, problem, warning, type Diagnostic } from "../../base/diagnostic.js";
import type { LockInfo, StateStore } from "../backend.js";
import { acquireLock, newLockInfo, releaseLock, type LockOptions } from "../lock.js";

/** Another run has the lock or has written, so no write may follow, however long we wait. */
export class StateTakenError extends DiagnosticError {}

/** The state lock for the length of one run. */
export class HeldLock {
  /** Set once the lock had to be taken again. */
  warning: Diagnostic | undefined;
  private isLost = false;

  static async take(store: StateStore, options: LockOptions): Promise<HeldLock> {
    const info = newLockInfo(options.operation);
    return new HeldLock(store, options, info, await acquireLock(store, info, options));
  }

  private constructor(
    private readonly store: StateStore,
    private readonly options: LockOptions,
    private readonly info: LockInfo,
    private id: string,
  ) {}

  /** Takes the lock again if it was released. A holder that only reads is waited for, up to `waitMs`. */
  async keep(waitMs: number): Promise<void> {
    const { store, options } = this;
    if (!this.isLost && (await store.holdsLock())) return;
    this.isLost = true;
    try {
      this.id = await acquireLock(store, this.info, { ...options, timeoutMs: waitMs });
    } catch (error) {
      if (!(error instanceof DiagnosticError) || error.diagnostics[0]?.code !== "state-locked") throw error;
      const detail = `The lock on ${store.location} was taken by someone else during this run.`;
      throw new StateTakenError([problem("state-lock-lost", "The state lock was lost", detail)]);
    }
    this.isLost = false;
    const detail = `The lock on ${store.location} was released during this run, or its connection dropped.`;
    this.warning = warning("state-lock-lost", "The state lock was lost and taken again", detail);
  }

  /** Gives what went wrong, if anything. */
  async release(): Promise<Diagnostic[]> {
    return this.isLost ? [] : releaseLock(this.store, this.id);
  }
}
