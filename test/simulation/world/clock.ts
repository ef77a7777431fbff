import type { Clock } from "../../../src/base/clock.js";

const LONGEST_RUN_MS = 1e8;
/** Each takes a real millisecond. With no timer left, the engine may still be loading a module. */
const MOST_IDLE_TURNS = 60_000;

const readsFiles = () => process.getActiveResourcesInfo().some((kind) => /^(FSReq|CloseReq)/.test(kind));

/** Time that passes only when everything waits for it. */
export class VirtualClock implements Clock {
  /** The last is due first. */
  private timers: { due: number; callback: () => void }[] = [];

  /** `onJump` is told each new time. */
  constructor(
    private time = 0,
    private readonly onJump: (time: number) => void = () => {},
  ) {}

  now = () => this.time;

  after(delayMs: number, callback: () => void) {
    const timer = { due: this.time + delayMs, callback };
    this.timers.splice(this.timers.findLastIndex(({ due }) => due > timer.due) + 1, 0, timer);
    return () => void (this.timers = this.timers.filter((other) => other !== timer));
  }

  /** Jumps from timer to timer until the work ends. */
  async drive<T>(work: Promise<T>): Promise<T> {
    const start = this.time;
    let ended = false;
    void work.catch(() => undefined).then(() => (ended = true));
    for (let idleTurns = 0; ;) {
      await new Promise(setImmediate);
      if (ended) return work;
      if (this.timers.length === 0 || readsFiles()) {
        if (++idleTurns > MOST_IDLE_TURNS) throw new Error("the run waits for nothing");
        if (idleTurns > 20) await new Promise((resolve) => setTimeout(resolve, 1));
        continue;
      }
      const { due, callback } = this.timers.pop()!;
      if (due - start > LONGEST_RUN_MS) throw new Error("the run will never end");
      this.onJump((this.time = due));
      callback();
      idleTurns = 0;
    }
  }
}
