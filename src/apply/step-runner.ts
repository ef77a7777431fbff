// Runs one try of one step, and says what its failure means.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import type { Step } from "../order/graph.js";
import type { Connection } from "../plan/access/connection.js";
import { Expired, Unreachable } from "../plan/access/replies.js";
import { faultsOf, remember } from "../plan/faults.js";
import { shownId } from "../plan/secrets.js";
import { declarationOf } from "../plan/state-index.js";
import { keyOf } from "../state/state.js";
import type { Value } from "../values/value.js";
import { lookUp } from "./applied-world.js";
import { failureOf, Refusal, verdictOnly } from "./failure.js";
import type { Attempt, Outcome, StepRunner } from "./runner.js";
import type { Site } from "./site.js";
import { Deletion, doomedRecord } from "./steps/delete.js";
import { createObject, updateObject } from "./steps/write.js";

export function providerOfStep({ kind, change }: Step): ProviderAddress {
  return kind === "delete" ? (change.prior?.provider ?? change.provider) : change.provider;
}

export class ProviderStepRunner implements StepRunner {
  readonly #deletions = new Map<Step, Deletion>();
  readonly #lanes = new Map<ProviderAddress, string>();
  /** The creates and updates in flight. */
  readonly #writes = new Set<Step>();

  constructor(private readonly site: Site) {}

  lane(step: Step): string {
    const provider = providerOfStep(step);
    return remember(this.#lanes, provider, () => formatProvider(provider));
  }

  async attempt(step: Step, attempt: Attempt): Promise<Outcome> {
    try {
      if (step.kind === "delete") return await this.#delete(step, attempt);
      if (step.kind === "forget") {
        this.site.session.record({ remove: [keyOf(doomedRecord(this.site, step.change))] });
        return { kind: "done" };
      }
      // A check reads its own data source after all the steps, and a failure there stops nothing.
      const declared = step.kind === "read" ? declarationOf(this.site.context, step.change.address) : undefined;
      if (declared?.resource.check !== undefined) {
        this.site.ledger.settle(step.change.address, step.change.after);
        return { kind: "done" };
      }
      const value = await this.#produce(step, attempt);
      this.site.ledger.settle(step.change.address, value);
      return { kind: "done", id: shownId(value) };
    } catch (error) {
      const diagnostics = faultsOf(error);
      const kind =
        error instanceof Refusal
          ? error.classification
          : verdictOnly(error instanceof Unreachable ? "unreachable" : "final");
      const mayRetry = step.kind === "delete";
      return {
        kind: "failed",
        failure: failureOf(
          this.site.context,
          step.change,
          diagnostics,
          mayRetry ? kind : { ...kind, verdict: "final" },
        ),
      };
    }
  }

  async stop(lane: string): Promise<void> {
    // When only the backend has failed, a create that is under way is better finished than cut off.
    const isWriting = [...this.#writes].some((step) => this.lane(step) === lane);
    if (isWriting && !this.site.context.signal.aborted) return;
    await Promise.all([...(this.site.connections.get(lane) ?? [])].map((connection) => connection.stop()));
  }

  async #produce(step: Step, attempt: Attempt): Promise<Value> {
    const { site } = this;
    if (step.kind === "read") return lookUp(site, await site.placeOf(step.change), true);
    const write = step.kind === "create" ? createObject : updateObject;
    this.#writes.add(step);
    try {
      return await this.#renewing(
        () => site.after(step.change.provider),
        () => write(site, step, attempt),
      );
    } finally {
      this.#writes.delete(step);
    }
  }

  async #delete(step: Step, attempt: Attempt): Promise<Outcome> {
    const { site } = this;
    const deletion = remember(this.#deletions, step, () => new Deletion(site, step));
    const connect = (): Promise<Connection> => site.before(providerOfStep(step));
    const gone = await this.#renewing(connect, async () => {
      const connection = await connect();
      if (attempt.number > 1) connection.forgetFailure();
      return deletion.attempt(connection, attempt);
    });
    this.#deletions.delete(step);
    return { kind: "done", gone };
  }

  /** A call that is refused for expired credentials has done nothing, so it is made once more with fresh ones. */
  async #renewing<T>(connect: () => Promise<Connection>, work: () => Promise<T>): Promise<T> {
    const used = await connect();
    try {
      return await work();
    } catch (error) {
      const isExpired =
        error instanceof Refusal ? error.classification.verdict === "expired" : error instanceof Expired;
      if (!isExpired) throw error;
      this.site.renew(used);
      return work();
    }
  }
}
