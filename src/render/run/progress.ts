import type { RunEvent } from "../../apply/events.js";
import type { Failure } from "../../apply/runner.js";
import { isError } from "../../diagnostics/diagnostic.js";
import type { NodeId, Step } from "../../order/graph.js";
import { oneLine } from "../text.js";

const REMINDER_MS = 10_000;
const REASON_LIMIT = 400;
const CODE_IN_VIEW = 50;

/** A step that has started and not ended. */
export type ActiveStep = {
  readonly step: Step;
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

/** Where a run stands, from its events. Times are the caller's, in milliseconds. */
export class Progress {
  readonly active = new Map<NodeId, ActiveStep>();
  total = 0;
  done = 0;
  failed = 0;
  startedAt = 0;
  /** Whether the run only deletes. */
  tearsDown = false;

  /** Gives false for an event that says nothing new: another try, or a reason that the step has already given. */
  record(event: RunEvent, now: number): boolean {
    if (event.type === "run-start") {
      this.total = event.steps.length;
      this.startedAt = now;
      this.tearsDown = event.steps.every(({ kind }) => kind === "delete" || kind === "forget");
    } else if (event.type === "step-start") {
      const { step, remainingMs } = event;
      const known = this.active.get(step.id);
      const active = known ?? { step, since: now, pathEnds: now, remindedAt: now, reasonsSeen: new Set<string>() };
      this.active.set(step.id, Object.assign(active, { pathEnds: now + remainingMs, reason: undefined }));
      return !known;
    } else if (event.type === "step-refused" || event.type === "step-retry") {
      const active = this.active.get(event.step.id);
      if (!active) return true;
      active.reason = describeFailure(event.failure);
      // Request ids and times differ in each answer.
      const gist = event.failure.code ?? active.reason.replace(/[\w-]*\d[\w-]*/g, "");
      const before = active.reasonsSeen.size;
      return active.reasonsSeen.add([gist, ...event.failure.blockerIds].join()).size > before;
    } else if (event.type === "step-done" || event.type === "step-failed") {
      this.active.delete(event.step.id);
      if (event.type === "step-done") this.done++;
      else this.failed++;
    }
    return true;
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
    const waiting = this.total - ended - this.active.size;
    const byPace = ended > this.active.size ? ((now - this.startedAt) / ended) * waiting : 0;
    const remaining = Math.max(byPath, byPace);
    return remaining >= 1000 ? remaining : undefined;
  }
}
