import { systemClock, Timer, type Clock } from "../../base/clock.js";
import type { Failure } from "../../clients/replies.js";
import type { Step, StepGraph } from "../../order/graph.js";
import type { Freer } from "../../plan/freers.js";
import type { SchedulerEvent } from "../events.js";
import type { Outcome, StepResult, StepRunner } from "../runner.js";
import { mayRetry, Retries } from "./retries.js";
import { RetryBudget } from "./retry-budget.js";
import { Slots, type Lane, type Slot } from "./slots.js";
import { TaskGraph, type Upcoming } from "./task-graph.js";
import { isRetryable, type StepTask } from "./task.js";

export type SchedulerOptions = Readonly<{
  /** A hard cap on calls in flight. Without it, each lane's limit adapts. */
  parallelism?: number;
  retryForMs: number;
  signal?: AbortSignal;
  /** On abort the time for retries is up. What can run still does. */
  giveUp?: AbortSignal;
  emit: (event: SchedulerEvent) => void;
  /** The object in state that an id names. */
  keyOfId: (id: string) => string | undefined;
  /** The objects whose steps may free a refused delete. */
  freersOf?: (step: Step, failure: Failure) => readonly Freer[];
  /** Is given, before the first step, a way to ask which steps come next. */
  onStart?: (upcoming: Upcoming) => void;
  clock?: Clock;
  random?: () => number;
}>;

/** `graph` has the edges that the run learnt. */
export type ScheduledRun = Readonly<{ results: StepResult[]; graph: StepGraph }>;

/** How long refused calls may keep the last slots from steps that are ready, before they are stopped to make room. */
const CROWDING_MS = 5000;

type Call = {
  readonly slot: Slot;
  readonly start: number;
  /** What was left of `-retry-for` then. */
  readonly budgetMs: number;
  /** How many steps had finished when the cloud was last asked. */
  progressSeen: number;
  /** What the provider is retrying inside the call, and since when. */
  refusal?: Readonly<{ failure: Failure; since: number }>;
  /** It was stopped while it was being refused, with this. */
  cutOff?: Failure;
  /** The last refusal that was reported, so that repeats are not. */
  shown?: Failure;
};

/** Runs every step that can run. It returns, or throws, only when no call is in flight. */
export function runSteps(graph: StepGraph, runner: StepRunner, options: SchedulerOptions): Promise<ScheduledRun> {
  return new Scheduler(graph, runner, options).finish();
}

class Scheduler {
  private readonly clock: Clock;
  private readonly began: number;
  private readonly tasks: TaskGraph;
  private readonly slots: Slots;
  private readonly budget: RetryBudget;
  private readonly retries: Retries;
  private readonly timer: Timer;
  private readonly calls = new Set<Call>();
  private readonly refused = new Set<Call>();
  /** The refused deletes that another step may free, until it has been let go first. */
  private readonly freeable = new Map<StepTask, readonly Freer[]>();
  /** Calls to `runner.stop` that have not returned. */
  private stops = 0;
  private halted = false;
  private thrown: { error: unknown } | undefined;
  private ended: (() => void) | undefined;

  constructor(
    graph: StepGraph,
    private readonly runner: StepRunner,
    private readonly options: SchedulerOptions,
  ) {
    this.clock = options.clock ?? systemClock;
    this.began = this.clock.now();
    this.tasks = new TaskGraph(graph, (task) => this.enqueue(task));
    this.slots = new Slots(options.parallelism);
    this.budget = new RetryBudget(options.retryForMs, this.began);
    this.retries = new Retries(this.budget, options.random ?? Math.random);
    this.timer = new Timer(this.clock, () => this.react(() => undefined));
  }

  async finish(): Promise<ScheduledRun> {
    const { signal, emit } = this.options;
    // A listener may abort in the middle of a reaction, which must end before the next begins.
    const abort = (): void => {
      this.halted = true;
      queueMicrotask(() => this.react(() => this.halt()));
    };
    emit({ type: "run-start", steps: this.tasks.steps.map(({ node }) => node), estimateMs: this.tasks.estimateMs });
    this.options.onStart?.((count, isWanted) => (this.halted ? [] : this.tasks.upcoming(count, isWanted)));
    signal?.addEventListener("abort", abort);
    this.options.giveUp?.addEventListener("abort", () => this.react(() => this.budget.giveUp()));
    await new Promise<void>((resolve) => {
      this.ended = resolve;
      this.react(() => (signal?.aborted ? this.halt() : this.tasks.start()));
    });
    signal?.removeEventListener("abort", abort);
    this.timer.clear();
    if (this.thrown) throw this.thrown.error;
    const results = this.tasks.results();
    for (const [index, task] of this.tasks.steps.entries()) {
      if (results[index]?.status === "failed" && task.status !== "failed") this.giveUp(task);
    }
    return { results, graph: this.tasks.graph };
  }

