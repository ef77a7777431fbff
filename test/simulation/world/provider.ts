// One provider process, on the cloud in memory.
import type * as P from "../../../src/providers/provider.js";
import { BUILT_IN_PROVIDER, providerType } from "../../../src/addresses/provider.js";
import { BUILT_IN_SCHEMA, BuiltInProvider } from "../../../src/providers/built-in/provider.js";
import { providerError } from "../../../src/providers/reply.js";
import type { Host } from "../../../src/run/host.js";
import { identical } from "../../../src/values/equality.js";
import { valueFromJson } from "../../../src/values/json.js";
import { unmarkDeep } from "../../../src/values/marks.js";
import { toPlain } from "../../../src/values/plain.js";
import { blockSchema } from "../../../src/values/schema.js";
import { entryOf, nullValue, objectValue, unknownValue, type Value } from "../../../src/values/value.js";
import { CloudError, type Values } from "./cloud.js";
import type { Action } from "./faults.js";
import { computed, required, type Attributes, type Service, type Session } from "./service.js";
import type { World } from "./world.js";

const resourceSchema = (attributes: Attributes) => ({ version: 0, block: blockSchema({ attributes }) });
const IDENTITY = resourceSchema({ id: required() });
const NO_ARGUMENTS = resourceSchema({});
const schemas = new WeakMap<Service, P.ProviderSchema>();

function schemaOf(service: Service): P.ProviderSchema {
  if (schemas.has(service)) return schemas.get(service)!;
  const { kinds, dataSources = {}, ephemerals = {} } = service;
  const each = (types: Record<string, { attributes?: Attributes }>, common?: Attributes) =>
    new Map(Object.entries(types).map(([type, one]) => [type, resourceSchema({ ...common, ...one.attributes })]));
  const byMode = {
    managed: each(kinds, { name: required(), id: computed(), uid: computed() }),
    data: each(dataSources),
    ephemeral: each(ephemerals),
  };
  const schema: P.ProviderSchema = {
    settings: blockSchema({ attributes: service.settings }),
    meta: undefined,
    plansDestroy: false,
    resource: (mode, type) => byMode[mode].get(type),
    typeNames: (mode) => [...byMode[mode].keys()],
    identity: (type) => (kinds[type]?.listed ? IDENTITY : undefined),
    list: (type) => (kinds[type]?.listed ? NO_ARGUMENTS : undefined),
    listNames: () => Object.keys(kinds).filter((type) => kinds[type]!.listed),
    function: () => undefined,
    functionNames: () => [],
  };
  schemas.set(service, schema);
  return schema;
}

const plain = (value: Value) => toPlain(value) as Values;
const reply = async <T extends object>(result: T) => ({ ...result, diagnostics: [] });
const unsupported = (what: string) => Promise.reject(new Error(`the provider in memory has no ${what}`));

/** A change takes this long before it happens, and as long again before its answer. It depends only on the name. */
const halfTimeMs = (name: string) => [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1499, 7) + 1;

export class MemoryProvider implements P.Provider {
  readonly schema: P.ProviderSchema;
  usable = true;
  expired = false;
  private crashed = false;
  /** Each ends one pause early. An `AbortSignal` is slow to make. */
  private readonly wakers: (() => void)[] = [];
  private session: Session | undefined;

  constructor(
    readonly world: World,
    readonly service: Service,
    readonly source: string,
  ) {
    this.schema = schemaOf(service);
  }

  /** Ends the process, so that no call in flight gets an answer. */
  crash(): never {
    this.crashed = true;
    void this.stop();
    throw new CloudError("The provider crashed", { lost: true });
  }

  validateSettings = () => reply({});
  validate = () => reply({});
  validateList = () => reply({});
  renewEphemeral = () => reply({});
  closeEphemeral = () => reply({});
  move = () => unsupported("moves between types");
  callFunction = () => unsupported("functions");
  onRestart() {}

