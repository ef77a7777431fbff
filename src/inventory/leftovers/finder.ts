// Puts the tables' queries to one provider, and reads what they find. It changes nothing.
import { errorsOf, throwIfInterrupted } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import { lookUp, readDataSource } from "../../clients/lookup.js";
import { textAt, textsOf, valuesAt } from "../../clouds/attributes.js";
import type { Lookup } from "../../clouds/cloud.js";
import type { Leftovers, Query, Sighting } from "../../clouds/leftovers.js";
import { errorText } from "../../clouds/rules/errors.js";
import { leftoversOf } from "../../clouds/rules/leftovers.js";
import type { Provider, ProviderSchema, RemoteObject, Reply } from "../../providers/provider.js";
import { within } from "../../providers/within.js";
import { ConversionError } from "../../values/convert.js";
import { valueFromJson } from "../../values/json.js";
import { fromPlain } from "../../values/plain.js";
import { coerceToSchema } from "../../values/schema.js";
import { nullValue, type Value } from "../../values/value.js";

/** `isLimit` tells what the provider cannot do from what went wrong. */
export type Miss = Readonly<{ error: string; isLimit?: boolean; isCrash?: boolean }>;

/** What a query gave. With a `miss`, there may be more. */
export type Sightings = Readonly<{ objects: readonly Sighting[]; miss?: Miss }>;

export type Examined =
  | Readonly<{ kind: "alive"; type: string; object: RemoteObject }>
  | Readonly<{ kind: "gone" }>
  | (Readonly<{ kind: "failed" }> & Miss);

/** A query that finds more is cut short, and says so. */
const MOST_FOUND = 100_000;

const MOST_TRIES = 3;

const GONE: Examined = { kind: "gone" };
const missed = (miss: Miss): Sightings => ({ objects: [], miss });
const lacks = (what: string): Miss => ({ error: `this version of the provider cannot ${what}`, isLimit: true });

function missIn(reply: Reply): Miss | undefined {
  const error = errorText(reply.diagnostics);
  return error === undefined ? undefined : { error, isCrash: reply.lost };
}

const sightingKey = ({ types, id, importId, identity }: Sighting): string =>
  JSON.stringify([types, identity ?? importId ?? id]);

/** For each call of a search that only names. A clean destroy must not wait long for a service that is out of reach. */
export const NAMING_LIMIT_MS = 20_000;
export const SWEEP_LIMIT_MS = 5 * 60_000;

/** A provider that has signed in. */
export type Connection = Readonly<{ client: ProviderClient; schema: ProviderSchema }>;

export async function connectionTo(client: ProviderClient): Promise<Connection> {
  return { client, schema: (await client.process()).schema };
}

/** Each answer is kept, so a finder serves one look at the cloud. */
export class Finder {
  readonly client: ProviderClient;
  readonly schema: ProviderSchema;
  readonly table: Leftovers;
  private readonly examined = new Map<string, Promise<Examined>>();
  private readonly outer = new Map<Query, Promise<Sightings>>();
  /** What went unanswered once is not asked again, so that a service that is out of reach costs one wait. */
  private readonly silent = new Set<string>();
  private lastRetry: Promise<unknown> = Promise.resolve();

  constructor(
    { client, schema }: Connection,
    private readonly limitMs: number,
  ) {
    this.client = client;
    this.schema = schema;
    this.table = leftoversOf(client.address.source, schema);
  }

  async run(query: Query, wanted: (value: Value) => boolean = () => true): Promise<Sightings> {
    switch (query.kind) {
      case "import":
        return { objects: [query.object] };
      case "list":
        return this.list(query.finds, query.arguments, wanted);
      case "data":
        return this.readEach(query);
    }
  }

  examine(object: Sighting): Promise<Examined> {
    return getOrCreate(this.examined, sightingKey(object), () => this.importAny(object));
  }

  /** The first result of a look-up that is about no object. */
  async lookUp(lookup: Lookup): Promise<string | undefined> {
    const { found } = await this.ask(lookup.dataSource, (provider) => lookUp(provider, lookup, nullValue()));
    return textsOf(found)[0];
  }

  /** One object that crashes the provider fails every call in flight, so those are then made again, one at a time. */
  async ask<T>(sort: string, work: Work<T>): Promise<T | Unanswered> {
    let { answer, hasCrashed } = await this.askOnce(sort, work);
    for (let tries = 1; hasCrashed && tries < MOST_TRIES; tries++) {
      const again = this.lastRetry.then(() => this.askOnce(sort, work));
      this.lastRetry = again;
      ({ answer, hasCrashed } = await again);
    }
    return answer;
  }

