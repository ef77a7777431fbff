// A provider has a before and an after: the same block over prior values, and over new ones.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { DiagnosticError, problem } from "../base/diagnostic.js";
import { ignoreErrors, throwErrors, type Errors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { encloses } from "../base/source.js";
import { ProviderClient } from "../clients/client.js";
import { endpointSettings, retriesOffBy } from "../clouds/rules/knowledge.js";
import type { RunContext } from "../evaluate/context.js";
import type { ModuleInstance } from "../evaluate/module-instance.js";
import {
  endpointsIn,
  evaluateSettings,
  fillUnknown,
  providerDeclaration,
  signInIsKnown,
} from "../evaluate/provider-settings.js";
import type { Evaluated } from "../evaluate/resource-values.js";
import type { Provider } from "../providers/provider.js";
import type { StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { entryOf, isMapping, TRUE, type Value } from "../values/value.js";

/** What the clients are made from. Apply puts its own in the place of the plan's. */
export interface PriorSide {
  /** The root of an evaluation over prior values. After `renew`, short-lived values are read afresh. */
  root(): ModuleInstance;
  renew(): void;
  /** The records that the provider's prior sign-in must fit. */
  objects(provider: ProviderAddress): readonly StoredObject[];
}

/** How the new settings of a provider stand to its prior ones. */
export type SettingsChange = Readonly<{
  /** The endpoint is another from now on, so nothing in state is expected there. */
  newEndpoint: boolean;
  /** The records that the new sign-in must fit. */
  objects: () => readonly StoredObject[];
}>;

export class ProviderClients {
  readonly #priorSettings = new Map<string, Promise<Evaluated>>();
  readonly #before = new Map<string, Promise<ProviderClient>>();
  readonly #clients = new Map<string, ProviderClient[]>();
  readonly #renewed = new WeakSet<ProviderClient>();

  constructor(
    private readonly context: RunContext,
    public prior: PriorSide,
  ) {}

  priorSettings(address: ProviderAddress): Promise<Evaluated> {
    return getOrCreate(this.#priorSettings, formatProvider(address), () =>
      evaluateSettings(this.prior.root(), address),
    );
  }

  /** For reads, and through `forDeletes` for deletes. */
  before(address: ProviderAddress): Promise<ProviderClient> {
    return getOrCreate(this.#before, formatProvider(address), async () => {
      const { value, errors } = await this.priorSettings(address);
      if (errors.length > 0 || !isWhollyKnown(value)) throw this.#unusable(address, errors);
      if (this.#hasLostItsEndpoint(address, value)) throw this.#unusable(address, []);
      return this.#connect(address, value, () => this.prior.objects(address));
    });
  }

  /** The scheduler retries deletes, so a provider that would do so unseen gets a process in which it does not. */
  async forDeletes(address: ProviderAddress): Promise<ProviderClient> {
    const client = await this.before(address);
    const { settings } = client;
    const name = retriesOffBy(address.source);
    if (name === undefined || !isMapping(settings) || !entryOf(settings, name)) return client;
    const withoutRetries = { ...settings, entries: new Map(settings.entries).set(name, TRUE) };
    return this.#connect(address, withoutRetries, () => this.prior.objects(address));
  }

  /** For creates and updates. The caller remembers the result for its world. */
  async after(root: ModuleInstance, address: ProviderAddress, succession: SettingsChange): Promise<ProviderClient> {
    const { value, errors } = await evaluateSettings(root, address);
    throwErrors(errors);
    if (succession.newEndpoint) return new ProviderClient(this.context, address, value, () => []);
    const hasObjects = this.prior.objects(address).some((object) => object.address.mode === "managed");
    if (!hasObjects && signInIsKnown(value)) return this.#connect(address, value, () => []);

    const prior = await this.#usablePriorSettings(address);
    const settings = fillUnknown(value, prior);
    if (prior && identical(settings, prior)) return this.before(address);
    return this.#connect(address, settings, signInIsKnown(settings) ? succession.objects : () => []);
  }

  /** Any process of the provider that is up, for calls that its settings do not bear on. */
  running(source: string): Provider | undefined {
    const all = [...this.#clients.values()].flat();
    return all.find(({ address, ready }) => address.source === source && ready)?.ready;
  }

  /** Has the next use of the provider read its credentials again. Many calls fail together; the first one does it. */
  renew(expired: ProviderClient): boolean {
    if (this.#renewed.has(expired)) return false;
    this.#renewed.add(expired);
    this.prior.renew();
    for (const known of [this.#priorSettings, this.#before, this.#clients]) known.delete(expired.providerKey);
    return true;
  }

  async #usablePriorSettings(address: ProviderAddress): Promise<Value | undefined> {
    try {
      const { value, errors } = await this.priorSettings(address);
      return errors.length > 0 || this.#hasLostItsEndpoint(address, value) ? undefined : value;
    } catch (error) {
      ignoreErrors(error);
      return undefined;
    }
  }

  #connect(address: ProviderAddress, settings: Value, objects: () => readonly StoredObject[]): ProviderClient {
    const existing = getOrCreate(this.#clients, formatProvider(address), () => []);
    const same = existing.find((client) => identical(client.settings, settings));
    if (same) return same;
    const client = new ProviderClient(this.context, address, settings, objects);
    existing.push(client);
    return client;
  }

  /** An endpoint that is taken from a resource and comes out empty would send the provider to its default one. */
  #hasLostItsEndpoint(address: ProviderAddress, settings: Value): boolean {
    const declared = providerDeclaration(this.context, address);
    if (!declared || endpointsIn(address, settings).length > 0) return false;
    const { graph, needs } = this.context;
    const { attributes, blocks } = declared.block.body.survey();
    const ranges = endpointSettings(address.source).flatMap(([name = "", inner]) => {
      const nested = blocks.filter(({ type }) => type === name).map(({ body }) => body.survey().attributes);
      const written = [attributes.get(name), ...nested.map((block) => block.get(inner ?? ""))];
      return written.flatMap((attribute) => attribute?.range ?? []);
    });
    return graph.hops(declared.node).some(({ to, range }) => {
      const inEndpoint = range !== undefined && ranges.some((setting) => encloses(setting, range));
      return inEndpoint && (to.kind === "resource" || needs.of(to).length > 0);
    });
  }

  #unusable(address: ProviderAddress, errors: Errors): DiagnosticError {
    const cause = errors.length > 0 ? "the errors shown with this one" : "a resource that state does not hold";
    const detail =
      `The settings of ${formatProvider(address)} cannot be worked out, because of ${cause}. Without them the ` +
      "provider would fall back on a default endpoint or sign-in, where it could find the wrong objects.\n\n" +
      "Mend that, or write the settings into this block, and run again. If its objects no longer exist, take them " +
      "out of state with `rewild state rm`.";
    const range = providerDeclaration(this.context, address)?.block.range;
    return new DiagnosticError([
      ...errors,
      problem("provider-settings-unknown", "Provider settings are not known", detail, range),
    ]);
  }
}
