// Simulated time, and a runner whose calls are scripted.
import type { SchedulerEvent } from "../../src/apply/events.js";
import type { Attempt, Outcome, StepRunner } from "../../src/apply/runner.js";
import { runSteps, type Clock, type SchedulerOptions } from "../../src/apply/scheduling/scheduler.js";
import type { Failure } from "../../src/clients/replies.js";
import type { Verdict } from "../../src/clouds/verdict.js";
import type { Step } from "../../src/order/graph.js";
import { orderSteps } from "../../src/order/steps.js";
import { keyOfId } from "../../src/plan/holders.js";
import type { Plan } from "../../src/plan/plan.js";

/** Mulberry32. */
export function seeded(seed: number) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class SimulatedClock implements Clock {
  private time = 0;
  private timers: { due: number; callback: () => void }[] = [];

  now = () => this.time;

  after(delayMs: number, callback: () => void) {
    const timer = { due: this.time + delayMs, callback };
    this.timers.splice(this.timers.findLastIndex(({ due }) => due > timer.due) + 1, 0, timer);
    return () => void (timer.callback = () => undefined);
  }

  /** Jumps from timer to timer until the work ends. */
  async drive<T>(work: Promise<T>): Promise<T> {
    let ended = false;
    void work.catch(() => undefined).then(() => (ended = true));
    for (;;) {
      await new Promise(setImmediate);
      if (ended) return work;
      const timer = this.timers.pop();
      if (!timer || timer.due > 1e8) throw new Error("the run will never end");
      this.time = timer.due;
      timer.callback();
    }
  }
}

export const failure = (verdict: Verdict, ...blockerIds: string[]): Failure => ({
  verdict,
  code: verdict,
  blockerIds,
  diagnostics: [],
});
export const failed = (verdict: Verdict, ...blockerIds: string[]): Outcome => ({
  kind: "failed",
  failure: failure(verdict, ...blockerIds),
});
export const DONE: Outcome = { kind: "done" };

export type Call = Attempt & {
  step: Step;
  now(): number;
  /** How many calls are in flight, this one too. */
  inFlight(): number;
  /** False when the lane was stopped first. */
  sleep(ms: number): Promise<boolean>;
};

export async function simulate(
  plan: Plan,
  script: (call: Call) => Promise<Outcome>,
  options: Partial<SchedulerOptions> & { abortAt?: number } = {},
) {
  const clock = new SimulatedClock();
  const sleepers = new Set<{ lane: string; wake(finished: boolean): void }>();
  const events: SchedulerEvent[] = [];
  const stops: number[] = [];
  let [inFlight, peak] = [0, 0];
  const runner: StepRunner = {
    providerKey: ({ change }) => change.provider.source,
    async attempt(step, attempt) {
      peak = Math.max(peak, ++inFlight);
      const sleep = (ms: number) =>
        new Promise<boolean>((resolve) => {
          const sleeper = {
            lane: runner.providerKey(step),
            wake: (finished: boolean) => sleepers.delete(sleeper) && resolve(finished),
          };
          sleepers.add(sleeper);
          clock.after(ms, () => sleeper.wake(true));
        });
      try {
        return await script({ ...attempt, step, sleep, now: clock.now, inFlight: () => inFlight });
      } finally {
        inFlight--;
      }
    },
    async stop(lane) {
      stops.push(clock.now());
      for (const sleeper of sleepers) if (sleeper.lane === lane) sleeper.wake(false);
    },
  };
  const abort = new AbortController();
  if (options.abortAt) clock.after(options.abortAt, () => abort.abort());
  const defaults = { retryForMs: 300_000, signal: abort.signal, keyOfId: keyOfId(plan), clock, random: seeded(1) };
  const run = await clock.drive(
    runSteps(orderSteps(plan), runner, { ...defaults, emit: (event) => events.push(event), ...options }),
  );
  return { ...run, events, stops, peak, elapsedMs: clock.now() };
}
