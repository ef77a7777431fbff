import type { RootCause, RunReport } from "../../apply/report.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import type { Blocker } from "../../inventory/blockers.js";
import type { Step } from "../../order/graph.js";

/** A step that was not done, once, with the first cause that explains it. */
export type Unfinished = Readonly<{ step: Step; status: "failed" | "held" | "stopped"; cause?: RootCause }>;

export function unfinishedSteps({ causes, results }: RunReport): Unfinished[] {
  const found = new Map<number, Unfinished>();
  const note = (entry: Unfinished): void => {
    if (!found.has(entry.step.id)) found.set(entry.step.id, entry);
  };
  for (const cause of causes) note({ step: cause.step, status: "failed", cause });
  for (const cause of causes) for (const step of cause.heldBack) note({ step, status: "held", cause });
  for (const { step, status } of results) if (status !== "done") note({ step, status });
  return [...found.values()];
}

/** The deletes that took an object out of state and left it alive, each with the reason. */
export function leftAliveSteps({ results }: RunReport): Readonly<{ step: Step; because: string }>[] {
  return results.flatMap((result) => {
    const { step } = result;
    const isDone = result.status === "done" && !result.gone && step.kind === "delete";
    return isDone && step.change.leftAlive ? { step, because: step.change.leftAlive } : [];
  });
}

/** Whether the step would have taken an object out of state. */
export function removes({ kind }: Step): boolean {
  return kind === "delete" || kind === "forget";
}

/** A cause's diagnostics, each naming the object. */
export function causeDiagnostics({ step: { change }, failure }: RootCause): Diagnostic[] {
  return failure.diagnostics.map((diagnostic) => ({ ...diagnostic, address: diagnostic.address ?? change.key }));
}

export const nameBlocker = ({ id, description }: Blocker): string => (description ? `${id} (${description})` : id);

export function describeBlocker(blocker: Blocker): string {
  const [named, { key }] = [nameBlocker(blocker), blocker];
  return key
    ? `${named}, which is in state as ${key}`
    : `${named}, which is not in state, so rewild will never delete it unasked`;
}

export function adviceFor({ advice, failure }: RootCause): string[] {
  return [...new Set([failure.hint, advice])].filter((text): text is string => Boolean(text));
}
