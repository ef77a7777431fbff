/** Time, handed to the scheduler so that a test can run hours of waiting in moments. */
export interface Clock {
  /** Milliseconds from any fixed start. */
  now(): number;
  /** Returns a way to cancel. */
  after(delayMs: number, callback: () => void): () => void;
}

/** Node runs a timer with a longer delay at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  // `performance` would load nine of Node's modules at start-up.
  now: () => Number(process.hrtime.bigint()) / 1e6,
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.ceil(delayMs), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Ends early when the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = (): void => {
      cancel();
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const cancel = clock.after(delayMs, end);
    signal?.addEventListener("abort", end);
  });
}

/** One timer for whatever is due first. It may ring early, so its callback must look at the time. */
export class Timer {
  private due = Infinity;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: () => void,
  ) {}

  ringBy(due: number): void {
    if (due >= this.due) return;
    this.clear();
    this.due = due;
    this.cancel = this.clock.after(Math.max(1, due - this.clock.now()), () => {
      this.clear();
      this.ring();
    });
  }

  clear(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.due = Infinity;
  }
}
