// Brings each record up to the provider's schema, and asks the provider what has become of its object.
import { shortSource, type ProviderAddress } from "../addresses/provider.js";
import { problem, raise } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { doubtAfterFailedDelete } from "../clients/absence/unfinished.js";
import { reconsider } from "../clients/absence/vanished.js";
import type { ProviderClient } from "../clients/client.js";
import { announce } from "../clients/events.js";
import { doubtError, type Doubt } from "../clients/reading.js";
import { recordOf, storedValue, withSensitivity } from "../clients/records.js";
import { CallError, type Subject } from "../clients/replies.js";
import type { ScopeProof } from "../clients/scope/proof.js";
import { providerFor } from "../evaluate/provider-settings.js";
import type { RemoteObject, ResourceSchema } from "../providers/provider.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { unknownAsNull } from "../values/inspect.js";
import { pathsEqual } from "../values/path.js";
import { nullValue, type Path, type Value } from "../values/value.js";
import type { PriorReader } from "./reader.js";

/** What is known of an object before any change. Values carry their marks. */
export type PriorObject = Readonly<{
  /** The record to keep, which for an object that is gone is the last one. */
  object: StoredObject;
  schema: ResourceSchema;
  /** As state had it. */
  recorded: Value;
  /** As it is now; null when it is gone. */
  value: Value;
  /** Why `value` is only what state had. After `refresh`, that can only be a provider out of reach. */
  doubt?: Doubt;
}>;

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
  proof?: ScopeProof;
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
  readonly #examined = new Map<StoredObject, Promise<PriorObject>>();
  /** The results so far, by key. */
  readonly results = new Map<string, PriorObject>();

  constructor(
    private readonly reader: PriorReader,
    private readonly reads: boolean,
  ) {}

  refresh(object: StoredObject): Promise<PriorObject> {
    return getOrCreate(this.#priors, object, async () => {
      const key = keyOf(object);
      const prior = await this.examined(object);
      const { doubt } = prior;
      if (doubt && !(doubt.kind === "failed" && doubt.failure.verdict === "unreachable")) {
        throw doubtError(doubt, key);
      }
      this.results.set(key, prior);
      return prior;
    });
  }

  /** What `refresh` goes by, with every doubt left to the caller. */
  examined(object: StoredObject): Promise<PriorObject> {
    return getOrCreate(this.#examined, object, () => this.examine(object));
  }

  /** As with `-refresh=false`, which still reads where the scope has no proof. Nothing when only a refresh will do. */
  async withoutRead(object: StoredObject): Promise<PriorObject | undefined> {
    if (this.#examined.has(object)) return undefined;
    const prior = await this.examine(object, { reads: false });
    return prior.doubt || prior.schema.version !== object.schemaVersion ? undefined : prior;
  }

  /** Lets what `withoutRead` gave stand as the result, unless the object has been asked about meanwhile. */
  leaveUnread(object: StoredObject, prior: PriorObject): boolean {
    if (this.#examined.has(object)) return false;
    this.results.set(keyOf(object), prior);
    return true;
  }

  /** The record as it stands, without a call. */
  async recorded(object: StoredObject): Promise<PriorObject> {
    const provider = this.reader.index.providerOf(object);
    const schema = await this.reader.context.schemas.resource(provider.source, object.address);
    const value = storedValue(object, schema);
    this.reader.context.secrets.learn(value);
    return { object: { ...object, provider }, schema, recorded: value, value };
  }

  /** As `refresh`, but it leaves every doubt to the caller. */
  async examine(
    object: StoredObject,
    { key = keyOf(object), reads = this.reads, mayRenew = true } = {},
  ): Promise<PriorObject> {
    const { context, clients } = this.reader;
    const declared = context.graph.declarationOf(object.address);
    const provider = await this.#providerOf(object);
    const { type, mode } = object.address;
    const range = declared?.resource.range;
    const schema = await context.schemas.resource(provider.source, { mode, type, range });
    const client = await clients.before(provider);
    let prior: PriorObject;
    let proof: ScopeProof | undefined;
    try {
      proof = await client.proofOfMoved(object);
      const meta = await clients.meta(object.address, provider.source);
      const subject = { address: key, range };
      prior = await client.limited({ sort: type }, () =>
        this.#ask({ object, schema, client, subject, meta, proof }, reads),
      );
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      prior = { ...(await this.recorded(object)), doubt: { kind: "failed", failure: error.failure } };
    }
    if (prior.doubt?.kind !== "failed") return prior;
    const { failure } = prior.doubt;
    if (!mayRenew || failure.verdict !== "expired") {
      const reading = await reconsider(client, { type, value: prior.recorded, proof }, failure);
      if (reading.kind !== "gone") return { ...prior, doubt: reading };
      return { ...prior, value: nullValue(schema.block.type), doubt: undefined };
    }
    clients.renew(client);
    return this.examine(object, { key, reads, mayRenew: false });
  }

  /** With `for_each` on the provider, today's key counts while the instance is configured, and state's after that. */
  async #providerOf(object: StoredObject): Promise<ProviderAddress> {
    const known = this.reader.index.providerOf(object);
    if (known.alias === undefined || !this.reader.context.graph.providerDeclaration(known)?.block.forEach) return known;
    const declared = this.reader.context.graph.declarationOf(object.address);
    if (!declared) return known;
    try {
      const module = await this.reader.clients.root.descend(object.address.module);
      const instance = (await module?.instancesByKey(declared.resource.repetition))?.get(object.address.key);
      return module && instance ? await providerFor(module, declared.resource, instance) : known;
    } catch (error) {
      ignoreErrors(error);
      return known;
    }
  }

  async #ask(inquiry: Inquiry, reads: boolean): Promise<PriorObject> {
    const { object, schema, client, subject, meta, proof } = inquiry;
    const upgraded = await this.#upgrade(inquiry);
    const recorded = this.#marked(upgraded.value, inquiry);
    const current = { ...upgraded, value: recorded };
    const as = (kept: RemoteObject, value = kept.value): PriorObject => ({
      object: refreshedRecord(inquiry, kept),
      schema,
      recorded,
      value,
    });
    // Without proof of the scope, only finding the object shows that a delete would go to the right place.
    const wasDeleted = this.reader.wasDeleted(keyOf(object));
    if (!reads && !wasDeleted && !object.deleteFailed && (await client.isProved(proof))) return as(current);

    const question = { type: object.address.type, current, subject, meta, proof, needsNoProof: wasDeleted };
    const done = announce(this.reader.clients.pool.context, "refresh", object, recorded);
    const reading = await client.read(question, "with retries");
    if (reading.kind !== "failed") done();
    const stop = object.deleteFailed && !wasDeleted && reading.kind === "gone" && doubtAfterFailedDelete(object);
    if (stop) raise(stop);
    // A delete that succeeded is the proof that "not found" lacks.
    const isGone = reading.kind === "gone" || (wasDeleted && reading.kind !== "present" && reading.kind !== "failed");
    if (isGone) return as(current, nullValue(schema.block.type));
    if (reading.kind !== "present") return { ...as(current), doubt: reading };
    const { value, identity = upgraded.identity } = reading.object;
    const now = identical(value, upgraded.value) ? recorded : this.#marked(unknownAsNull(value), inquiry);
    const found = as({ value: now, private: reading.object.private, identity });
    return object.deleteFailed ? { ...found, object: { ...found.object, deleteFailed: undefined } } : found;
  }

  #marked(value: Value, { object, schema }: Inquiry): Value {
    const marked = withSensitivity(value, object.sensitivePaths, schema);
    this.reader.context.secrets.learn(marked);
    return marked;
  }

  async #upgrade({ object, schema, client, subject }: Inquiry): Promise<RemoteObject> {
    const { type } = object.address;
    const { source } = object.provider;
    const formerType = this.reader.previous.get(keyOf(object))?.type;
    const isConverted =
      formerType !== undefined && (formerType !== type || shortSource(source) !== shortSource(client.address.source));
    const upgraded = await client.ask(subject, async (provider) => {
      const reply = await (isConverted
        ? provider.move({ source, type: formerType, object }, type)
        : provider.upgrade(type, object));
      // A complaint may quote the record, whose secrets are not known yet.
      if (reply.diagnostics.length > 0) this.reader.context.secrets.learn(storedValue(object, schema));
      return reply;
    });
    if (upgraded.value.kind === "null") {
      const detail = `${client.providerKey} gave nothing for this object's record. This is a bug in the provider.`;
      raise({ ...problem("provider-bug", "Provider produced null object", detail), ...subject });
    }
    return { value: upgraded.value, private: upgraded.private ?? object.private, identity: upgraded.identity };
  }
}

/** For a plan that has no use for an object that is out of reach. */
export function requireReached({ object, doubt }: PriorObject): void {
  if (doubt) throw doubtError(doubt, keyOf(object));
}
