// Brings each record up to the provider's schema, and asks the provider what has become of its object.
import { shortSource, type ProviderAddress } from "../addresses/provider.js";
import { DiagnosticError, problem, type Diagnostic } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { confirmAbsence } from "../clients/absence.js";
import { announce } from "../clients/activity.js";
import type { ProviderClient } from "../clients/client.js";
import { Expired, Unreachable, type Subject } from "../clients/replies.js";
import { describeUnproved } from "../clients/scope-messages.js";
import { identityConflict } from "../clouds/rules/knowledge.js";
import type { RunContext } from "../evaluate/context.js";
import { providerDeclaration, providerFor } from "../evaluate/provider-settings.js";
import { recordOf, resourceSchema, storedValue, withSensitivity } from "../evaluate/schemas.js";
import type { RemoteObject, ResourceSchema } from "../providers/provider.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { unknownAsNull } from "../values/inspect.js";
import { pathsEqual } from "../values/path.js";
import type { Path, Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { priorMeta } from "./meta.js";
import { declarationOf, type StateIndex } from "./state-index.js";

/** What is known of an object before any change. Values carry their marks. */
export type PriorObject = Readonly<{
  /** The record to keep, which for an object that is gone is the last one. */
  object: StoredObject;
  schema: ResourceSchema;
  /** As state had it. */
  recorded: Value;
  /** As it is now; null when it is gone. */
  value: Value;
  /** The provider could not be reached, so `value` is only what state had. */
  unreachable?: Unreachable;
}>;

export function describeConflict({ secrets }: RunContext, key: string, conflict: string): Diagnostic {
  const detail =
    `The provider found an object by the name of ${key}, but it is not the one in state: ${secrets.text(conflict)}\n\n` +
    "The sign-in may be wrong, or someone made the object anew. In that case, use `rewild state rm` and import it.";
  return { ...problem("other-object", "Another object has this name", detail), address: key };
}

function samePaths(a: readonly Path[], b: readonly Path[]): boolean {
  return a.length === b.length && a.every((path, index) => pathsEqual(path, b[index] ?? []));
}

/** The means of asking about one object. */
type Inquiry = Readonly<{
  object: StoredObject;
  schema: ResourceSchema;
  client: ProviderClient;
  subject: Subject;
  meta?: Value;
  /** Why "not found" cannot be believed, if it cannot. */
  unproved?: string;
}>;

/** Equal parts are kept once, which counts in a state of a hundred thousand objects. */
function refreshedRecord({ object, schema, client }: Inquiry, current: RemoteObject): StoredObject {
  const record = recordOf(current, schema);
  const attributes = record.attributes === object.attributes ? object.attributes : record.attributes;
  const sensitivePaths = samePaths(record.sensitivePaths, object.sensitivePaths)
    ? object.sensitivePaths
    : record.sensitivePaths;
  return { ...object, ...record, attributes, sensitivePaths, provider: client.address };
}

export class Refresher {
  readonly #priors = new Map<StoredObject, Promise<PriorObject>>();
  /** The results so far, by key. */
  readonly results = new Map<string, PriorObject>();

  /** `movedFrom` gives the type that an object had before a `moved` block. */
  constructor(
    private readonly context: RunContext,
    private readonly index: StateIndex,
    private readonly clients: ProviderClients,
    private readonly reads: boolean,
    private readonly movedFrom: (key: string) => string | undefined,
  ) {}

  refresh(object: StoredObject): Promise<PriorObject> {
    return getOrCreate(this.#priors, object, async () => {
      const key = keyOf(object);
      const prior = await this.#refresh(object, key);
      this.results.set(key, prior);
      return prior;
    });
  }

  /** The record as it stands, without a call. */
  async recorded(object: StoredObject): Promise<PriorObject> {
    const provider = this.index.providerOf(object);
    const schema = await resourceSchema(this.context, provider.source, object.address);
    const value = storedValue(object, schema);
    this.context.secrets.learn(value);
    return { object: { ...object, provider }, schema, recorded: value, value };
  }

  async #refresh(object: StoredObject, key: string, mayRenew = true): Promise<PriorObject> {
    const { context } = this;
    const declared = declarationOf(context, object.address);
    const provider = await this.#providerOf(object);
    const { type, mode } = object.address;
    const range = declared?.resource.range;
    const schema = await resourceSchema(context, provider.source, { mode, type, range });
    let used: ProviderClient | undefined;
    try {
      const client = (used = await this.clients.before(provider));
      await client.process();
      const hasChangedInstance = provider.key !== this.index.providerOf(object).key;
      const unproved = hasChangedInstance ? await client.confirm(object) : undefined;
      const meta = await priorMeta({ context, clients: this.clients }, object.address, provider.source);
      const subject = { address: key, range };
      return await context.concurrency.run(client.providerKey, { sort: type }, () =>
        this.#examine({ object, schema, client, subject, meta, unproved }),
      );
    } catch (error) {
      if (error instanceof Expired && used && mayRenew) {
        this.clients.renew(used);
        return this.#refresh(object, key, false);
      }
      if (!(error instanceof Unreachable)) throw error;
      return { ...(await this.recorded(object)), unreachable: error };
    }
  }

  /** With `for_each` on the provider, today's key counts while the instance is configured, and state's after that. */
  async #providerOf(object: StoredObject): Promise<ProviderAddress> {
    const known = this.index.providerOf(object);
    if (known.alias === undefined || !providerDeclaration(this.context, known)?.block.forEach) return known;
    const declared = declarationOf(this.context, object.address);
    if (!declared) return known;
    try {
      const module = await this.clients.prior.root().descend(object.address.module);
      const instance = (await module?.instancesByKey(declared.resource.repetition))?.get(object.address.key);
      return module && instance ? await providerFor(module, declared.resource, instance) : known;
    } catch (error) {
      ignoreErrors(error);
      return known;
    }
  }

  async #examine(inquiry: Inquiry): Promise<PriorObject> {
    const { context } = this;
    const { object, schema, client } = inquiry;
    const upgraded = await this.#upgrade(inquiry);
    const recorded = withSensitivity(upgraded.value, object.sensitivePaths, schema);
    context.secrets.learn(recorded);
    const asRecorded = { ...upgraded, value: recorded };
    // Without proof of the scope, only finding the object shows that a delete would go to the right place.
    const mustRead = this.reads || (inquiry.unproved ?? client.unproved) !== undefined;
    const current = mustRead ? await this.#read(inquiry, upgraded, recorded) : asRecorded;
    const { value } = current;
    return { object: refreshedRecord(inquiry, value.kind === "null" ? asRecorded : current), schema, recorded, value };
  }

  async #upgrade({ object, schema, client, subject }: Inquiry): Promise<RemoteObject> {
    const { type } = object.address;
    const { source } = object.provider;
    const formerType = this.movedFrom(keyOf(object));
    const isConverted =
      formerType !== undefined && (formerType !== type || shortSource(source) !== shortSource(client.address.source));
    const upgraded = await client.ask(subject, async (provider) => {
      const reply = await (isConverted
        ? provider.move({ source, type: formerType, object }, type)
        : provider.upgrade(type, object));
      // A complaint may quote the record, whose secrets are not known yet.
      if (reply.diagnostics.length > 0) this.context.secrets.learn(storedValue(object, schema));
      return reply;
    });
    if (upgraded.value.kind === "null") {
      const detail = `${client.providerKey} gave nothing for this object's record. This is a bug in the provider.`;
      throw new DiagnosticError([{ ...problem("provider-bug", "Provider produced null object", detail), ...subject }]);
    }
    return { value: upgraded.value, private: upgraded.private ?? object.private, identity: upgraded.identity };
  }

  /** The object as it is now, marked. Its value is null only when that can be believed. */
  async #read(inquiry: Inquiry, upgraded: RemoteObject, recorded: Value): Promise<RemoteObject> {
    const { context } = this;
    const { object, schema, client, subject, meta } = inquiry;
    const { type } = object.address;
    const done = announce(context, "refresh", object, recorded);
    const read = await client.ask(subject, async (provider) => {
      const reply = await provider.read(type, upgraded, meta);
      return reply.value.kind === "null" ? confirmAbsence(provider, type, upgraded.value, reply) : reply;
    });
    client.answered();
    done();
    if (read.value.kind === "null") {
      const unproved = inquiry.unproved ?? client.unproved;
      if (unproved === undefined) return read;
      throw new DiagnosticError([describeUnproved(client.address, keyOf(object), unproved)]);
    }
    const current = { value: recorded, private: read.private, identity: read.identity ?? upgraded.identity };
    if (identical(read.value, upgraded.value)) return current;

    const value = withSensitivity(unknownAsNull(read.value), object.sensitivePaths, schema);
    context.secrets.learn(value);
    const conflict = identityConflict(client.address.source, type, recorded, value);
    if (conflict !== undefined) throw new DiagnosticError([describeConflict(context, keyOf(object), conflict)]);
    return { ...current, value };
  }
}
