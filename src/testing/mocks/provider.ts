// A provider that calls no service. The real one, never configured, gives its schema and checks the arguments.
import type { ResourceMode } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import { present } from "../../base/diagnostic.js";
import { attempt, InProcessProvider, reply } from "../../providers/in-process.js";
import type {
  AppliedObject,
  ApplyRequest,
  Imported,
  Invoked,
  Listed,
  MoveSource,
  OpenedEphemeral,
  PlanChangeRequest,
  PlannedObject,
  Provider,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
} from "../../providers/provider.js";
import { providerError } from "../../providers/reply.js";
import { valueFromJson } from "../../values/json.js";
import { unmarkDeep } from "../../values/marks.js";
import { blockSchema, emptyValue, withoutWriteOnly, type BlockSchema } from "../../values/schema.js";
import type { Value } from "../../values/value.js";
import { mockObject, type Filling } from "./values.js";

/** Gives the values that a test has chosen for a type's computed attributes. */
export type MockValues = (mode: ResourceMode, type: string, address?: string) => Filling;

const NO_SETTINGS = blockSchema({});

export function mockSchema(real: ProviderSchema): ProviderSchema {
  return {
    ...real,
    settings: NO_SETTINGS,
    meta: undefined,
    plansDestroy: false,
    list: () => undefined,
    listNames: () => [],
  };
}

function refusal<T extends object>(result: T, what: string): Promise<Reply<T>> {
  return reply(result, [providerError("Not mocked", `A mock cannot ${what}.`)]);
}

export class MockProvider extends InProcessProvider implements Provider {
  constructor(
    readonly source: ProviderSource,
    readonly schema: ProviderSchema,
    private readonly real: () => Promise<Provider>,
    private readonly values: MockValues,
  ) {
    super();
  }

  async validate(mode: ResourceMode, type: string, config: Value): Promise<Reply> {
    return (await this.real()).validate(mode, type, config);
  }

  upgrade(type: string, object: RawObject): Promise<Reply<RemoteObject>> {
    return this.#object("managed", type, (block) => valueFromJson(object.attributes ?? "null", block.type));
  }

  async plan({ type, config, prior, address }: PlanChangeRequest): Promise<Reply<PlannedObject>> {
    const planned = await this.#mocked("managed", type, { config, address, isNew: prior.value.kind === "null" });
    return { ...planned, replacePaths: [], legacy: false };
  }

  apply({ planned }: ApplyRequest): Promise<Reply<AppliedObject>> {
    return reply({ value: unmarkDeep(planned.value), legacy: false });
  }

  async import(type: string): Promise<Reply<Imported>> {
    const { value, diagnostics } = await this.#mocked("managed", type);
    return { objects: [{ type, value }], diagnostics };
  }

  move(_from: MoveSource, type: string): Promise<Reply<RemoteObject>> {
    return this.#mocked("managed", type);
  }

  readData(type: string, config: Value, _meta?: Value, address?: string): Promise<Reply<{ value: Value }>> {
    return this.#mocked("data", type, { config, address });
  }

  validateList(): Promise<Reply> {
    return refusal({}, "list objects");
  }

  list(): Promise<Reply<Listed>> {
    return refusal({ objects: [] }, "list objects");
  }

  validateAction(type: string, config: Value): Promise<Reply> {
    return this.real().then((real) => real.validateAction(type, config));
  }

  planAction(): Promise<Reply> {
    return reply({});
  }

  invokeAction(): Promise<Reply<Invoked>> {
    return reply({ messages: [] });
  }

  openEphemeral(type: string, config: Value): Promise<Reply<OpenedEphemeral>> {
    return this.#mocked("ephemeral", type, { config });
  }

  async callFunction(name: string, args: readonly Value[]): Promise<Reply<{ value: Value }>> {
    return (await this.real()).callFunction(name, args);
  }

  /** Only an object that is yet to be created can have values that are not known. */
  #mocked(
    mode: ResourceMode,
    type: string,
    { config, address, isNew = false }: Readonly<{ config?: Value; address?: string; isNew?: boolean }> = {},
  ): Promise<Reply<{ value: Value }>> {
    return this.#object(mode, type, (block) => {
      const filling = this.values(mode, type, address);
      const written = unmarkDeep(config ?? emptyValue(block));
      const value = mockObject(block, written, { ...filling, isLater: filling.isLater && isNew }, type);
      return withoutWriteOnly(value, block);
    });
  }

  #object(mode: ResourceMode, type: string, make: (block: BlockSchema) => Value): Promise<Reply<{ value: Value }>> {
    return attempt(() => ({ value: make(present(this.schema.resource(mode, type), `the schema of ${type}`).block) }));
  }
}
