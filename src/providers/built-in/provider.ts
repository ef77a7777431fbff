import type { ResourceMode } from "../../addresses/instance.js";
import { BUILT_IN_PROVIDER } from "../../addresses/provider.js";
import { fail, messageOf } from "../../base/diagnostic.js";
import { valueFromJson } from "../../values/json.js";
import { unmarkDeep } from "../../values/marks.js";
import { blockSchema, type BlockSchema } from "../../values/schema.js";
import { entryOf, isMapping, nullValue, objectValue, type Value } from "../../values/value.js";
import { attempt, InProcessProvider, NO_OBJECT, reply } from "../in-process.js";
import type {
  AppliedObject,
  ApplyRequest,
  Imported,
  ImportKey,
  Invoked,
  Listed,
  ListRequest,
  MoveSource,
  OpenedEphemeral,
  PlanChangeRequest,
  PlannedObject,
  Provider,
  ProviderDiagnostic,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
  ResourceSchema,
} from "../provider.js";
import { providerError } from "../reply.js";
import {
  applyData,
  DATA_BLOCK,
  DATA_BLOCK_WITH_STORE,
  DATA_TYPE,
  dataFromNullResource,
  importData,
  planData,
} from "./data.js";
import { BUILT_IN_FUNCTIONS } from "./functions.js";
import {
  readRemoteOutputs,
  REMOTE_STATE_BLOCK,
  REMOTE_STATE_TYPE,
  validateRemoteState,
  type RemoteStateReader,
} from "./remote-state.js";
import { applyStore, planStore, STORE_BLOCK } from "./store.js";

function schemaWith(data: BlockSchema): ProviderSchema {
  const resources: Readonly<Record<ResourceMode, ReadonlyMap<string, ResourceSchema>>> = {
    managed: new Map([[DATA_TYPE, { version: 0, block: data }]]),
    data: new Map([[REMOTE_STATE_TYPE, { version: 0, block: REMOTE_STATE_BLOCK }]]),
    ephemeral: new Map(),
  };
  return {
    settings: blockSchema({}),
    meta: undefined,
    plansDestroy: false,
    resource: (mode, type) => resources[mode].get(type),
    typeNames: (mode) => [...resources[mode].keys()],
    identity: () => undefined,
    list: () => undefined,
    listNames: () => [],
    action: () => undefined,
    actionNames: () => [],
    function: (name) => BUILT_IN_FUNCTIONS.get(name),
    functionNames: () => [...BUILT_IN_FUNCTIONS.keys()],
  };
}

export const BUILT_IN_SCHEMA = schemaWith(DATA_BLOCK);
export const BUILT_IN_SCHEMA_WITH_STORE = schemaWith(DATA_BLOCK_WITH_STORE);

const storeOf = (object: Value): Value => entryOf(object, "store") ?? nullValue(STORE_BLOCK.block.type);

function unknownType(type: string): ProviderDiagnostic[] {
  return [providerError("Invalid resource type", `The built-in provider has no such resource type as ${type}.`)];
}

function readStored(type: string, { attributes, schemaVersion }: RawObject, decode: (json: string) => Value): Value {
  const refuse = (why: string): never =>
    fail("provider-error", "Invalid object in state", `This ${type} cannot be read: ${why}.`);
  if (attributes === undefined) return refuse("it has no attributes in JSON");
  if (schemaVersion > 0) return refuse(`it has version ${schemaVersion} of the schema, and only 0 is known`);
  try {
    return decode(attributes);
  } catch (error) {
    return refuse(messageOf(error));
  }
}

/** `terraform.io/builtin/terraform`, which needs no process. */
export class BuiltInProvider extends InProcessProvider implements Provider {
  readonly source = BUILT_IN_PROVIDER;

  constructor(
    private readonly readRemoteState: RemoteStateReader,
    readonly schema = BUILT_IN_SCHEMA,
  ) {
    super();
  }

