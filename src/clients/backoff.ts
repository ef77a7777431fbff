import { sleep } from "../base/clock.js";
import type { CallContext } from "./context.js";

/** Calls that change nothing are retried for this long at most, since a person is waiting to see the plan. */
const LONGEST_READ_RETRY_MS = 30_000;

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** Back-off with jitter for one call that changes nothing. */
export class Backoff {
  #deadline: number | undefined;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(private readonly context: CallContext) {}

  /** Waits before the next try. False when the time is up. `why` is told to the user once. */
  async wait(subject: string, why: string): Promise<boolean> {
    const { policy, clock, random, signal, emit, secrets } = this.context;
    const { retryForMs } = policy;
    if (this.#deadline === undefined) {
      this.#deadline = clock.now() + Math.min(retryForMs, LONGEST_READ_RETRY_MS);
      if (retryForMs > 0)
        emit({ type: "notice", message: `${subject}: ${secrets.text(why).split("\n")[0]} (trying again)` });
    }
    const left = this.#deadline - clock.now();
    if (left <= 0 || signal.aborted) return false;
    const pause = Math.min(left, this.#pauseMs * (1 + random() / 2));
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    await sleep(clock, pause, signal);
    return !signal.aborted;
  }
}
