import PriorityQueue from "fastpriorityqueue";
import type { Verdict } from "../../clouds/verdict.js";
import type { RetryBudget } from "./retry-budget.js";
import type { StepTask } from "./task.js";

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 30_000;
/** Progress elsewhere cuts a wait to this share, and no further, so that a busy run does not hammer the cloud. */
const AFTER_PROGRESS = 0.25;

/** What prompts another try. A verdict with no row ends the step. */
const PROMPTS: Partial<Record<Verdict, Readonly<{ time: boolean; progress: boolean }>>> = {
  blocked: { time: true, progress: true },
  transient: { time: true, progress: false },
  throttled: { time: true, progress: false },
  unreachable: { time: true, progress: false },
  unknown: { time: false, progress: true },
};

type Rest = {
  readonly task: StepTask;
  readonly since: number;
  readonly delayMs: number;
  /** Whether there is reason for another try: its verdict, or progress since the last began. */
  hopeful: boolean;
};

export function mayRetry(verdict: Verdict): boolean {
  return verdict in PROMPTS;
}

/** The failed steps that wait for another try. They hold no slot. */
export class Retries {
  private readonly resting = new Map<StepTask, Rest>();
  private readonly timers = new PriorityQueue<{ rest: Rest; due: number }>((a, b) => a.due < b.due);
  private awaitingProgress: Rest[] = [];
  private hopefuls = 0;
  /** Each step's back-off since the last progress. It bounds the tries even if slow refusals keep the run from idling. */
  private readonly waited = new Map<StepTask, number>();

  constructor(
    private readonly budget: RetryBudget,
    private readonly random: () => number,
  ) {}

  /** Whether any of them would be tried again with nothing more finishing. */
  get pending(): boolean {
    return this.hopefuls > 0;
  }

  get nextDue(): number {
    return this.timers.peek()?.due ?? Infinity;
  }

  add(task: StepTask, verdict: Verdict, progressedMeanwhile: boolean, now: number): void {
    const { time = false, progress = false } = PROMPTS[verdict] ?? {};
    const { retryForMs } = this.budget;
    const delayMs =
      Math.min(FIRST_DELAY_MS * 2 ** (task.tries.length - 1), LONGEST_DELAY_MS) * (0.5 + this.random() / 2);
    const rest: Rest = { task, since: now, delayMs, hopeful: false };
    task.status = "resting";
    this.resting.set(task, rest);
    if (progress && progressedMeanwhile) return this.hasten(rest);

    const waitedMs = (this.waited.get(task) ?? 0) + delayMs;
    this.waited.set(task, waitedMs);
    if (time && !this.budget.hasRunOut(now)) this.hope(rest);
    const timed = rest.hopeful && waitedMs < retryForMs;
    if (timed) this.timers.add({ rest, due: now + delayMs });
    if (progress || !timed) this.awaitingProgress.push(rest);
  }

  progressed(): void {
    if (this.waited.size > 0) this.waited.clear();
    if (this.awaitingProgress.length === 0) return;
    for (const rest of this.awaitingProgress) if (this.resting.get(rest.task) === rest) this.hasten(rest);
    this.awaitingProgress = [];
  }

  /** Those whose time has come. When budget has run out, that is a last try for all that have reason for one. */
  wake(now: number): StepTask[] {
    const due: Rest[] = [];
    for (let timer = this.timers.peek(); timer && timer.due <= now; timer = this.timers.peek()) {
      this.timers.poll();
      due.push(timer.rest);
    }
    if (this.pending && this.budget.hasRunOut(now)) for (const rest of this.resting.values()) due.push(rest);
    return due.filter((rest) => this.end(rest)).map(({ task }) => task);
  }

  private hasten(rest: Rest): void {
    this.hope(rest);
    this.timers.add({ rest, due: rest.since + rest.delayMs * AFTER_PROGRESS });
  }

  private hope(rest: Rest): void {
    if (!rest.hopeful) this.hopefuls++;
    rest.hopeful = true;
  }

  private end(rest: Rest): boolean {
    if (!rest.hopeful || this.resting.get(rest.task) !== rest) return false;
    this.resting.delete(rest.task);
    this.hopefuls--;
    return true;
  }
}
