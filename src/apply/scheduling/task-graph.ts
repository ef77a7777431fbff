import { present } from "../../base/diagnostic.js";
import { reachable } from "../../base/graphs.js";
import { getOrCreate } from "../../base/maps.js";
import type { Failure } from "../../clients/replies.js";
import type { Edge, NodeId, Step, StepGraph } from "../../order/graph.js";
import { withFreersFirst, withLearntEdge, type Freed } from "../../order/reordering.js";
import type { Freer } from "../../plan/freers.js";
import type { StepResult } from "../runner.js";
import { precedes } from "./slots.js";
import { isStepTask, Task, type StepTask } from "./task.js";

/** How far ahead to look for each step that is asked for. What waits behind a long step is not about to start. */
const HORIZON_PER_STEP_MS = 500;

/** The wanted steps that are running, and the next `count` that are likely to start. */
export type Upcoming = (count: number, isWanted: (step: Step) => boolean) => Step[];

/** Which steps may start, as others finish and as refusals teach new edges. */
export class TaskGraph {
  readonly steps: readonly StepTask[];
  readonly estimateMs: number;
  private readonly tasks: Task[] = [];
  private learnt: Edge[] = [];
  private freers: Map<string, StepTask> | undefined;
  /** The blockers that each step's refusals have named, against the graph's order. */
  private readonly disputes = new Map<Task, Set<Task>>();

  constructor(
    private base: StepGraph,
    private readonly onReady: (task: StepTask) => void,
  ) {
    this.link();
    this.steps = this.tasks.filter(isStepTask);
    let estimateMs = 0;
    for (const task of this.inOrder().reverse()) {
      for (const next of task.successors) task.remainingMs = Math.max(task.remainingMs, next.remainingMs);
      task.remainingMs += task.weightMs;
      estimateMs = Math.max(estimateMs, task.remainingMs);
    }
    this.estimateMs = estimateMs;
  }

  get graph(): StepGraph {
    return this.learnt.length === 0 ? this.base : { ...this.base, edges: this.base.edges.concat(this.learnt) };
  }

  /** Hands over every step that waits for nothing. */
  start(): void {
    this.release(this.tasks.filter((task) => task.status === "blocked" && task.waitingOn === 0));
  }

  finish(task: StepTask): void {
    task.status = "done";
    this.release(task.successors.filter((next) => --next.waitingOn === 0));
  }

  /**
   * Makes a refused step wait for the unfinished steps of the objects that the cloud named; says whether it now does.
   * A key is undefined for a blocker that is not in state.
   */
  learn(task: StepTask, keys: readonly (string | undefined)[], { code = "an error" }: Failure): boolean {
    for (const key of new Set(keys)) {
      const blocker = key === undefined ? undefined : this.freerOf(key);
      if (!blocker || blocker === task || blocker.status === "done") continue;
      const edge: Edge = { first: blocker.node.id, next: task.node.id, reason: { kind: "learnt", code } };
      if (!reachable<Task>([task], ({ successors }) => successors).has(blocker)) {
        this.learnt.push(edge);
        this.connect(edge);
      } else if (!keys.includes(undefined)) this.dispute(task, blocker, edge);
    }
    return task.waitingOn > 0;
  }

  results(): StepResult[] {
    const causes = this.steps.some(({ status }) => status !== "done") ? this.rootCauses() : undefined;
    return this.steps.map((task): StepResult => {
      const { node: step, tries, failure, gone } = task;
      if (task.status === "done") return { step, tries, status: "done", gone };
      const by = causes?.get(task);
      if (by && task.waitingOn > 0) return { step, tries, status: "held", by };
      return failure ? { step, tries, status: "failed", failure } : { step, tries, status: "stopped" };
    });
  }

  /** An error may name an object in passing, so the order is turned round only when a second refusal names it too. */
  private dispute(task: Task, blocker: Task, edge: Edge): void {
    const named = getOrCreate(this.disputes, task, () => new Set<Task>());
    if (!named.has(blocker)) return void named.add(blocker);
    const turned = withLearntEdge(this.graph, edge);
    if (turned) this.adopt(turned);
  }