  async stop() {
    this.usable = false;
    for (const wake of this.wakers.splice(0)) wake();
  }

  close = () => this.stop();

  configure(given: Value) {
    const { world, service } = this;
    const settings = plain(given);
    this.session = { world, cloud: world.cloud, place: service.placeOf(settings, world.env), settings };
    return this.call("configure", service.name, service.name, () => null);
  }

  upgrade(type: string, { attributes, identity }: P.RawObject) {
    return reply({ value: valueFromJson(attributes!, this.block(type).type), identity });
  }

  async read(type: string, current: P.RemoteObject) {
    const [id, name] = ["id", "name"].map((attribute) => toPlain(entryOf(current.value, attribute)!) as string);
    const answer = await this.call("read", type, name, ({ cloud, place }) => cloud.find(place, type, id)?.values);
    return { ...answer, ...this.remote(type, answer.values) };
  }

  plan({ type, prior, proposed }: P.PlanChangeRequest) {
    const value = unmarkDeep(proposed);
    if (value.kind === "null") return reply({ value, legacy: false, replacePaths: [] });
    const before = unmarkDeep(prior.value);
    if (before.kind !== "null") {
      const replacing = ["name", ...(this.service.kinds[type]!.replacedBy ?? [])];
      const changed = replacing.filter((name) => !identical(entryOf(before, name)!, entryOf(value, name)!));
      return reply({ value, identity: prior.identity, legacy: false, replacePaths: changed.map((name) => [name]) });
    }
    const entries = [...this.block(type).attributes].map(([name, attribute]) => {
      const given = entryOf(value, name)!;
      return [name, attribute.computed && given.kind === "null" ? unknownValue(attribute.type) : given] as const;
    });
    return reply({ value: objectValue(entries), legacy: false, replacePaths: [] });
  }

  async apply({ type, prior, planned }: P.ApplyRequest) {
    const [before, after] = [plain(prior), plain(planned.value)];
    const { name } = after ?? before;
    const change = before ? "update" : "create";
    const answer = await this.call(after ? change : "delete", type, name, async (session) => {
      await this.pause(name);
      if (!this.usable) throw new CloudError("request cancelled");
      this.service.connect?.(session);
      const values = this.change(session, type, before, after);
      await this.pause(name);
      return values;
    });
    const left = answer.diagnostics.length > 0 && !answer.lost ? before : null;
    return { ...answer, ...this.remote(type, answer.values ?? left), legacy: false };
  }

  async import(type: string, by: P.ImportKey) {
    const id = "id" in by ? by.id : plain(by.identity).id;
    const answer = await this.call("import", type, id, ({ cloud, place }) => {
      const found = cloud.find(place, type, id);
      if (!found) throw new CloudError(`NotFound: there is no ${id}`);
      return found.values;
    });
    return { ...answer, objects: answer.values ? [{ type, ...this.remote(type, answer.values) }] : [] };
  }

  async list({ type, limit, withObjects }: P.ListRequest) {
    const answer = await this.call("list", type, type, ({ cloud, place }) =>
      cloud.all().flatMap((object) => (object.place === place && object.type === type ? [object.values] : [])),
    );
    const objects = ((answer.values ?? []) as Values[]).slice(0, limit).map((values) => {
      const { value, identity } = this.remote(type, values);
      return { identity: identity!, displayName: values.name, value: withObjects ? value : undefined };
    });
    return { ...answer, objects };
  }

  readData = (type: string, config: Value) => this.lookUp("data", type, plain(config));
  openEphemeral = (type: string, config: Value) => this.lookUp("ephemeral", type, plain(config));

  private async lookUp(mode: "data" | "ephemeral", type: string, config: Values) {
    const source = (mode === "data" ? this.service.dataSources : this.service.ephemerals)![type]!;
    const answer = await this.call(mode === "data" ? "data" : "open", type, type, (session) => ({
      ...config,
      ...source.read(config, session),
    }));
    return { ...answer, value: valueFromJson(JSON.stringify(answer.values ?? null), this.block(type, mode).type) };
  }

