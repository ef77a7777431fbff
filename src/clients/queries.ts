// Puts a table's questions to a provider's data sources. An answer says whether it is the whole of it.
import { getOrCreate } from "../base/maps.js";
import { valuesAt } from "../clouds/attributes.js";
import type { Item, LoggedAnswer, Query } from "../clouds/relations.js";
import { classifyError } from "../clouds/rules/errors.js";
import { passesWithTime } from "../clouds/verdict.js";
import type { Value } from "../values/value.js";
import { Backoff } from "./backoff.js";
import type { ProviderClient } from "./client.js";
import { readDataSource, type Answer } from "./lookup.js";

/** Only a listing that is `complete` shows that something is not there. */
export type Listed<T> = Readonly<{ items: readonly T[] }> &
  Readonly<{ status: "complete" | "cut-short" } | { status: "failed"; error: string }>;

/** Asks again while the error is one that passes. */
export async function askPatiently<T>(client: ProviderClient, ask: () => Promise<Answer<T>>): Promise<Answer<T>> {
  const backoff = new Backoff(client.context);
  for (;;) {
    const answer = await ask();
    if (answer.error === undefined) return answer;
    const { verdict } = classifyError(client.address.source, answer.error);
    if (!passesWithTime(verdict) || !(await backoff.wait(client.providerKey, answer.error))) return answer;
  }
}

const keyOf = (query: Query): string => JSON.stringify([query.dataSource, query.arguments]);

/** One look at the service: a question is asked once, however many containers lead to it. */
export class Lister {
  readonly #answers = new Map<string, Promise<Answer<Value>>>();
  readonly #logged = new Map<string, Promise<readonly Item[] | undefined>>();

  /** The scheduler, which retries by itself, asks only `once`. */
  constructor(
    readonly client: ProviderClient,
    private readonly tries: "once" | "with retries",
  ) {}

  async list(queries: readonly Query[]): Promise<Listed<Item>> {
    const parts = await Promise.all(queries.map((query) => this.#follow(query)));
    const items = parts.flatMap((part) => part.items);
    return { ...(parts.find(({ status }) => status !== "complete") ?? { status: "complete" }), items };
  }

  async #follow(query: Query): Promise<Listed<Item>> {
    const { found, error } = await this.#ask(query);
    if (error !== undefined) {
      return query.none?.test(error) ? { status: "complete", items: [] } : { status: "failed", error, items: [] };
    }
    const read = valuesAt(found, query.results).flatMap((result) => (result.kind === "null" ? [] : query.read(result)));
    if (query.logged && read.some((one) => "without" in one)) {
      const named = await this.#askLog(query, query.logged);
      // Where the two answers disagree, the one without names stands.
      if (named?.length === read.length) return { status: "complete", items: named };
    }
    const further = await this.list(read.filter((one) => "dataSource" in one));
    return { ...further, items: [...read.filter((one) => "name" in one), ...further.items] };
  }

  #askLog(query: Query, logged: LoggedAnswer): Promise<readonly Item[] | undefined> {
    return getOrCreate(this.#logged, keyOf(query), () => this.client.loggedAnswers.ask(query, logged));
  }

  #ask(query: Query): Promise<Answer<Value>> {
    const { dataSource, arguments: given } = query;
    const { client } = this;
    const once = async (): Promise<Answer<Value>> => {
      const provider = await client.process();
      return client.limited({ sort: `list ${dataSource}` }, () => readDataSource(provider, dataSource, given));
    };
    return getOrCreate(this.#answers, keyOf(query), () =>
      this.tries === "once" ? once() : askPatiently(client, once),
    );
  }
}
