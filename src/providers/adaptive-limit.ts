/** Where a lane starts, and the most for calls that may not grow. */
export const BASE_LIMIT = 10;
export const CEILING = 128;

const LEAST = 2;
/** Doubling ends here. A cloud lets a burst through, so its limit shows late, and large steps would overshoot it far. */
const DOUBLES_TO = 64;
/** How long every call must stay unanswered before more are let in: those known to be slow, and others. */
const SLOW_WAIT_MS = 100;
const WAIT_MS = 1000;
/** Throttles come in bursts, and one burst cuts once. */
const BURST_MS = 1000;
const CALM_MS = 5000;
/** How long the limit stays below one that was throttled, before it is tried again. */
const WARY_MS = 30_000;
/** Latency, as a multiple of the best seen, up to which the limit grows, and from which it shrinks. */
const HOLDS = 1.25;
const SUFFERS = 1.75;

/** When the oldest call that is still in flight began. */
type OpenCalls = Readonly<{ now: number; since: number }>;

type Tally = { totalMs: number; count: number };

/** How many calls one provider may have in flight. It reads no clock: every method is told the time. */
export class AdaptiveLimit {
  limit: number;
  running = 0;
  private readonly start: number;
  private readonly ceiling: number;
  private lastChange = -Infinity;
  private lastThrottle = -Infinity;
  private lastCut = -Infinity;
  private throttledLimit = Infinity;
  private wantedMore = false;
  private suffering = false;
  /** A round is as many answers as the limit. Each sort of call is compared only with its own best round. */
  private readonly round = new Map<string, Tally>();
  private roundSize = 0;
  private roundBegan = 0;
  private readonly bestMs = new Map<string, number>();

  /** With `parallelism` the limit is that, and only throttling lowers it. */
  constructor(parallelism?: number) {
    this.limit = this.start = parallelism ?? BASE_LIMIT;
    this.ceiling = parallelism ?? CEILING;
  }

  get full(): boolean {
    return this.running >= this.limit;
  }

  enter(now: number): void {
    if (this.running++ === 0) this.lastChange = now;
  }

  leave(now: number): void {
    this.running--;
    this.lastChange = now;
  }

  /**
   * With `open`, a round also waits for the calls that were out when it began. A provider hides the throttling of a
   * read by trying again, so the calls that have answered may look quick while the rest are being refused.
   */
  succeeded(sort: string, elapsedMs: number, open?: OpenCalls): void {
    if (open && this.roundSize === 0) this.roundBegan = open.now;
    const isAwaited = open && open.since < this.roundBegan && open.now - this.roundBegan < CALM_MS;
    const tally = this.round.get(sort);
    if (tally) {
      tally.totalMs += elapsedMs;
      tally.count++;
    } else this.round.set(sort, { totalMs: elapsedMs, count: 1 });
    if (++this.roundSize >= this.limit && !isAwaited) this.endRound();
  }

  throttled(now: number): void {
    this.lastThrottle = now;
    this.roundSize = 0;
    this.round.clear();
    // Calls beyond the limit are left from before the last cut, and say nothing about it.
    if (now - this.lastCut < BURST_MS || this.running > this.limit) return;
    this.lastCut = now;
    this.throttledLimit = this.limit;
    this.limit = Math.max(Math.min(LEAST, this.ceiling), Math.floor(this.limit / 2));
  }

  /** Says that a call waits for a slot. */
  want(): void {
    this.wantedMore = true;
  }

  /**
   * Like `want`, for calls whose throttles are seen. Those that go unanswered and unrefused are waiting on the cloud,
   * so more can join them. Returns the time at which to ask again.
   */
  press(now: number, slow: boolean): number {
    this.want();
    if (this.limit >= this.ceiling) return Infinity;
    const cautious = this.wasThrottled || this.suffering;
    const waitMs = slow && !cautious ? SLOW_WAIT_MS : WAIT_MS;
    const due = Math.max(this.lastChange + waitMs, this.lastThrottle + CALM_MS);
    if (now < due) return due;
    this.growTo(cautious ? this.limit + 1 : this.limit * 2);
    this.lastChange = now;
    return now + waitMs;
  }

  private get wasThrottled(): boolean {
    return this.lastThrottle > -Infinity;
  }

  private endRound(): void {
    let [actualMs, bestMs] = [0, 0];
    for (const [sort, { totalMs, count }] of this.round) {
      const best = this.bestMs.get(sort) ?? totalMs / count;
      this.bestMs.set(sort, Math.min(best, totalMs / count));
      actualMs += totalMs;
      bestMs += best * count;
    }
    this.suffering = actualMs > bestMs * SUFFERS;
    if (this.suffering && this.limit > this.start) this.limit = Math.max(this.start, Math.floor(this.limit * 0.75));
    else if (this.wantedMore && (actualMs <= bestMs * HOLDS || this.limit < this.start)) {
      this.growTo(Math.max(this.limit + 1, this.wasThrottled ? 0 : Math.min(this.limit * 2, DOUBLES_TO)));
    }
    this.round.clear();
    this.roundSize = 0;
    this.wantedMore = false;
  }

  private growTo(limit: number): void {
    const isWary = this.lastChange - this.lastCut < WARY_MS;
    this.limit = Math.max(this.limit, Math.min(this.ceiling, limit, isWary ? this.throttledLimit - 1 : Infinity));
  }
}