  private change(session: Session, type: string, before: Values | null, after: Values | null) {
    const { cloud, place } = session;
    const kind = this.service.kinds[type]!;
    if (!before) {
      const named = { ...after, id: after!.name, uid: cloud.newUid(place, after!.name) };
      const values = { ...named, ...kind.create?.(named, session) };
      if (cloud.find(place, type, values.id)) throw new CloudError(`AlreadyExists: ${values.id}`);
      return cloud.put({ place, type, values }).values;
    }
    const found = cloud.find(place, type, before.id);
    if (after) {
      if (!found) throw new CloudError(`NotFound: there is no ${before.id}`);
      return cloud.put({ ...found, values: { ...after, uid: found.values.uid } }).values;
    }
    // As with real providers, the delete of what is not found is a success.
    if (!found) return null;
    kind.delete?.(found, session);
    cloud.delete(found);
    return null;
  }

  private pause(name: string) {
    return new Promise<void>((resolve) => {
      if (!this.usable) return resolve();
      const cancel = this.world.clock.after(halfTimeMs(name), resolve);
      this.wakers.push(() => (cancel(), resolve()));
    });
  }

  private block(type: string, mode: "managed" | "data" | "ephemeral" = "managed") {
    return this.schema.resource(mode, type)!.block;
  }

  private remote(type: string, values?: Values | null): P.RemoteObject {
    const block = this.block(type);
    if (!values) return { value: nullValue(block.type) };
    const identity = this.schema.identity(type) && { json: JSON.stringify({ id: values.id }), schemaVersion: 0 };
    return { value: valueFromJson(JSON.stringify(values), block.type), identity };
  }

  /** Every call that reaches the cloud goes through here, where it is logged and meets its fault. */
  private async call(
    action: Action,
    type: string,
    name: string,
    work: (session: Session) => Values | null | undefined | Promise<Values | null>,
  ): Promise<P.Reply<{ values?: Values | null }>> {
    const session = this.session!;
    const proceed = async () => {
      if (this.expired) throw new CloudError("ExpiredToken: the sign-in has ended");
      if (action !== "configure") this.service.connect?.(session);
      return (await work(session)) ?? null;
    };
    try {
      if (!this.usable) throw new CloudError("The provider has been stopped", { lost: true });
      const effect = this.world.meet({ action, type, name, place: session.place });
      const values = await (effect ? effect(proceed, this) : proceed());
      return this.crashed ? this.crash() : { values, diagnostics: [] };
    } catch (error) {
      if (!(error instanceof CloudError)) throw error;
      if (this.crashed) return { lost: true, diagnostics: [providerError("The provider crashed", "")] };
      return { ...error.outcome, diagnostics: [providerError(error.message, "")] };
    }
  }
}

/** Every service of the world is installed, under any namespace. */
export function openCatalog(world: World, { readRemoteState }: Parameters<Host["openCatalog"]>[0]): P.ProviderCatalog {
  const started: P.Provider[] = [];
  function serviceOf(source: string): Service {
    const service = world.services.findLast(({ name }) => name === providerType(source));
    if (!service) throw new Error(`the world has no provider ${source}`);
    return service;
  }
  return {
    canonical: (source) => source,
    // Otherwise a destroy would go to a registry for it.
    isInstalled: () => true,
    variableNames: async () => undefined,
    version: () => undefined,
    warm() {},
    schema: async (source) => (source === BUILT_IN_PROVIDER ? BUILT_IN_SCHEMA : schemaOf(serviceOf(source))),
    async start(source) {
      if (source === BUILT_IN_PROVIDER) return new BuiltInProvider(readRemoteState!);
      started.push(new MemoryProvider(world, serviceOf(source), source));
      return started.at(-1)!;
    },
    close: async () => void (await Promise.all(started.map((provider) => provider.close()))),
  };
}
