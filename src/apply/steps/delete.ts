// Deletes one object. Its record leaves state only when the provider says that it is gone.
import { objectKey } from "../../addresses/instance.js";
import { DiagnosticError, fail, present, problem } from "../../base/diagnostic.js";
import { confirmAbsence } from "../../clients/absence.js";
import type { ProviderClient } from "../../clients/client.js";
import { accepted, errorsIn } from "../../clients/replies.js";
import { describeUnproved } from "../../clients/scope-messages.js";
import { identityConflict, isKnownCloud } from "../../clouds/rules/knowledge.js";
import { instanceForKey } from "../../evaluate/expansion.js";
import { ModuleInstance } from "../../evaluate/module-instance.js";
import { recordOf, withSensitivity } from "../../evaluate/schemas.js";
import { findContents, type GuardLift } from "../../inventory/guards.js";
import type { Step } from "../../order/graph.js";
import type { Change } from "../../plan/plan.js";
import { priorMeta } from "../../prior/meta.js";
import { describeConflict } from "../../prior/refresh.js";
import { givesArgument } from "../../prior/state-index.js";
import { applyIgnoreChanges } from "../../providers/contract/rules.js";
import type { Provider, RemoteObject, Reply } from "../../providers/provider.js";
import { hasFailed } from "../../providers/reply.js";
import { destroyProvisioners } from "../../references/removals.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { unknownAsNull } from "../../values/inspect.js";
import { entryOf, isMapping, nullValue, type Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";
import { classify, Refusal, verdictOnly } from "../failure.js";
import type { Attempt, Done } from "../runner.js";
import { hasLiveDuplicate } from "./duplicates.js";
import { runProvisioners } from "./provisioners.js";
import { watchCall } from "./watch.js";

/** A provider that dies this often over one object will do so again. */
const MOST_CRASHES = 3;

function withAttributes(value: Value, changes: readonly Readonly<{ attribute: string; value?: Value }>[]): Value {
  if (!isMapping(value) || changes.length === 0) return value;
  const entries = new Map(value.entries);
  for (const change of changes) if (change.value) entries.set(change.attribute, change.value);
  return { ...value, entries };
}

/** A cloud's provider that is stopped while it waits can report success for an object that is still there. */
function wasCutOff({ source, usable }: Provider): boolean {
  return !usable && isKnownCloud(source);
}

function cutOff(): Refusal {
  const detail = "The provider was stopped during the call, so the object stays in state until a read finds it gone.";
  return new Refusal(
    [problem("delete-unfinished", "The delete may not have finished", detail)],
    verdictOnly("transient"),
  );
}

/** The record that a change deletes, which a replacement that made the new one first has deposed. */
export function doomedRecord({ session, deposed }: ApplyState, { key, address }: Change): StoredObject {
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
    const provider = await client.process();
    this.#meta = await priorMeta(this.applying, this.#change.address, provider.source);
    const needsRead = this.#isTried || client.unproved !== undefined;
    if (needsRead && !(await this.#isAlive(client, provider))) {
      return { ...this.#dropRecord(), gone: !this.#isTried };
    }
    await this.#refuseForeignContents(provider);
    await this.#provision();
    // A create may return at any moment, so that is asked again before each call that changes the object.
    if (this.#toLift.length > 0 && !this.#hasLiveDuplicate()) await this.#liftGuards(provider);
    return this.#hasLiveDuplicate() ? this.#dropRecord() : this.#delete(provider, attempt);
  }

  #hasLiveDuplicate(): boolean {
    return hasLiveDuplicate(this.applying, this.#change, this.#value);
  }

  #dropRecord(intent?: number): Done {
    this.applying.session.record({ remove: [keyOf(this.#record)] }, intent);
    return { kind: "done" };
  }

  #remote(value = this.#value): RemoteObject {
    return { value, private: this.#record.private, identity: this.#record.identity };
  }

  #refusal(reply: Reply): Refusal {
    const errors = errorsIn(this.applying.context, reply, { address: this.#change.key, range: this.#change.range });
    if (!reply.lost) return new Refusal(errors, classify(this.#change, reply));
    return new Refusal(errors, verdictOnly(++this.#crashes < MOST_CRASHES ? "transient" : "final"));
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
    this.applying.session.record({ put: [this.#record] }, intent);
  }

  /** A delete that failed may have worked in part, or after all. */
  async #isAlive(client: ProviderClient, provider: Provider): Promise<boolean> {
    const { key, address } = this.#change;
    const answer = await provider.read(address.type, this.#remote(), this.#meta);
    const reply = await confirmAbsence(provider, address.type, this.#value, answer);
    if (hasFailed(reply)) throw this.#refusal(reply);
    if (reply.value.kind === "null") {
      if (wasCutOff(provider)) throw cutOff();
      if (client.unproved === undefined) return false;
      throw new DiagnosticError([describeUnproved(client.address, key, client.unproved)]);
    }
    const conflict = identityConflict(provider.source, address.type, this.#value, reply.value);
    if (conflict !== undefined) throw new DiagnosticError([describeConflict(this.applying.context, key, conflict)]);
    this.#keep(reply);
    return true;
  }

  async #refuseForeignContents(provider: Provider): Promise<void> {
    const { address } = this.#change;
    const isGiven = (name: string): boolean | undefined => givesArgument(this.applying.context, address, name);
    const contents = await findContents({ provider, type: address.type, value: this.#value, isGiven });
    if (!contents) return;
    const { text, ...classification } = contents;
    throw new Refusal(
      [problem("not-empty", "Deleting it would take other objects along", this.applying.context.secrets.text(text))],
      classification,
    );
  }

  /** As in the stock engines, none runs for an object that is tainted, or deposed by `create_before_destroy`. */
  async #provision(): Promise<void> {
    const { address, provisioned, deposed, action, newFirstBecause } = this.#change;
    const isDeposed = deposed !== undefined || (action === "create-then-delete" && newFirstBecause === undefined);
    if (this.#isProvisioned || !provisioned?.destroy || this.#record.tainted || isDeposed) return;
    this.#isProvisioned = true;
    const { provisioners, module } = destroyProvisioners(this.applying.context, address);
    // They can refer only to their own object and to paths, so no other part of the module is evaluated.
    const scope = new ModuleInstance(this.applying.clients.prior.root().resources, module);
    await runProvisioners(this.applying, this.step, provisioners, scope, {
      ...instanceForKey(address.key),
      self: this.#value,
    });
  }

  async #liftGuards(provider: Provider): Promise<void> {
    const { address, schema } = this.#change;
    const lifted = withAttributes(this.#value, this.#toLift);
    const intent = await this.applying.intend({ action: "update", address, deposed: this.#record.deposed });
    // Ignoring every change semaphore an object into the configuration that would give it.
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
      if (hasFailed(reply)) throw this.#refusal(reply);
      fail("provider-bug", "Provider produced null object", "It gave no object after the update that lifts the guard.");
    }
    this.#keep(reply, intent);
    this.#toLift = [];
  }

  async #delete(provider: Provider, attempt: Attempt): Promise<Done> {
    const { applying } = this;
    const { key, range, address, schema, lifts = [], plannedPrivate } = this.#change;
    const intent = await applying.intend({ action: "delete", address, deposed: this.#record.deposed });
    const nothing = nullValue(schema.block.type);
    const privateData = this.#isTried ? this.#record.private : (plannedPrivate ?? this.#record.private);
    this.#isTried = true;
    const answer = await provider.apply({
      type: address.type,
      prior: withAttributes(this.#value, lifts),
      planned: { value: nothing, private: privateData, identity: this.#record.identity },
      config: nothing,
      meta: this.#meta,
      onLog: watchCall(applying.context, this.#change, attempt),
    });
    const reply = await confirmAbsence(provider, address.type, this.#value, answer);
    const gaveNothing = reply.value.kind === "null";
    if (gaveNothing && !hasFailed(reply) && !wasCutOff(provider)) {
      const done = this.#dropRecord(intent);
      accepted(applying.context, reply, { address: key, range });
      return done;
    }

    if (gaveNothing || reply.lost) applying.session.record({}, intent);
    else this.#keep(reply, intent);
    if (hasFailed(reply)) throw this.#refusal(reply);
    if (gaveNothing) throw cutOff();
    return fail(
      "provider-bug",
      "Provider did not delete the object",
      "It reported no error, yet gave the object back. This is a bug in the provider.",
    );
  }
}
