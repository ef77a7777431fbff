import type { Clock } from "../../base/clock.js";

/** Resting this many times as long as a write kept the process busy holds their cost under a tenth of the run. */
const REST_PER_COST = 10;
/** Each write may be kept for ever as a version, so after a burst there is one a second. */
const BURST = 10;
const GAP_MS = 1000;
/** How much idle time counts towards later writes. */
const MOST_CREDIT_MS = 10_000;

/** Says when the next write of state is affordable. */
export class WritePace {
  private byCost: number;
  private byCount = -Infinity;

  constructor(private readonly clock: Clock) {
    this.byCost = clock.now();
  }

  get readyAt(): number {
    return Math.max(this.byCost, this.byCount);
  }

  wrote(costMs: number): void {
    const now = this.clock.now();
    this.byCost = Math.max(this.byCost, now - MOST_CREDIT_MS) + REST_PER_COST * costMs;
    this.byCount = Math.min(Math.max(this.byCount, now - (BURST - 1) * GAP_MS), now) + GAP_MS;
  }
}
