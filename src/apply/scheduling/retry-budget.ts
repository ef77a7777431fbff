/** The `-retry-for` account: time since the last progress, not counting any in which a call is being worked on. */
export class RetryBudget {
  /** How many steps have finished. */
  progress = 0;
  private working = 0;
  private isGivenUp = false;
  private leftMs: number;
  private idleSince: number;
  private progressedAt: number;

  constructor(
    readonly retryForMs: number,
    now: number,
  ) {
    this.idleSince = this.progressedAt = now;
    this.leftMs = retryForMs;
  }

  get idle(): boolean {
    return this.working === 0;
  }

  /** When it runs out, if nothing changes. */
  get deadline(): number {
    return this.idle ? this.idleSince + this.leftMs : Infinity;
  }

  hasRunOut(now: number): boolean {
    return this.isGivenUp || this.leftMs <= 0 || this.deadline <= now;
  }

  /** A call starts, or stops, being one that the cloud has accepted or has yet to answer. */
  work(change: 1 | -1, now: number): void {
    if (this.idle) this.leftMs = this.deadline - now;
    this.idleSince = now;
    this.working += change;
  }

  /** No progress renews it from now on. */
  giveUp(): void {
    this.isGivenUp = true;
  }

  left(now: number): number {
    return this.idle ? this.deadline - now : this.leftMs;
  }

  /** A call that only waited out its provider's timeout was no work after all. Calls that waited together count once. */
  timedOut(start: number, leftAtStart: number, now: number): void {
    const left = this.progressedAt > start ? this.retryForMs - (now - this.progressedAt) : leftAtStart - (now - start);
    this.leftMs = Math.min(this.left(now), left);
    this.idleSince = now;
  }

  progressed(now: number): void {
    this.progress++;
    this.leftMs = this.retryForMs;
    this.idleSince = this.progressedAt = now;
  }
}
