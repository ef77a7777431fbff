// Reads, from a provider's log, what its data source leaves out of an answer.
import { ignoreErrors } from "../base/errors.js";
import type { Item, LoggedAnswer, Query } from "../clouds/relations.js";
import type { LogEntry, Provider } from "../providers/provider.js";
import { within } from "../providers/within.js";
import { impliedValueFromJson } from "../values/json.js";
import { ValueError } from "../values/error.js";
import type { ProviderClient } from "./client.js";
import { readDataSource } from "./lookup.js";

type Items = readonly Item[] | undefined;

/** An entry is written before its call's answer, but may be read after it. */
const ENTRY_LIMIT_MS = 3000;

function itemsIn(entry: LogEntry, { field, read }: LoggedAnswer): Items {
  const body = entry[field];
  try {
    return typeof body === "string" ? read(impliedValueFromJson(body)) : undefined;
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

/** Such a log is slow and holds secrets. So it has a process of its own, which starts with the first question. */
export class LoggedAnswers {
  #process: Promise<Provider | undefined> | undefined;
  #last: Promise<Items> = Promise.resolve(undefined);
  #onEntry: ((entry: LogEntry) => void) | undefined;

  constructor(private readonly client: Pick<ProviderClient, "startAnother">) {}

  /** One question at a time, since an entry does not say which call it is of. Nothing if there is no answer. */
  ask(query: Query, logged: LoggedAnswer): Promise<Items> {
    return (this.#last = this.#last.then(() => this.#askAlone(query, logged)));
  }

  async #askAlone({ dataSource, arguments: given }: Query, logged: LoggedAnswer): Promise<Items> {
    const provider = await (this.#process ??= this.client
      .startAnother({ env: logged.env, takeLog: (entry) => this.#onEntry?.(entry) })
      .catch(ignoreErrors));
    if (!provider) return undefined;
    const heard = new Promise<Items>((resolve) => {
      this.#onEntry = (entry) => {
        const items = itemsIn(entry, logged);
        if (items) resolve(items);
      };
    });
    const { error } = await readDataSource(provider, dataSource, given);
    const items = error === undefined ? await within(ENTRY_LIMIT_MS, heard) : undefined;
    this.#onEntry = undefined;
    if (items) return items;
    // Its entry may still come, and be taken for that of the next question.
    this.#process = Promise.resolve(undefined);
    await provider.close();
    return undefined;
  }
}
