// Deletes one object. Its record leaves state only when the provider says that it is gone.
import { objectKey } from "../../addresses/instance.js";
import { fail, present, raise } from "../../base/diagnostic.js";
import { memoised } from "../../base/maps.js";
import { doubtAfterFailedDelete, whyNotGoneYet, withHolders } from "../../clients/absence/unfinished.js";
import { reconsider, withoutVanishedPart } from "../../clients/absence/vanished.js";
import type { ProviderClient } from "../../clients/client.js";
import { doubtError, type Doubt, type Question } from "../../clients/reading.js";
import { recordOf, withSensitivity } from "../../clients/records.js";
import { CallError, failureWith, type Failure } from "../../clients/replies.js";
import { uniqueIdentity } from "../../clouds/rules/ids.js";
import type { GuardLift } from "../../inventory/guards.js";
import { confirmLeftover } from "../../inventory/leftovers/recheck.js";
import type { Step } from "../../order/graph.js";
import { duplicatesIn } from "../../plan/duplicates.js";
import { actsOnDelete, type Change } from "../../plan/plan.js";
import { applyIgnoreChanges } from "../../providers/contract/ignore-changes.js";
import type { Provider, RemoteObject } from "../../providers/provider.js";
import { hasFailed } from "../../providers/reply.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { unknownAsNull } from "../../values/inspect.js";
import { entryOf, isMapping, nullValue, type Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";
import type { Attempt, Done } from "../runner.js";
import { runOnDelete } from "./actions.js";
import { refuseStrangers } from "./contents.js";
import { provisionBeforeDelete } from "./provisioners.js";
import { watchCall } from "./watch.js";

/** A provider that dies this often over one object will do so again. */
const MOST_CRASHES = 3;

const duplicatesOf = memoised(duplicatesIn);

function withAttributes(value: Value, changes: readonly Readonly<{ attribute: string; value?: Value }>[]): Value {
  if (!isMapping(value) || changes.length === 0) return value;
  const entries = new Map(value.entries);
  for (const change of changes) if (change.value) entries.set(change.attribute, change.value);
  return { ...value, entries };
}

/** The record that a change deletes, which a replacement that made the new one first has deposed. */
export function doomedRecord({ session, deposed }: ApplyState, change: Change): StoredObject {
  const { key, address, leftover, prior } = change;
  if (leftover) return prior;
  const moved = deposed.get(key);
  return present(session.state.objects.get(moved ? objectKey(address, moved) : key), `the record of ${key}`);
}

/** One object's delete, over all its tries. */
export class Deletion {
  readonly #change: Change;
  #record: StoredObject;
  #value: Value;
  #meta: Value | undefined;
  #isProvisioned = false;
  #isTried = false;
  /** A delete was accepted, so another object of this name has been made since. */
  #isAccepted = false;
  #crashes = 0;
  #toLift: readonly GuardLift[];

  constructor(
    private readonly applying: ApplyState,
    private readonly step: Step,
  ) {
    this.#change = step.change;
    this.#record = doomedRecord(applying, step.change);
    this.#value = step.change.before;
    this.#toLift = step.change.lifts?.filter(({ needsUpdate }) => needsUpdate) ?? [];
  }

  /** Throws when the object is still there. */
  async attempt(client: ProviderClient, attempt: Attempt): Promise<Done> {
    if (this.#hasLiveDuplicate()) return this.#dropRecord();
    if (this.#wentWithContainer()) return this.#dropGone();
    const { unread, leftover, before } = this.#change;
    if (unread !== undefined) fail("provider-error", "It cannot be read, so it was not deleted", unread);
    const provider = await client.process();
    this.#meta = await this.applying.clients.meta(this.#change.address, provider.source);
    const needsRead = this.#isTried || !(await client.isProved());
    if (needsRead && !(await this.#isAlive(client))) {
      return { ...this.#dropGone(), gone: !this.#isTried };
    }
    if (leftover) await confirmLeftover(client, leftover.grounds, before);
    await refuseStrangers(this.applying, client, this.#change, this.#value);
    await this.#provision();
    // A create may return at any moment, so that is asked again before each call that changes the object.
    if (this.#toLift.length > 0 && !this.#hasLiveDuplicate()) await this.#liftGuards(client, provider);
    return this.#hasLiveDuplicate() ? this.#dropRecord() : this.#delete(client, provider, attempt);
  }

  /** Many creates overwrite, so a record that stays in state, or an object that the run has just made, can be this one. */
  #hasLiveDuplicate(): boolean {
    const { plan, created } = this.applying;
    const { key, provider, address } = this.#change;
    if (duplicatesOf(plan).get(key)?.isCertain) return true;
    const identity = created.size > 0 ? uniqueIdentity(provider.source, address.type, this.#value) : undefined;
    return identity !== undefined && created.has(identity);
  }

  #dropRecord(intent?: number): Done {
    this.applying.session.record({ remove: [keyOf(this.#record)] }, intent);
    return { kind: "done" };
  }

  #dropGone(intent?: number): Done {
    const { removed, retained, session, settingsUsers } = this.applying;
    removed.add(this.#change.key);
    if (this.#change.leftover || !settingsUsers.remain(this.#record, session.state)) return this.#dropRecord(intent);
    // Tainted, so that no plan takes it for sound, even of a provider that never finds anything gone.
    const record = { ...this.#record, tainted: true };
    retained.add(record);
    session.record({ put: [record] }, intent);
    return { kind: "done" };
  }

  #wentWithContainer(): boolean {
    const { freers, removed } = this.applying;
    const container = removed.size > 0 ? freers.containerOf(this.#change) : undefined;
    const awaitsProvisioner = actsOnDelete(this.#change) && !this.#isProvisioned;
    return container !== undefined && removed.has(container) && !awaitsProvisioner;
  }

  #remote(value = this.#value): RemoteObject {
    return { value, private: this.#record.private, identity: this.#record.identity };
  }

  #question(): Question {
    const { key, address, range } = this.#change;
    return { type: address.type, current: this.#remote(), subject: { address: key, range }, meta: this.#meta };
  }

  #stopAt(doubt: Doubt): never {
    if (doubt.kind !== "failed" || !doubt.failure.lost) throw doubtError(doubt, this.#change.key);
    throw new CallError(
      failureWith(++this.#crashes < MOST_CRASHES ? "transient" : "final", ...doubt.failure.diagnostics),
    );
  }

  /** Keeps what the provider last said of the object, but no guard that was lifted for this run alone. */
  #keep({ value, private: privateData, identity }: RemoteObject, intent?: number): void {
    const { schema, lifts = [] } = this.#change;
    const passing = lifts.flatMap(({ attribute, needsUpdate }) =>
      needsUpdate ? [] : { attribute, value: entryOf(this.#value, attribute) },
    );
    this.#value = withSensitivity(withAttributes(unknownAsNull(value), passing), this.#record.sensitivePaths, schema);
    this.applying.context.secrets.learn(this.#value);
    const object = {
      value: this.#value,
      private: privateData ?? this.#record.private,
      identity: identity ?? this.#record.identity,
    };
    this.#record = { ...this.#record, ...recordOf(object, schema) };
    this.applying.session.record({ put: this.#change.leftover ? [] : [this.#record] }, intent);
  }

  /** A delete that failed may have worked in part, or after all. */
  async #isAlive(client: ProviderClient): Promise<boolean> {
    let reading = await client.read(this.#question(), "once");
    if (reading.kind === "failed") {
      const asked = { type: this.#change.address.type, value: this.#value };
      reading = await reconsider(client, asked, reading.failure);
    }
    const doubt = reading.kind === "gone" && this.#record.deleteFailed && doubtAfterFailedDelete(this.#record);
    if (doubt) raise(doubt);
    if (reading.kind === "gone" || (reading.kind === "other-object" && this.#isAccepted)) return false;
    if (reading.kind !== "present") this.#stopAt(reading);
    this.#record = { ...this.#record, deleteFailed: undefined };
    this.#keep(reading.object);
    return true;
  }

  async #provision(): Promise<void> {
    if (this.#isProvisioned) return;
    if (this.#change.invocations) await runOnDelete(this.applying, this.#change, "before_destroy");
    this.#isProvisioned = true;
    if (this.#change.provisioned?.destroy)
      await provisionBeforeDelete(this.applying, this.step, this.#record, this.#value);
  }

  async #liftGuards(client: ProviderClient, provider: Provider): Promise<void> {
    const { address, schema } = this.#change;
    const lifted = withAttributes(this.#value, this.#toLift);
    const intent = await this.applying.intend({ action: "update", address, deposed: this.#record.deposed });
    // Ignoring every change turns an object into the configuration that would give it.
    const config = applyIgnoreChanges(schema.block, lifted, lifted, "all");
    const reply = await provider.apply({
      type: address.type,
      prior: this.#value,
      planned: this.#remote(lifted),
      config,
      meta: this.#meta,
    });
    if (hasFailed(reply) || reply.value.kind === "null") {
      this.applying.session.record({}, intent);
      if (hasFailed(reply))
        this.#stopAt({ kind: "failed", failure: client.failureOf(reply, this.#question().subject) });
      fail("provider-bug", "Provider produced null object", "It gave no object after the update that lifts the guard.");
    }
    this.#keep(reply, intent);
    this.#toLift = [];
  }

  #noteFailure(deleteFailed: true | undefined): void {
    this.#record = { ...this.#record, deleteFailed };
    this.#keep(this.#remote());
  }

  async #failAfterDelete(client: ProviderClient, failure: Failure): Promise<never> {
    const doubt = doubtAfterFailedDelete(this.#record);
    if (doubt) {
      this.#noteFailure(true);
      // No retry may follow, so it is settled now whether the provider still knows the object.
      const reading = client.ready && (await client.read({ ...this.#question(), needsNoProof: true }, "once"));
      if (reading?.kind === "gone") raise(...failure.diagnostics, doubt);
      if (reading?.kind === "present") this.#noteFailure(undefined);
    }
    return this.#stopAt({ kind: "failed", failure: await withHolders(client, this.#question(), failure) });
  }

  async #delete(client: ProviderClient, provider: Provider, attempt: Attempt, value = this.#value): Promise<Done> {
    const { applying } = this;
    const { address, schema, lifts = [], plannedPrivate } = this.#change;
    const intent = await applying.intend({ action: "delete", address, deposed: this.#record.deposed });
    const nothing = nullValue(schema.block.type);
    const privateData = this.#isTried ? this.#record.private : (plannedPrivate ?? this.#record.private);
    this.#isTried = true;
    const answer = await provider.apply({
      type: address.type,
      prior: withAttributes(value, lifts),
      planned: { value: nothing, private: privateData, identity: this.#record.identity },
      config: nothing,
      meta: this.#meta,
      onLog: watchCall(applying.context.secrets, this.#change, attempt),
    });
    const reading = await client.afterDelete(provider, this.#question(), answer);
    if (reading.kind === "gone") {
      const unfinished = this.#change.leftAlive
        ? undefined
        : await whyNotGoneYet(client, this.#question(), this.#record);
      if (!unfinished) return this.#dropGone(intent);
      this.#isAccepted = true;
      applying.session.record({}, intent);
      this.#stopAt({ kind: "failed", failure: unfinished });
    }
    const rest = reading.kind === "failed" && withoutVanishedPart(client, address.type, value, reading.failure);
    if (rest === "nothing") return { ...this.#dropGone(intent), gone: true };
    if (rest) {
      applying.session.record({}, intent);
      return this.#delete(client, provider, attempt, rest);
    }

    if (answer.value.kind === "null" || answer.lost || value !== this.#value) applying.session.record({}, intent);
    else this.#keep(answer, intent);
    if (reading.kind === "failed") return this.#failAfterDelete(client, reading.failure);
    if (reading.kind !== "present") this.#stopAt(reading);
    return fail(
      "provider-bug",
      "Provider did not delete the object",
      "It reported no error, yet gave the object back. This is a bug in the provider.",
    );
  }
}