  get #hasStore(): boolean {
    return this.schema === BUILT_IN_SCHEMA_WITH_STORE;
  }

  /** Terraform records a `store` for every object, which is dropped where the schema has none. */
  #withStore(data: Value, store = storeOf(data)): Value {
    if (!isMapping(data)) return data;
    const entries = new Map(data.entries).set("store", store);
    if (!this.#hasStore) entries.delete("store");
    return objectValue(entries);
  }

  validate(mode: ResourceMode, type: string, config: Value): Promise<Reply> {
    const schema = this.schema.resource(mode, type);
    if (!schema) return reply({}, unknownType(type));
    const problems = mode === "data" ? validateRemoteState(config) : [];
    for (const [name, { computed }] of schema.block.attributes) {
      if (!computed || (entryOf(config, name)?.kind ?? "null") === "null") continue;
      problems.push(providerError("Invalid argument", `"${name}" is read-only, so it cannot be set.`, [name]));
    }
    return reply({}, problems);
  }

  upgrade(type: string, object: RawObject): Promise<Reply<RemoteObject>> {
    if (type !== DATA_TYPE) return reply(NO_OBJECT, unknownType(type));
    const decode = (json: string): Value => this.#withStore(valueFromJson(json, DATA_BLOCK_WITH_STORE.type));
    return attempt(() => ({ value: readStored(type, object, decode), private: object.private }));
  }

  plan({ prior, proposed, config }: PlanChangeRequest): Promise<Reply<PlannedObject>> {
    const data = planData(prior.value, unmarkDeep(proposed));
    if (!this.#hasStore) return reply({ ...data, legacy: false });
    const store = planStore(unmarkDeep(storeOf(prior.value)), unmarkDeep(storeOf(config)));
    const replacePaths = [...data.replacePaths, ...store.replacePaths];
    return reply({ value: this.#withStore(data.value, store.value), replacePaths, legacy: false });
  }

  apply({ planned, config }: ApplyRequest): Promise<Reply<AppliedObject>> {
    const value = unmarkDeep(planned.value);
    const store = applyStore(storeOf(value), unmarkDeep(storeOf(config)));
    return reply({ value: this.#withStore(applyData(value), store), legacy: false });
  }

  import(type: string, by: ImportKey): Promise<Reply<Imported>> {
    if (type !== DATA_TYPE) return reply({ objects: [] }, unknownType(type));
    if ("id" in by) return reply({ objects: [{ type, value: this.#withStore(importData(by.id)) }] });
    return reply({ objects: [] }, [providerError("Cannot import by identity", `${type} has no identity. Give an id.`)]);
  }

  move(from: MoveSource, type: string): Promise<Reply<RemoteObject>> {
    return attempt(() => {
      if (from.type !== "null_resource" || type !== DATA_TYPE) {
        fail(
          "provider-error",
          "Unsupported move",
          `A ${from.type} cannot become a ${type}; only a null_resource can become a ${DATA_TYPE}.`,
        );
      }
      return {
        value: this.#withStore(readStored(from.type, from.object, dataFromNullResource)),
        private: from.object.private,
      };
    });
  }

  readData(type: string, config: Value, _meta?: Value, address?: string): Promise<Reply<{ value: Value }>> {
    if (type !== REMOTE_STATE_TYPE) return reply(NO_OBJECT, unknownType(type));
    return readRemoteOutputs(unmarkDeep(config), this.readRemoteState, address);
  }

  validateList({ type }: ListRequest): Promise<Reply> {
    return reply({}, unknownType(type));
  }

  list({ type }: ListRequest): Promise<Reply<Listed>> {
    return reply({ objects: [] }, unknownType(type));
  }

  validateAction(type: string): Promise<Reply> {
    return reply({}, unknownType(type));
  }

  planAction(type: string): Promise<Reply> {
    return reply({}, unknownType(type));
  }

  invokeAction(type: string): Promise<Reply<Invoked>> {
    return reply({ messages: [] }, unknownType(type));
  }

  openEphemeral(type: string): Promise<Reply<OpenedEphemeral>> {
    return reply(NO_OBJECT, unknownType(type));
  }

  callFunction(name: string, [argument = nullValue()]: readonly Value[]): Promise<Reply<{ value: Value }>> {
    return attempt(() => {
      const found =
        BUILT_IN_FUNCTIONS.get(name) ??
        fail("provider-error", "Unknown function", `The built-in provider has no ${name}.`);
      return { value: found.run(unmarkDeep(argument)) };
    });
  }
}
