// A provider has a before and an after: the same block over prior values, and over new ones.
import { formatConfigResource, type InstanceAddress } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress, type ProviderSource } from "../addresses/provider.js";
import { DiagnosticError, problem, withNext } from "../base/diagnostic.js";
import { ignoreErrors, throwErrors, type Errors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import type { ProviderClient } from "../clients/client.js";
import type { ClientPool } from "../clients/pool.js";
import type { Expected } from "../clients/scope/check.js";
import type { ScopeRecords } from "../clients/scope/record.js";
import { retriesOffBy } from "../clouds/rules/knowledge.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { evaluateSettings, fillUnknown, providerMeta, signInIsKnown } from "../evaluate/provider-settings.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { isLetGo } from "../references/removals.js";
import type { StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { entryOf, isMapping, TRUE, type Value } from "../values/value.js";
import { evaluatePriorSettings, hasLostItsEndpoint, requireWrittenFiles, type PriorSettings } from "./settings.js";
import type { StateIndex } from "./state-index.js";
import { PriorValues } from "./values.js";

/** The state before any change: as the planner reads it on demand, or as a plan holds it. */
export interface PriorRecords {
  readonly index: StateIndex;
  /** The inputs that each provider's objects were last applied or planned with. */
  readonly scopes: ScopeRecords;
  readonly destroys: boolean;
  /** An object that is gone gives its last value, which still says where a provider used to point. */
  valueOf(object: StoredObject): Promise<Value>;
  /** The objects that refresh has found gone. */
  gone(): Iterable<InstanceAddress>;
}

/** How the new settings of a provider stand to its prior ones. */
export type SettingsChange = Readonly<{
  /** The endpoint is another from now on, so nothing in state is expected there. */
  newEndpoint: boolean;
  /** The records that the new sign-in must fit. */
  objects: () => readonly StoredObject[];
}>;

export class ProviderClients {
  readonly #priorSettings = new Map<string, Promise<PriorSettings>>();
  readonly #before = new Map<string, Promise<ProviderClient>>();
  #root: ModuleInstance | undefined;

  constructor(
    readonly context: EvalContext,
    readonly pool: ClientPool,
    readonly records: PriorRecords,
  ) {}

  /** Today's configuration over prior values. */
  get root(): ModuleInstance {
    return (this.#root ??= new ModuleInstance(new PriorValues(this)));
  }

  /** The records that the provider's prior sign-in must fit. */
  objects(provider: ProviderAddress): readonly StoredObject[] {
    return this.records.index.usersOf(provider).filter((object) => !isLetGo(this.context.graph, object.address));
  }

  /**
   * The `provider_meta` for reading or deleting an object. As in OpenTofu, one whose block is gone has none.
   * A block that cannot be evaluated is left out, since it must not stop a teardown.
   */
  async meta(address: InstanceAddress, source: ProviderSource): Promise<Value | undefined> {
    if (!this.context.graph.declarationOf(address)?.module.module.providerMeta.size) return undefined;
    const module = await this.root.descend(address.module).catch(ignoreErrors);
    return module && providerMeta(module, source).catch(ignoreErrors);
  }

  priorSettings(address: ProviderAddress): Promise<PriorSettings> {
    return getOrCreate(this.#priorSettings, formatProvider(address), () =>
      evaluatePriorSettings(this.root, address, !this.records.destroys),
    );
  }

  /** For reads, and through `forDeletes` for deletes. */
  before(address: ProviderAddress): Promise<ProviderClient> {
    return getOrCreate(this.#before, formatProvider(address), async () => {
      const { value, errors, unset } = await this.priorSettings(address);
      if (errors.length > 0 || !isWhollyKnown(value)) throw this.#unusable(address, errors);
      if (hasLostItsEndpoint(this.context, address, value)) throw this.#unusable(address, []);
      if (this.#hasObjects(address)) await requireWrittenFiles(this.context, this.records.index, address, value);
      return this.pool.client(address, value, { ...this.#expecting(() => this.objects(address)), unset });
    });
  }

  /** The scheduler retries deletes, so a provider that would do so unseen gets a process in which it does not. */
  async forDeletes(address: ProviderAddress): Promise<ProviderClient> {
    const client = await this.before(address);
    const { settings } = client;
    const name = retriesOffBy(address.source);
    if (name === undefined || !isMapping(settings) || !entryOf(settings, name)) return client;
    const expected = this.#expecting(() => this.objects(address));
    const withoutRetries = { ...settings, entries: new Map(settings.entries).set(name, TRUE) };
    return this.pool.client(address, withoutRetries, expected);
  }

  /** For creates and updates. The caller remembers the result for its values. */
  async after(root: ModuleInstance, address: ProviderAddress, change: SettingsChange): Promise<ProviderClient> {
    const { value, errors } = await evaluateSettings(root, address);
    throwErrors(errors);
    if (change.newEndpoint) return this.pool.separateClient(address, value, this.#expecting());
    if (!this.#hasObjects(address) && signInIsKnown(value)) return this.pool.client(address, value, this.#expecting());

    const prior = await this.#usablePriorSettings(address);
    const settings = fillUnknown(value, prior);
    if (prior && identical(settings, prior)) return this.before(address);
    return this.pool.client(address, settings, this.#expecting(signInIsKnown(settings) ? change.objects : undefined));
  }

  /** Has the next use of the provider read its credentials again. Many calls fail together; the first one does it. */
  renew(expired: ProviderClient): boolean {
    if (!this.pool.renew(expired)) return false;
    this.#root = undefined;
    for (const known of [this.#priorSettings, this.#before]) known.delete(expired.providerKey);
    return true;
  }

  async #usablePriorSettings(address: ProviderAddress): Promise<Value | undefined> {
    try {
      const { value, errors } = await this.priorSettings(address);
      return errors.length > 0 || hasLostItsEndpoint(this.context, address, value) ? undefined : value;
    } catch (error) {
      return ignoreErrors(error);
    }
  }

  #hasObjects(address: ProviderAddress): boolean {
    return this.objects(address).some((object) => object.address.mode === "managed");
  }

  #expecting(objects: Expected["objects"] = () => []): Expected {
    return { objects, records: this.records.scopes };
  }

  /** The resources behind the provider's settings that a plan which builds has yet to make. */
  #unmadeSources(address: ProviderAddress): string[] {
    if (this.records.destroys) return [];
    const made = new Set([...this.records.index.objects].map((object) => formatConfigResource(object.address)));
    return this.context.graph.needs.ofProvider(address).flatMap(({ node, resource }) => {
      const isManaged = node.kind === "resource" && node.resource.mode === "managed";
      return isManaged && !made.has(resource) ? resource : [];
    });
  }

  #unusable(address: ProviderAddress, errors: Errors): DiagnosticError {
    const cause = errors.length > 0 ? "the errors shown with this one" : "a resource that state does not hold";
    const detail =
      `The settings of ${formatProvider(address)} cannot be worked out, because of ${cause}. Without them the ` +
      "provider would fall back on a default endpoint or sign-in, where it could find the wrong objects.\n\n" +
      "Mend that, or write the settings into this block, and run again.";
    const range = this.context.graph.providerDeclaration(address)?.block.range;
    const unknown = problem("provider-settings-unknown", "Provider settings are not known", detail, range);
    const unmade = this.#unmadeSources(address).map((resource) => `-target=${resource}`);
    const advised =
      unmade.length > 0
        ? withNext(unknown, "If they come from a new resource, make that first", "apply", ...unmade)
        : unknown;
    const purpose = "If its objects no longer exist, take each out of state";
    return new DiagnosticError([...errors, withNext(advised, purpose, "state", "rm", "ADDRESS")]);
  }
}
