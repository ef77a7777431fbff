import PriorityQueue from "fastpriorityqueue";
import { getOrCreate } from "../../base/maps.js";
import { isKnownCloud } from "../../clouds/rules/knowledge.js";
import type { Step } from "../../order/graph.js";
import { AdaptiveLimit, BASE_LIMIT, CEILING } from "../../providers/adaptive-limit.js";
import { isRetryable, type StepTask } from "./task.js";

/** A step that is expected to take this long is waiting on a cloud, not on the processor. */
const SLOW_MS = 1000;

/** `growable` steps follow the lane's limit; `bounded` ones also stay within ten on it; `provisioned`, ten in all. */
type Sort = "growable" | "bounded" | "provisioned";

/** The steps of one provider configuration, waiting and in flight. */
export type Lane = {
  readonly providerKey: string;
  readonly limit: AdaptiveLimit;
  readonly queues: Map<Sort, PriorityQueue<StepTask>>;
  /** Calls in flight, also those that have given up their slot. */
  calls: number;
  boundedCalls: number;
  /** While its process is being stopped, nothing starts on it. */
  stopping: boolean;
  /** Whether one of its own hard caps holds a ready step back. */
  crowded: boolean;
};

/** A step's right to run. */
export type Slot = { readonly task: StepTask; readonly lane: Lane; readonly sort: Sort; counted: boolean };

/** First attempts before retries, then the longest remaining path, then address order. */
export function precedes(a: StepTask, b: StepTask): boolean {
  if (a.tries.length !== b.tries.length) return a.tries.length < b.tries.length;
  return a.remainingMs === b.remainingMs ? a.node.id < b.node.id : a.remainingMs > b.remainingMs;
}

function runsProvisioner({ kind, change: { provisioned } }: Step): boolean {
  return (kind === "create" && provisioned?.create === true) || (kind === "delete" && provisioned?.destroy === true);
}

/** The ready steps, and the limits that decide which of them starts next. */
export class Slots {
  queued = 0;
  /** As of the last `take` that found nothing: when a limit may next grow, and whether a cap on the run held a step back. */
  askAgainAt = Infinity;
  crowded = false;
  private readonly lanes = new Map<string, Lane>();
  private calls = 0;
  private provisionedCalls = 0;

  constructor(private readonly parallelism: number | undefined) {}

  enqueue(task: StepTask, providerKey: string): void {
    const lane = getOrCreate(this.lanes, providerKey, () => ({
      providerKey,
      limit: new AdaptiveLimit(this.parallelism),
      queues: new Map<Sort, PriorityQueue<StepTask>>(),
      calls: 0,
      boundedCalls: 0,
      stopping: false,
      crowded: false,
    }));
    getOrCreate(lane.queues, this.sortOf(task.node), () => new PriorityQueue(precedes)).add(task);
    task.status = "queued";
    this.queued++;
  }

  /** The best step that may start now. */
  take(now: number): Slot | undefined {
    this.askAgainAt = Infinity;
    this.crowded = false;
    let best: Slot | undefined;
    for (const lane of this.lanes.values()) {
      lane.crowded = false;
      for (const [sort, queue] of lane.queues) {
        const task = queue.peek();
        if (!task || (best && !precedes(task, best.task)) || !this.hasRoom(lane, sort, task, now)) continue;
        best = { task, lane, sort, counted: false };
      }
    }
    if (!best) return undefined;
    best.lane.queues.get(best.sort)?.poll();
    this.queued--;
    this.tally(best, 1);
    this.count(best, true, now);
    return best;
  }

  /** A call that is being refused does not count against its lane's limit, though it does against the hard caps. */
  count(slot: Slot, counted: boolean, now: number): void {
    if (slot.counted === counted) return;
    slot.counted = counted;
    if (counted) slot.lane.limit.enter(now);
    else slot.lane.limit.leave(now);
  }

  release(slot: Slot, now: number): void {
    this.count(slot, false, now);
    this.tally(slot, -1);
  }

  private tally({ lane, sort }: Slot, change: number): void {
    this.calls += change;
    lane.calls += change;
    if (sort !== "growable") lane.boundedCalls += change;
    if (sort === "provisioned") this.provisionedCalls += change;
  }

  private hasRoom(lane: Lane, sort: Sort, task: StepTask, now: number): boolean {
    if (lane.stopping) return false;
    const runIsFull =
      this.calls >= (this.parallelism ?? Infinity) || (sort === "provisioned" && this.provisionedCalls >= BASE_LIMIT);
    const laneIsFull =
      lane.calls >= (this.parallelism ?? CEILING) || (sort === "bounded" && lane.boundedCalls >= BASE_LIMIT);
    this.crowded ||= runIsFull;
    lane.crowded ||= laneIsFull;
    if (runIsFull || laneIsFull) return false;
    if (lane.limit.full) this.askAgainAt = Math.min(this.askAgainAt, lane.limit.press(now, task.weightMs >= SLOW_MS));
    return !lane.limit.full;
  }

  private sortOf(step: Step): Sort {
    if (runsProvisioner(step)) return "provisioned";
    const grows = this.parallelism !== undefined || isRetryable(step) || isKnownCloud(step.change.provider.source);
    return grows ? "growable" : "bounded";
  }
}