  /** Every change of state comes through here, so that a bug starts nothing new but lets the calls in flight be recorded. */
  private react(change: () => void): void {
    if (!this.ended) return;
    try {
      change();
      if (!this.halted) this.advance();
    } catch (error) {
      this.crash(error);
    }
    if (this.calls.size > 0 || this.stops > 0) return;
    if (!this.halted && (this.slots.queued > 0 || this.retries.pending)) return;
    this.ended();
    this.ended = undefined;
  }

  private crash(error: unknown): void {
    this.thrown ??= { error };
    this.halted = true;
  }

  private advance(): void {
    const now = this.clock.now();
    if (this.freeable.size > 0) this.letFreersGo();
    for (const task of this.retries.wake(now)) this.enqueue(task);
    while (!this.halted) {
      const slot = this.slots.take(now);
      if (!slot) break;
      this.start(slot, now);
    }
    const nextCut = this.refused.size > 0 ? this.cutOffRefusals(now) : Infinity;
    const deadline = this.budget.hasRunOut(now) ? Infinity : this.budget.deadline;
    this.timer.ringBy(Math.min(this.retries.nextDue, this.slots.askAgainAt, nextCut, deadline));
  }

  /** The order gives way only when nothing else can move, and a second refusal has shown that waiting does not help. */
  private letFreersGo(): void {
    if (this.slots.queued > 0) return;
    for (const { slot, refusal } of this.calls) if (slot.task.tries.length === 0 && !refusal) return;
    const isLastChance = this.calls.size === 0 && !this.retries.pending;
    if (!isLastChance && ![...this.freeable.keys()].some(({ tries }) => tries.length > 1)) return;
    const refusals = new Map(this.freeable);
    this.freeable.clear();
    this.tasks.free(refusals);
  }

  private enqueue(task: StepTask): void {
    this.slots.enqueue(task, this.runner.providerKey(task.node));
  }

  private start(slot: Slot, now: number): void {
    const { task } = slot;
    const call: Call = { slot, start: now, budgetMs: this.budget.left(now), progressSeen: this.budget.progress };
    task.status = "running";
    this.calls.add(call);
    this.budget.work(1, now);
    this.attempt(call).then(
      (outcome) => this.react(() => this.settle(call, outcome)),
      (error: unknown) =>
        this.react(() => {
          this.close(call);
          this.crash(error);
        }),
    );
  }

  private async attempt(call: Call): Promise<Outcome> {
    const { node: step, tries, remainingMs } = call.slot.task;
    const number = tries.length + 1;
    this.options.emit({ type: "step-start", step, attempt: number, remainingMs });
    // Reacting may stop the lane, which must not happen inside the runner's own code.
    const soon = (change: () => void): void => queueMicrotask(() => this.react(change));
    return this.runner.attempt(step, {
      number,
      refused: (failure) => soon(() => this.refuse(call, failure)),
      throttled: () => soon(() => call.slot.lane.limit.throttled(this.clock.now())),
      accepted: () => soon(() => this.accept(call)),
    });
  }

  private refuse(call: Call, failure: Failure): void {
    if (!this.calls.has(call)) return;
    const now = this.clock.now();
    const { slot, refusal } = call;
    const step = slot.task.node;
    const throttled = failure.verdict === "throttled";
    if (throttled) slot.lane.limit.throttled(now);
    // What cannot be tried again is never cut off, so its refusals are only shown.
    if (isRetryable(step)) {
      if (!refusal) this.budget.work(-1, now);
      call.refusal = { failure, since: refusal?.since ?? now };
      call.progressSeen = this.budget.progress;
      this.refused.add(call);
      this.slots.count(slot, throttled, now);
    }
    if (call.shown && call.shown.code === failure.code) return;
    call.shown = failure;
    this.options.emit({ type: "step-refused", step, failure });
  }