  /** Gives up after the time limit. */
  private async askOnce<T>(sort: string, work: Work<T>): Promise<{ answer: T | Unanswered; hasCrashed?: boolean }> {
    const late = { answer: { error: `no answer came in ${this.limitMs / 1000} seconds` } };
    try {
      return await this.client.limited({ sort: "search" }, async () => {
        throwIfInterrupted(this.client.context.signal);
        const provider = await this.client.process();
        if (this.silent.has(sort)) return late;
        const giveUp = new AbortController();
        const answer = await within(this.limitMs, work(provider, giveUp.signal), this.client.context.clock);
        if (answer !== undefined) return { answer, hasCrashed: !provider.usable };
        this.silent.add(sort);
        giveUp.abort();
        return late;
      });
    } catch (error) {
      return { answer: { error: describeErrors(error) } };
    }
  }

  private async list(type: string, given: object, wanted: (value: Value) => boolean): Promise<Sightings> {
    const block = this.schema.list(type)?.block;
    const config = block && coerceToSchema(fromPlain(given), block);
    if (!config || config instanceof ConversionError) return missed(lacks(`list ${type} in this way`));
    const reply = await this.ask(type, (provider, signal) =>
      provider.list({ type, config, withObjects: true, limit: MOST_FOUND, signal }),
    );
    if ("error" in reply) return missed(reply);
    // A listing can leave tags out, so an object that shows none is read before it is passed over.
    const objects = reply.objects
      .filter(({ value }) => !value || wanted(value) || Object.keys(this.table.tagsOf(value)).length === 0)
      .map(({ identity, displayName, value }) => ({
        types: [type],
        id: (value && textAt(value, "id")) ?? displayName,
        identity: identity.json,
      }));
    const isFull = reply.objects.length >= MOST_FOUND;
    return { objects, miss: isFull ? { error: `there are more than ${MOST_FOUND}` } : missIn(reply) };
  }

  private async readEach(query: DataQuery): Promise<Sightings> {
    const { forEach } = query;
    if (!forEach) return this.readData(query, {});
    const outer = await getOrCreate(this.outer, forEach.of, () => this.run(forEach.of));
    const names = outer.objects.map(({ id }) => id.slice(id.lastIndexOf("/") + 1));
    const parts = await Promise.all(names.map((name) => this.readData(query, { [forEach.argument]: name })));
    return { objects: parts.flatMap(({ objects }) => objects), miss: [outer, ...parts].find(({ miss }) => miss)?.miss };
  }

  private async readData(query: DataQuery, more: object): Promise<Sightings> {
    const { dataSource, results, sight } = query;
    if (!this.schema.resource("data", dataSource)) return missed(lacks(`read ${dataSource}`));
    const given = { ...query.arguments, ...more };
    const answer = await this.ask(dataSource, (provider) => readDataSource(provider, dataSource, given));
    if (answer.error !== undefined) return missed({ error: answer.error });
    const items = valuesAt(answer.found, results).filter(({ kind }) => kind !== "null");
    return { objects: items.flatMap((item) => sight(item) ?? []) };
  }

  /** It is gone only if every type that it could be says so. */
  private async importAny(object: Sighting): Promise<Examined> {
    let outcome = GONE;
    for (const type of object.types) {
      if (!this.schema.resource("managed", type)) return { kind: "failed", ...lacks(`import ${type}`) };
      const answer = await this.ask(type, (provider) => this.importAs(provider, type, object));
      const examined: Examined = "kind" in answer ? answer : { kind: "failed", ...answer };
      if (examined.kind === "alive") return examined;
      if (outcome.kind === "gone") outcome = examined;
    }
    return outcome;
  }

  private async importAs(provider: Provider, type: string, object: Sighting): Promise<Examined> {
    const { id, identity, importIdFrom } = object;
    const looked = importIdFrom && (await lookUp(provider, importIdFrom, nullValue()));
    if (looked?.error !== undefined) return this.table.gone.test(looked.error) ? GONE : { kind: "failed", ...looked };
    const importId = textsOf(looked?.found)[0] ?? object.importId;
    const shape = provider.schema.identity(type)?.block.type;
    const key = identity !== undefined && shape ? { identity: valueFromJson(identity, shape) } : { id: importId ?? id };
    const imported = await provider.import(type, key);
    const refused = missIn(imported);
    if (refused) return !refused.isCrash && this.table.gone.test(refused.error) ? GONE : { kind: "failed", ...refused };
    const stub = imported.objects.find((each) => each.type === type);
    if (!stub) return { kind: "failed", error: "the provider imported nothing" };

    const { diagnostics, lost, ...read } = await provider.read(type, stub);
    const failed = missIn({ diagnostics, lost });
    if (failed) return { kind: "failed", ...failed };
    if (read.value.kind !== "null") return { kind: "alive", type, object: read };
    // A provider that was told to stop may answer anything.
    return provider.usable ? GONE : { kind: "failed", error: "the provider was stopped" };
  }
}

type Work<T> = (provider: Provider, signal: AbortSignal) => Promise<T>;
type DataQuery = Extract<Query, { kind: "data" }>;
type Unanswered = Readonly<{ error: string; found?: undefined }>;

/** The first lines of what was thrown for a provider that cannot be used. Any other exception is thrown again. */
export function describeErrors(error: unknown): string {
  return [...new Set(errorsOf(error).map(({ summary, detail }) => `${summary}: ${detail}`))].join("\n");
}
