// Names what blocks a delete as soon as the cloud refuses it, while the run goes on trying.
import type { Failure } from "../clients/replies.js";
import type { Step } from "../order/graph.js";
import type { ApplyState } from "./apply-state.js";
import { lookForBlockers } from "./causes.js";
import type { SchedulerEvent } from "./events.js";

/** How long refusals go on before the cloud is searched, and then between searches. */
const LOOK_AGAIN_MS = 15_000;

export class BlockerWatch {
  /** Aborted once waiting for the blocked deletes is of no use, since another plan can free them. */
  readonly giveUp = new AbortController();
  readonly #blocked = new Set<Step>();
  readonly #asked = new Set<Step>();
  #cancel: (() => void) | undefined;
  #thrown: Readonly<{ error: unknown }> | undefined;

  constructor(
    private readonly applying: ApplyState,
    private readonly hasBetterWay?: () => Promise<boolean>,
  ) {}

  hear(event: SchedulerEvent): void {
    if (event.type === "step-done" || event.type === "step-failed") this.#blocked.delete(event.step);
    if (event.type !== "step-refused" && event.type !== "step-retry") return;
    const { step, failure } = event;
    if (step.kind !== "delete" || failure.verdict !== "blocked") return;
    this.#blocked.add(step);
    this.#lookLater();
    if (this.#asked.has(step)) return;
    this.#asked.add(step);
    this.#inBackground(this.#name(step, failure));
  }

  /** Searches that are still under way are left to end unheard. Throws a bug that one has met. */
  close(): void {
    this.#blocked.clear();
    this.#cancel?.();
    if (this.#thrown) throw this.#thrown.error;
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => (this.#thrown ??= { error }));
  }

  /** What is in state is the run's own to delete first. */
  async #name(step: Step, failure: Failure): Promise<void> {
    const blockers = (await lookForBlockers(this.applying, step, failure)).filter(({ key }) => key === undefined);
    if (blockers.length > 0 && this.#blocked.has(step)) this.applying.emit({ type: "step-blocked", step, blockers });
  }

  #lookLater(): void {
    const { hasBetterWay } = this;
    if (!hasBetterWay || this.#cancel) return;
    const look = async (): Promise<void> => {
      if (this.#blocked.size > 0 && (await hasBetterWay())) return this.giveUp.abort();
      this.#cancel = undefined;
      if (this.#blocked.size > 0) this.#lookLater();
    };
    this.#cancel = this.applying.calls.clock.after(LOOK_AGAIN_MS, () => this.#inBackground(look()));
  }
}