  private accept(call: Call): void {
    if (!this.refused.delete(call)) return;
    const now = this.clock.now();
    call.refusal = undefined;
    this.budget.work(1, now);
    this.slots.count(call.slot, true, now);
  }

  /** Stops the lanes that have only refused calls, once budget is out or their slots are wanted. Returns when to look again. */
  private cutOffRefusals(now: number): number {
    const outOfPatience = this.budget.idle && this.budget.hasRunOut(now);
    const lanes = new Map<Lane, { count: number; due: number }>();
    for (const { slot, refusal, cutOff } of this.refused) {
      // Stopping a throttled call would make room only for another.
      const inTheWay = (this.slots.crowded || slot.lane.crowded) && refusal?.failure.verdict !== "throttled";
      if (cutOff || !(outOfPatience || inTheWay)) continue;
      const { count = 0, due = 0 } = lanes.get(slot.lane) ?? {};
      lanes.set(slot.lane, { count: count + 1, due: Math.max(due, (refusal?.since ?? now) + CROWDING_MS) });
    }
    let next = Infinity;
    for (const [lane, { count, due }] of lanes) {
      if (count < lane.calls) continue;
      if (outOfPatience || due <= now) this.stop(lane);
      else next = Math.min(next, due);
    }
    return next;
  }

  private halt(): void {
    this.halted = true;
    for (const { slot } of this.calls) this.stop(slot.lane);
  }

  private stop(lane: Lane): void {
    if (lane.stopping) return;
    lane.stopping = true;
    for (const call of this.refused) if (call.slot.lane === lane) call.cutOff = call.refusal?.failure;
    const stopping = this.runner.stop(lane.providerKey);
    this.stops++;
    void stopping
      .catch((error: unknown) => this.crash(error))
      .then(() =>
        this.react(() => {
          this.stops--;
          lane.stopping = false;
        }),
      );
  }

  private close(call: Call): void {
    const now = this.clock.now();
    this.calls.delete(call);
    if (!this.refused.delete(call)) this.budget.work(-1, now);
    this.slots.release(call.slot, now);
  }

  private settle(call: Call, outcome: Outcome): void {
    this.close(call);
    const now = this.clock.now();
    const { task, lane } = call.slot;
    const failure = outcome.kind === "failed" ? (call.cutOff ?? outcome.failure) : undefined;
    task.tries = [...task.tries, { start: call.start - this.began, end: now - this.began, failure }];
    this.freeable.delete(task);
    if (failure?.timedOut) this.budget.timedOut(call.start, call.budgetMs, now);
    if (failure) return this.retryOrFail(call, failure, now);
    if (outcome.kind !== "done") return;

    const step = task.node;
    if (!call.refusal)
      lane.limit.succeeded(`${step.kind} ${step.change.address.type} ${task.weightMs}`, now - call.start);
    task.gone = outcome.gone ?? false;
    this.budget.progressed(now);
    this.retries.progressed();
    this.tasks.finish(task);
    this.options.emit({ type: "step-done", step, elapsedMs: elapsedMs(task), gone: task.gone, id: outcome.id });
  }

  private retryOrFail({ slot: { task, lane }, cutOff, progressSeen }: Call, failure: Failure, now: number): void {
    // The provider meant to go on trying what was cut off, whatever we make of the error.
    const verdict = cutOff && failure.verdict === "unknown" ? "blocked" : failure.verdict;
    if (verdict === "throttled") lane.limit.throttled(now);
    if (this.halted || !isRetryable(task.node) || !mayRetry(verdict)) return this.giveUp(task);

    const blockers = verdict === "blocked" ? failure.blockerIds.map((id) => this.options.keyOfId(id)) : [];
    if (this.tasks.learn(task, blockers, failure)) task.status = "blocked";
    else this.retries.add(task, verdict, this.budget.progress > progressSeen, now);
    const freers = task.status === "resting" ? this.options.freersOf?.(task.node, failure) : undefined;
    if (freers?.length) this.freeable.set(task, freers);
    this.options.emit({ type: "step-retry", step: task.node, failure, attempt: task.tries.length });
  }

  private giveUp(task: StepTask): void {
    const { node: step, failure } = task;
    task.status = "failed";
    if (failure) this.options.emit({ type: "step-failed", step, failure, elapsedMs: elapsedMs(task) });
  }
}

function elapsedMs({ tries }: StepTask): number {
  return (tries.at(-1)?.end ?? 0) - (tries[0]?.start ?? 0);
}
