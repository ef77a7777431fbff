// The scheduler alone, with a runner whose calls are scripted.
import type { SchedulerEvent } from "../../src/apply/events.js";
import type { Attempt, Outcome, StepRunner } from "../../src/apply/runner.js";
import { runSteps, type SchedulerOptions } from "../../src/apply/scheduling/scheduler.js";
import type { Failure } from "../../src/clients/replies.js";
import type { Verdict } from "../../src/clouds/verdict.js";
import type { Step } from "../../src/order/graph.js";
import { orderSteps } from "../../src/order/steps.js";
import { keyOfId } from "../../src/plan/objects.js";
import type { Plan } from "../../src/plan/plan.js";
import { VirtualClock } from "../simulation/world/clock.js";
import { seeded } from "../simulation/world/random.js";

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
  const clock = new VirtualClock();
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
