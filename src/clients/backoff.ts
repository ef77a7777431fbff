import { setTimeout as sleep } from "node:timers/promises";
import type { RunContext } from "../evaluate/context.js";

/** Calls that change nothing are retried for this long at most, since a person is waiting to see the plan. */
const LONGEST_READ_RETRY_MS = 30_000;

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** Back-off with jitter for one call that changes nothing. */
export class Backoff {
  #deadline: number | undefined;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(private readonly context: RunContext) {}

  /** Waits before the next try. False when the time is up. `why` is told to the user once. */
  async wait(subject: string, why: string): Promise<boolean> {
    const { retryForMs, signal, emit, secrets } = this.context;
    if (this.#deadline === undefined) {
      this.#deadline = performance.now() + Math.min(retryForMs, LONGEST_READ_RETRY_MS);
      if (retryForMs > 0)
        emit({ type: "notice", message: `${subject}: ${secrets.text(why).split("\n")[0]} (trying again)` });
    }
    const left = this.#deadline - performance.now();
    if (left <= 0 || signal.aborted) return false;
    const pause = Math.min(left, this.#pauseMs * (1 + Math.random() / 2));
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    return sleep(pause, true, { signal }).catch(() => false);
  }
}
