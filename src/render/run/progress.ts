import type { RunEvent } from "../../apply/events.js";
import { isError } from "../../base/diagnostic.js";
import type { Failure } from "../../clients/replies.js";
import { isStep, type Step, type StepGraph } from "../../order/graph.js";
import { oneLine } from "../text.js";
import { removes } from "./survivors.js";

const REMINDER_MS = 10_000;
const REASON_LIMIT = 400;
const CODE_IN_VIEW = 50;

/** A step that has started and not ended. */
export type ActiveStep = {
  readonly step: Step;
  /** Its stack's directory, where there are many. */
  readonly stack: string | undefined;
  readonly since: number;
  /** When the longest path through this step should end. */
  pathEnds: number;
  remindedAt: number;
  /** Why it is being refused or waits to be tried again. */
  reason?: string;
  readonly reasonsSeen: Set<string>;
};

/** The provider's error on one line. The cloud's code goes first, so that a narrow terminal still shows it. */
export function describeFailure({ diagnostics, code, verdict }: Failure): string {
  const error = diagnostics.find(isError) ?? diagnostics[0];
  const text = oneLine([error?.summary, error?.detail].filter(Boolean).join(": "), REASON_LIMIT) || verdict;
  return code && !text.slice(0, CODE_IN_VIEW).includes(code) ? `${oneLine(code)}: ${text}` : text;
}

const activeKey = (step: Step, stack: string | undefined): string => `${step.id} ${stack ?? ""}`;

/** Where a run stands, over one stack or many, from its events. Times are the caller's, in milliseconds. */
export class Progress {
  readonly active = new Map<string, ActiveStep>();
  done = 0;
  failed = 0;
  startedAt: number | undefined;
  /** Whether the run only deletes. */
  tearsDown = true;
  private readonly stepCounts = new Map<string | undefined, number>();

  get total(): number {
    return [...this.stepCounts.values()].reduce((sum, count) => sum + count, 0);
  }

  /** Counts a stack's steps as waiting, which may be long before its turn. */
  expect(nodes: StepGraph["nodes"], stack?: string): void {
    const steps = nodes.filter(isStep);
    this.stepCounts.set(stack, steps.length);
    this.tearsDown &&= steps.every(removes);
  }

  /** Gives false for an event that says nothing new: another try, or a reason that the step has already given. */
  record(event: RunEvent, now: number, stack?: string): boolean {
    switch (event.type) {
      case "run-start":
        this.expect(event.steps, stack);
        this.startedAt ??= now;
        return true;
      case "step-start":
        return this.start(event.step, stack, now, now + event.remainingMs);
      case "step-refused":
      case "step-retry":
        return this.refuse(activeKey(event.step, stack), event.failure);
      case "step-done":
      case "step-failed":
        this.active.delete(activeKey(event.step, stack));
        if (event.type === "step-done") this.done++;
        else this.failed++;
        return true;
      default:
        return true;
    }
  }

  private start(step: Step, stack: string | undefined, now: number, pathEnds: number): boolean {
    const key = activeKey(step, stack);
    const known = this.active.get(key);
    if (known) Object.assign(known, { pathEnds, reason: undefined });
    else this.active.set(key, { step, stack, since: now, pathEnds, remindedAt: now, reasonsSeen: new Set() });
    return !known;
  }

  private refuse(key: string, failure: Failure): boolean {
    const active = this.active.get(key);
    if (!active) return true;
    active.reason = describeFailure(failure);
    // Request ids and times differ in each answer.
    const gist = failure.code ?? active.reason.replace(/[\w-]*\d[\w-]*/g, "");
    const before = active.reasonsSeen.size;
    return active.reasonsSeen.add([gist, ...failure.blockerIds].join()).size > before;
  }

  /** The steps that have gone unmentioned for a while. Asking counts as mentioning them. */
  takeOverdue(now: number): ActiveStep[] {
    const overdue = [...this.active.values()].filter(({ remindedAt }) => now - remindedAt >= REMINDER_MS);
    for (const active of overdue)
      active.remindedAt += REMINDER_MS * Math.floor((now - active.remindedAt) / REMINDER_MS);
    return overdue;
  }

  /** The longer of the longest path and the pace so far; undefined when neither says anything. */
  remainingMs(now: number): number | undefined {
    let byPath = 0;
    for (const { pathEnds } of this.active.values()) byPath = Math.max(byPath, pathEnds - now);
    const ended = this.done + this.failed;
    // Until more steps have ended than are running, the pace is only that of the quickest.
    const msPerStep = ended > this.active.size ? (now - (this.startedAt ?? now)) / ended : 0;
    const byPace = msPerStep * (this.total - ended);
    const remaining = Math.max(byPath, byPace);
    return remaining >= 1000 ? remaining : undefined;
  }
}
