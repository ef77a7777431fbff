import type { Step } from "../../order/graph.js";
import { precedes } from "./slots.js";
import { isStepTask, type StepTask, type Task } from "./task.js";

/** How far ahead to look for each step that is asked for. What waits behind a long step is not about to start. */
const HORIZON_PER_STEP_MS = 500;

/** The wanted steps that are running, and the next `count` that are likely to start. */
export type Upcoming = (count: number, isWanted: (step: Step) => boolean) => Step[];

/** `tasks` are the unfinished ones, each after all that it waits for. */
export function upcomingSteps(tasks: readonly Task[], count: number, isWanted: (step: Step) => boolean): Step[] {
  const horizonMs = count * HORIZON_PER_STEP_MS;
  const startMs: number[] = [];
  const running: StepTask[] = [];
  const near: StepTask[] = [];
  for (const task of tasks) {
    const start = task.status === "failed" ? Infinity : (startMs[task.node.id] ?? 0);
    for (const { node } of task.successors) startMs[node.id] = Math.max(startMs[node.id] ?? 0, start + task.weightMs);
    if (start <= horizonMs && isStepTask(task) && isWanted(task.node))
      (task.status === "running" ? running : near).push(task);
  }
  const next = near.sort((a, b) => (precedes(a, b) ? -1 : 1)).slice(0, count);
  return [...running, ...next].map(({ node }) => node);
}
