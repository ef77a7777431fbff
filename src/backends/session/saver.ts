import { sleep, Timer, type Clock } from "../../base/clock.js";
import { messageOf } from "../../base/diagnostic.js";
import { StateTakenError } from "./held-lock.js";
import { WritePace } from "./pace.js";

const CHECKPOINT_DELAY_MS = 2000;
const DEFAULT_RETRY_MS = 5 * 60_000;
/** Whoever sent the interrupt may soon send a kill. */
const RETRY_AFTER_INTERRUPT_MS = 5000;
const FIRST_RETRY_WAIT_MS = 250;
const LONGEST_RETRY_WAIT_MS = 8000;

/** `now` is for a write that a create waits for. `soon` is as the pace allows. `later` gathers changes for a while. */
export type Urgency = "now" | "soon" | "later";

export type SaverOptions = Readonly<{
  clock: Clock;
  retryForMs?: number;
  checkpointDelayMs?: number;
  signal?: AbortSignal;
  notify?: (message: string) => void;
}>;

export type SaverWork = Readonly<{
  /** One try at a write. Gives how long it kept the process busy. */
  write(isAffordable: boolean): Promise<number>;
  /** Another run has the state, or the backend has refused for too long. */
  failed(error: unknown): void;
}>;

/** Decides when state is written, one write at a time, and tries a refused one again. */
export class Saver {
  failure: "refused" | "taken" | undefined;
  private readonly pace: WritePace;
  private readonly timer: Timer;
  /** The earliest time that any unsaved change asked for, before the pace has its say. */
  private due = Infinity;
  private isUrgent = false;
  private saving: Promise<void> | undefined;
  private isStopped = false;

  constructor(
    private readonly options: SaverOptions,
    private readonly work: SaverWork,
  ) {
    this.pace = new WritePace(options.clock);
    this.timer = new Timer(options.clock, () => this.start());
  }

  request(urgency: Urgency): void {
    const { clock, signal, checkpointDelayMs = CHECKPOINT_DELAY_MS } = this.options;
    this.isUrgent ||= urgency === "now" || signal?.aborted === true;
    this.due = Math.min(this.due, clock.now() + (urgency === "later" ? checkpointDelayMs : 0));
    this.schedule();
  }

  /** Call it at the moment when a write takes the state, since that meets all requests so far. */
  taken(): void {
    this.due = Infinity;
    this.isUrgent = false;
  }

  /** Waits for the write under way, and starts no other by itself. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.timer.clear();
    await this.saving;
  }

  noticeTaken(error: StateTakenError): void {
    if (this.failure === "taken") return;
    this.failure = "taken";
    this.work.failed(error);
  }

  /** Never rejects. After a failure that lasted, it tries once. */
  async save(): Promise<void> {
    const { retryForMs = DEFAULT_RETRY_MS, clock, signal, notify } = this.options;
    const start = clock.now();
    for (let tries = 0; this.failure !== "taken"; tries++) {
      try {
        return this.pace.wrote(await this.work.write(tries > 0 || clock.now() >= this.pace.readyAt));
      } catch (error) {
        if (error instanceof StateTakenError) return this.noticeTaken(error);
        if (this.failure) return;
        const allowedMs = signal?.aborted ? Math.min(retryForMs, RETRY_AFTER_INTERRUPT_MS) : retryForMs;
        const remainingMs = start + allowedMs - clock.now();
        if (remainingMs <= 0) {
          this.failure = "refused";
          return this.work.failed(error);
        }
        if (tries === 0) notify?.(`State is not saved yet, and the write will be tried again. ${messageOf(error)}`);
        const waitMs = Math.min(FIRST_RETRY_WAIT_MS * 2 ** tries, LONGEST_RETRY_WAIT_MS, remainingMs);
        await sleep(clock, waitMs, signal?.aborted ? undefined : signal);
      }
    }
  }

  private get startAt(): number {
    return this.isUrgent ? this.options.clock.now() : Math.max(this.due, this.pace.readyAt);
  }

  private schedule(): void {
    if (!this.saving && !this.isStopped && !this.failure) this.timer.ringBy(this.startAt);
  }

  private start(): void {
    if (this.failure || this.startAt > this.options.clock.now()) return this.schedule();
    this.saving = this.save().then(() => {
      this.saving = undefined;
      this.schedule();
    });
  }
}
