import type { Failure } from "../../clients/replies.js";
import { expectedMs, hintedMs } from "../../clouds/rules/knowledge.js";
import { isStep, type Barrier, type Step } from "../../order/graph.js";
import type { Try } from "../runner.js";

/** What a step is taken to cost when nothing is known of its type, so that longer chains still go first. */
const UNKNOWN_MS = 100;

const NO_TRIES: readonly Try[] = [];

/** One node of the graph during a run. */
export class Task<Node extends Step | Barrier = Step | Barrier> {
  successors: Task[] = [];
  /** How many of its predecessors are not done. */
  waitingOn = 0;
  readonly weightMs: number;
  /** The longest path from its start to the end of the run. */
  remainingMs = 0;
  /** `blocked` by predecessors, `queued` for a slot, or `resting` before a retry. */
  status: "blocked" | "queued" | "running" | "resting" | "done" | "failed" = "blocked";
  tries = NO_TRIES;
  gone = false;

  constructor(readonly node: Node) {
    this.weightMs = isStep(node) ? weigh(node) : 0;
  }

  get failure(): Failure | undefined {
    return this.tries.at(-1)?.failure;
  }
}

export type StepTask = Task<Step>;

export function isStepTask(task: Task): task is StepTask {
  return isStep(task.node);
}

export function isRetryable({ kind }: Step): boolean {
  return kind === "delete" || kind === "read";
}

function weigh({ kind, change }: Step): number {
  if (kind === "forget") return 0;
  const { source } = change.provider;
  const { type } = change.address;
  const value = kind === "delete" ? change.before : change.after;
  return hintedMs(source, type, kind, value) ?? expectedMs(source, type, kind) ?? UNKNOWN_MS;
}
