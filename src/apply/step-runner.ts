// Runs one try of one step, and says what its failure means.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import type { Classification } from "../clouds/verdict.js";
import type { Step } from "../order/graph.js";
import type { Connection } from "../plan/access/connection.js";
import { faultsOf } from "../plan/faults.js";
import { remember } from "../plan/remember.js";
import { shownId } from "../plan/secrets.js";
import { declarationOf } from "../plan/state-index.js";
import { keyOf } from "../state/state.js";
import { lookUp } from "./applied-world.js";
import { classificationOf, failureOf } from "./failure.js";
import type { Attempt, Done, Outcome, StepRunner } from "./runner.js";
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
      return await this.#run(step, attempt);
    } catch (error) {
      const diagnostics = faultsOf(error);
      const found = classificationOf(error);
      // A read has had its retries inside the call.
      const classification: Classification = step.kind === "delete" ? found : { ...found, verdict: "final" };
      return { kind: "failed", failure: failureOf(this.site.context, step.change, diagnostics, classification) };
    }
  }

  async stop(lane: string): Promise<void> {
    // When only the backend has failed, a create that is under way is better finished than cut off.
    const isWriting = [...this.#writes].some((step) => this.lane(step) === lane);
    if (isWriting && !this.site.context.signal.aborted) return;
    await Promise.all([...(this.site.connections.get(lane) ?? [])].map((connection) => connection.stop()));
  }

  #run(step: Step, attempt: Attempt): Done | Promise<Done> {
    switch (step.kind) {
      case "delete":
        return this.#delete(step, attempt);
      case "forget":
        this.site.session.record({ remove: [keyOf(doomedRecord(this.site, step.change))] });
        return { kind: "done" };
      case "read":
        return this.#read(step);
      case "create":
      case "update":
        return this.#write(step, attempt);
    }
  }

  async #read({ change }: Step): Promise<Done> {
    const { site } = this;
    // A check reads its own data source after all the steps, and a failure there stops nothing.
    const isInCheck = declarationOf(site.context, change.address)?.resource.check !== undefined;
    const value = isInCheck ? change.after : await lookUp(site, await site.placeOf(change), "step");
    site.ledger.settle(change.address, value);
    return { kind: "done", id: isInCheck ? undefined : shownId(value) };
  }

  async #write(step: Step, attempt: Attempt): Promise<Done> {
    const { site } = this;
    const write = step.kind === "create" ? createObject : updateObject;
    this.#writes.add(step);
    try {
      const value = await this.#renewing(
        () => site.after(step.change.provider),
        () => write(site, step, attempt),
      );
      site.ledger.settle(step.change.address, value);
      return { kind: "done", id: shownId(value) };
    } finally {
      this.#writes.delete(step);
    }
  }

  async #delete(step: Step, attempt: Attempt): Promise<Done> {
    const { site } = this;
    const deletion = remember(this.#deletions, step, () => new Deletion(site, step));
    const connect = (): Promise<Connection> => site.forDeletes(providerOfStep(step));
    const done = await this.#renewing(connect, async () => {
      const connection = await connect();
      if (attempt.number > 1) connection.forgetFailure();
      return deletion.attempt(connection, attempt);
    });
    this.#deletions.delete(step);
    return done;
  }

  /** A call that is refused for expired credentials has done nothing, so it is made once more with fresh ones. */
  async #renewing<T>(connect: () => Promise<Connection>, work: () => Promise<T>): Promise<T> {
    const used = await connect();
    try {
      return await work();
    } catch (error) {
      if (classificationOf(error).verdict !== "expired") throw error;
      this.site.renew(used);
      return work();
    }
  }
}
