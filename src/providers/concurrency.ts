import { systemClock, type Clock } from "../base/clock.js";
import { getOrCreate } from "../base/maps.js";
import { AdaptiveLimit } from "./adaptive-limit.js";

export type CallOptions = Readonly<{
  /** It goes ahead of the reads that are queued in bulk, since other work waits for it. */
  first?: boolean;
  /** Calls of one sort, such as reads of one type, take about as long as each other. */
  sort?: string;
}>;

type Waiter = { start: () => void; next?: Waiter };

/** First in, first out, at constant cost however long it grows. */
class Line {
  head: Waiter | undefined;
  private tail: Waiter | undefined;

  push(start: () => void): void {
    const waiter = { start };
    if (this.head && this.tail) this.tail.next = waiter;
    else this.head = waiter;
    this.tail = waiter;
  }

  startNext(): void {
    const waiter = this.head;
    this.head = waiter?.next;
    waiter?.start();
  }
}

/** `calls` are those in flight, oldest first. */
type Lane = Readonly<{ limit: AdaptiveLimit; first: Line; later: Line; calls: Set<Readonly<{ began: number }>> }>;

/** Limits the calls in flight that change nothing: adaptively for each provider, or to `parallelism` in all. */
export class Concurrency {
  private readonly lanes = new Map<string, Lane>();
  private readonly parallelism: number | undefined;
  private readonly clock: Clock;
  private running = 0;

  constructor({ parallelism, clock = systemClock }: Readonly<{ parallelism?: number; clock?: Clock }> = {}) {
    this.parallelism = parallelism;
    this.clock = clock;
  }

  /** `work` holds a slot until it ends, so it must not wait for other work that needs one. */
  async run<T>(name: string, { first, sort = "" }: CallOptions, work: () => Promise<T>): Promise<T> {
    const lane = this.lane(name);
    await new Promise<void>((start) => {
      (first ? lane.first : lane.later).push(start);
      this.fill(lane);
    });
    const call = { began: this.clock.now() };
    lane.calls.add(call);
    try {
      const result = await work();
      lane.calls.delete(call);
      const [oldest] = lane.calls;
      const now = this.clock.now();
      lane.limit.succeeded(sort, now - call.began, { now, since: oldest?.began ?? now });
      return result;
    } finally {
      lane.calls.delete(call);
      this.running--;
      lane.limit.leave(this.clock.now());
      if (this.parallelism === undefined) this.fill(lane);
      else for (const other of this.lanes.values()) this.fill(other);
    }
  }

  throttled(name: string): void {
    this.lane(name).limit.throttled(this.clock.now());
  }

  private lane(name: string): Lane {
    const make = (): Lane => ({
      limit: new AdaptiveLimit(this.parallelism),
      first: new Line(),
      later: new Line(),
      calls: new Set(),
    });
    return getOrCreate(this.lanes, name, make);
  }

  private fill(lane: Lane): void {
    while (this.running < (this.parallelism ?? Infinity)) {
      const line = lane.first.head ? lane.first : lane.later;
      if (!line.head) break;
      // A read that goes unanswered is more likely throttled than slow, so only answers make the limit grow.
      if (lane.limit.full) return lane.limit.want();
      this.running++;
      lane.limit.enter(this.clock.now());
      line.startNext();
    }
  }
}
