// The providers of one run. A direct apply goes on with those that made its plan, wherever the settings are equal.
import { formatProvider, type ProviderAddress, type ProviderSource } from "../addresses/provider.js";
import { append, getOrCreate } from "../base/maps.js";
import type { Provider } from "../providers/provider.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import type { Value } from "../values/value.js";
import { ProviderClient, startOptions } from "./client.js";
import type { CallContext } from "./context.js";
import { DataReader } from "./data-reader.js";
import type { Expected } from "./scope/check.js";

export class ClientPool {
  readonly data: DataReader;
  /** The keys of the prior records that tell nothing of a scope, as when the run has deleted their objects. */
  readonly deleted = new Set<string>();
  readonly #shared = new Map<string, ProviderClient[]>();
  readonly #all = new Map<string, ProviderClient[]>();
  readonly #expired = new WeakSet<ProviderClient>();

  constructor(readonly context: CallContext) {
    this.data = new DataReader(context);
  }

  client(address: ProviderAddress, settings: Value, expected: Expected): ProviderClient {
    const shared = getOrCreate(this.#shared, formatProvider(address), () => []);
    let client = shared.find((one) => identical(one.settings, settings));
    if (!client) shared.push((client = this.separateClient(address, settings, expected)));
    return client;
  }

  /** For an endpoint that is another although its settings may be the same. */
  separateClient(address: ProviderAddress, settings: Value, expected: Expected): ProviderClient {
    const { objects } = expected;
    const remaining = (): readonly StoredObject[] =>
      this.deleted.size === 0 ? objects() : objects().filter((object) => !this.deleted.has(keyOf(object)));
    const client = new ProviderClient(this.context, address, settings, { ...expected, objects: remaining });
    append(this.#all, client.providerKey, client);
    return client;
  }

  /** Has credentials read again, and the provider started again. False when another call has seen to that. */
  renew(expired: ProviderClient): boolean {
    if (this.#expired.has(expired)) return false;
    this.#expired.add(expired);
    this.#shared.delete(expired.providerKey);
    this.data.forget();
    return true;
  }

  /** Those who have the client go on with it. Anyone else gets a new process. */
  stopSharing(client: ProviderClient): void {
    const others = this.#shared.get(client.providerKey)?.filter((one) => one !== client);
    if (others) this.#shared.set(client.providerKey, others);
  }

  isRunning(address: ProviderAddress): boolean {
    return this.#all.get(formatProvider(address))?.some(({ ready }) => ready) ?? false;
  }

  /** Any process of the provider that is up, for calls that its settings do not bear on. */
  running(source: ProviderSource): Provider | undefined {
    return [...this.#shared.values()].flat().find(({ address, ready }) => address.source === source && ready)?.ready;
  }

  /** Makes every call in flight to a provider configuration return. */
  async stop(providerKey: string): Promise<void> {
    await Promise.all((this.#all.get(providerKey) ?? []).map((client) => client.stop()));
  }

  /** Starts a process in the background, so that it is ready when state has been read. */
  warm(source: ProviderSource): void {
    this.context.catalog.warm(source, startOptions(this.context.policy, source));
  }

  async close(): Promise<void> {
    try {
      await this.data.close().finally(() => this.context.catalog.close());
    } finally {
      for (const client of [...this.#all.values()].flat()) client.removeListeners();
    }
  }
}
