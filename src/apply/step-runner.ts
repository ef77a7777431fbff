// Runs one try of one step, and says what its failure means.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { errorsOf } from "../base/errors.js";
import { getOrCreate, memoised } from "../base/maps.js";
import type { ProviderClient } from "../clients/client.js";
import { failureIn } from "../clients/replies.js";
import { markReleased } from "../inventory/forgotten.js";
import type { Step } from "../order/graph.js";
import { forgets } from "../plan/plan.js";
import { shownId } from "../secrets/secrets.js";
import { keyOf } from "../state/state.js";
import { lookUp } from "./applied-resources.js";
import type { ApplyState } from "./apply-state.js";
import type { Attempt, Done, Outcome, StepRunner } from "./runner.js";
import { runOnDelete } from "./steps/actions.js";
import { Deletion, doomedRecord } from "./steps/delete.js";
import { placed } from "./steps/watch.js";
import { createObject, updateObject } from "./steps/write.js";

export function providerOfStep({ kind, change }: Step): ProviderAddress {
  return kind === "delete" ? (change.prior?.provider ?? change.provider) : change.provider;
}

export class ProviderStepRunner implements StepRunner {
  readonly #deletions = new Map<Step, Deletion>();
  readonly #formatProvider = memoised(formatProvider);
  /** The creates and updates in flight. */
  readonly #writes = new Set<Step>();

  constructor(private readonly applying: ApplyState) {}

  providerKey(step: Step): string {
    return this.#formatProvider(providerOfStep(step));
  }

  async attempt(step: Step, attempt: Attempt): Promise<Outcome> {
    try {
      return await this.#run(step, attempt);
    } catch (error) {
      const failure = placed(this.applying.context.secrets, step.change, failureIn(error));
      // A read has had its retries inside the call.
      return { kind: "failed", failure: step.kind === "delete" ? failure : { ...failure, verdict: "final" } };
    }
  }

  async stop(providerKey: string): Promise<void> {
    // When only the backend has failed, a create that is under way is better finished than cut off.
    const isWriting = [...this.#writes].some((step) => this.providerKey(step) === providerKey);
    if (isWriting && !this.applying.calls.signal.aborted) return;
    await this.applying.clients.pool.stop(providerKey);
  }

  #run(step: Step, attempt: Attempt): Done | Promise<Done> {
    switch (step.kind) {
      case "delete":
        return this.#delete(step, attempt);
      case "forget":
        return this.#forget(step);
      case "read":
        return this.#read(step);
      case "create":
      case "update":
        return this.#write(step, attempt);
    }
  }

  #forget({ change }: Step): Done {
    const record = doomedRecord(this.applying, change);
    this.applying.session.record({
      remove: [keyOf(record)],
      ...markReleased(forgets(change.action) ? [record] : [], true),
    });
    return { kind: "done" };
  }

  async #read({ change }: Step): Promise<Done> {
    const { applying } = this;
    // A check reads its own data source after all the steps, and a failure there stops nothing.
    const isInCheck = applying.context.graph.declarationOf(change.address)?.resource.check !== undefined;
    const value = isInCheck ? change.after : await lookUp(applying, await applying.instanceOf(change), "step");
    applying.applied.settle(change.address, value);
    return { kind: "done", id: isInCheck ? undefined : shownId(value, applying.context.secrets) };
  }

  async #write(step: Step, attempt: Attempt): Promise<Done> {
    const { applying } = this;
    const write = step.kind === "create" ? createObject : updateObject;
    this.#writes.add(step);
    try {
      const value = await this.#renewing(
        () => applying.after(step.change.provider),
        () => write(applying, step, attempt),
      );
      applying.applied.settle(step.change.address, value);
      return { kind: "done", id: shownId(value, applying.context.secrets) };
    } finally {
      this.#writes.delete(step);
    }
  }

  async #delete(step: Step, attempt: Attempt): Promise<Done> {
    const { applying } = this;
    const deletion = getOrCreate(this.#deletions, step, () => new Deletion(applying, step));
    const connect = (): Promise<ProviderClient> => applying.clients.forDeletes(providerOfStep(step));
    const done = await this.#renewing(connect, async () => {
      const client = await connect();
      if (attempt.number > 1) client.forgetFailure();
      return deletion.attempt(client, attempt);
    });
    this.#deletions.delete(step);
    applying.clients.pool.deleted.add(step.change.key);
    if (step.change.invocations && !done.gone && applying.removed.has(step.change.key)) {
      // The object is gone whatever comes of these, so a failure fails the run and not the step.
      await runOnDelete(applying, step.change, "after_destroy").catch((error: unknown) =>
        applying.context.diagnostics.addAll(errorsOf(error)),
      );
    }
    return done;
  }

  /** A call that is refused for expired credentials has done nothing, so it is made once more with fresh ones. */
  async #renewing<T>(connect: () => Promise<ProviderClient>, work: () => Promise<T>): Promise<T> {
    const used = await connect();
    try {
      return await work();
    } catch (error) {
      if (failureIn(error).verdict !== "expired") throw error;
      this.applying.renew(used);
      return work();
    }
  }
}