  /** Lets the steps that may free these refused deletes, and that are held back by them, go first. */
  free(refusals: ReadonlyMap<StepTask, readonly Freer[]>): void {
    const heldBack = reachable<Task>(refusals.keys(), ({ successors }) => successors);
    const freed = [...refusals].flatMap(([task, freers]) =>
      freers.flatMap(({ key, ...why }): Freed[] => {
        const freer = this.freerOf(key);
        if (freer?.status !== "blocked" || !heldBack.has(freer)) return [];
        const helps = freer.node.kind === "delete" || why.holdsNoData;
        return helps ? [{ ...why, refused: task.node.id, freer: freer.node.id }] : [];
      }),
    );
    if (freed.length > 0) this.adopt(withFreersFirst(this.graph, freed));
  }

  private adopt(turned: StepGraph): void {
    this.base = turned;
    this.learnt = [];
    this.link();
    this.start();
  }

  /** The step that takes an object out of the way: its delete, or else its update. */
  private freerOf(key: string): StepTask | undefined {
    this.freers ??= new Map(
      this.steps
        .filter(({ node }) => node.kind === "delete" || node.kind === "update")
        .map((task) => [task.node.change.key, task]),
    );
    return this.freers.get(key);
  }

  private release(ready: Task[]): void {
    for (const task of ready) {
      if (isStepTask(task)) {
        if (task.status === "blocked") this.onReady(task);
        continue;
      }
      task.status = "done";
      for (const next of task.successors) if (--next.waitingOn === 0) ready.push(next);
    }
  }

  private link(): void {
    for (const task of this.tasks) Object.assign(task, { successors: [], waitingOn: 0 });
    for (const node of this.base.nodes.slice(this.tasks.length)) this.tasks.push(new Task(node));
    for (const edge of this.base.edges) this.connect(edge);
  }

  private connect({ first, next, reason }: Edge): void {
    const [from, to] = [this.task(first), this.task(next)];
    // A refused step goes on trying, since a freer is only a guess and may itself be held back.
    if (from.status === "done" || reason.kind === "frees") return;
    from.successors.push(to);
    to.waitingOn++;
  }

  private task(id: NodeId): Task {
    return present(this.tasks[id], "an edge's node");
  }

  readonly upcoming: Upcoming = (count, isWanted) => {
    const horizonMs = count * HORIZON_PER_STEP_MS;
    const startMs: number[] = [];
    const running: StepTask[] = [];
    const near: StepTask[] = [];
    for (const task of this.inOrder()) {
      const start = task.status === "failed" ? Infinity : (startMs[task.node.id] ?? 0);
      for (const { node } of task.successors) startMs[node.id] = Math.max(startMs[node.id] ?? 0, start + task.weightMs);
      if (start <= horizonMs && isStepTask(task) && isWanted(task.node))
        (task.status === "running" ? running : near).push(task);
    }
    const next = near.sort((a, b) => (precedes(a, b) ? -1 : 1)).slice(0, count);
    return [...running, ...next].map(({ node }) => node);
  };

  /** The unfinished tasks, each after all that it waits for. */
  private inOrder(): Task[] {
    const waiting = this.tasks.map(({ waitingOn }) => waitingOn);
    const order = this.tasks.filter(({ status, waitingOn }) => status !== "done" && waitingOn === 0);
    for (const task of order) {
      for (const next of task.successors) {
        const left = (waiting[next.node.id] ?? 0) - 1;
        waiting[next.node.id] = left;
        if (left === 0) order.push(next);
      }
    }
    return order;
  }

  /** For each task that a failure holds back, the failed steps behind it. Tasks with the same causes share a list. */
  private rootCauses(): Map<Task, readonly Step[]> {
    const inherited = new Map<Task, Set<readonly Step[]>>();
    const causes = new Map<Task, readonly Step[]>();
    for (const task of this.inOrder()) {
      const lists = [...(inherited.get(task) ?? [])];
      const own = isStepTask(task) && task.failure && task.waitingOn === 0 ? [task.node] : undefined;
      const passed = own ?? (lists.length > 1 ? [...new Set(lists.flat())] : lists[0]);
      if (!passed) continue;
      if (!own) causes.set(task, passed);
      for (const next of task.successors) getOrCreate(inherited, next, () => new Set<readonly Step[]>()).add(passed);
    }
    return causes;
  }
}
