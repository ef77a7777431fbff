import type { ResourceMode } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import { fail, messageOf } from "../../base/diagnostic.js";
import { typeFromJson } from "../../values/json.js";
import { compareText } from "../../values/key-order.js";
import { blockSchema } from "../../values/schema-operations.js";
import type { AttributeSchema, BlockSchema, NestedBlockSchema, Nesting } from "../../values/schema.js";
import { listType, mapType, setType, type Type } from "../../values/types.js";
import type { Shape } from "../grpc/protobuf.js";
import type { Protocol } from "../locator.js";
import type { FunctionParameter, FunctionSignature, ProviderSchema, ResourceSchema } from "../provider.js";
import { METHODS, SCHEMA_MESSAGES, type WireDiagnostic, type WireParameter } from "./protocol.js";
import { diagnosticsFromWire } from "./wire.js";

/** A provider's answers to the two schema calls, still encoded. */
export type RawSchema = Readonly<{ protocol: Protocol; schema: Uint8Array; identities: Uint8Array }>;

const EMPTY = new Uint8Array();
const MARKDOWN = 1;
const NESTINGS: readonly Nesting[] = ["single", "single", "list", "set", "map", "group"];
const COLLECTIONS: Partial<Record<Nesting, (element: Type) => Type>> = { list: listType, set: setType, map: mapType };

const nestingOf = (code = 0): Nesting => NESTINGS[code] ?? "single";

/** Named messages, each decoded when it is first asked for. */
class LazyTable<T> {
  private readonly encoded = new Map<string, Uint8Array>();
  private readonly decoded = new Map<string, T>();

  constructor(
    entries: readonly { key?: string; value?: Uint8Array }[] | undefined,
    private readonly decode: (bytes: Uint8Array) => T,
  ) {
    for (const { key = "", value = EMPTY } of entries ?? []) this.encoded.set(key, value);
  }

  get(name: string): T | undefined {
    let item = this.decoded.get(name);
    const bytes = item ? undefined : this.encoded.get(name);
    if (bytes) this.decoded.set(name, (item = this.decode(bytes)));
    return item;
  }

  names(): string[] {
    return [...this.encoded.keys()].sort(compareText);
  }
}

export class PluginSchema implements ProviderSchema {
  readonly settings: BlockSchema;
  readonly meta: BlockSchema | undefined;
  readonly plansDestroy: boolean;
  /** Whether a process works without having been asked for its schema. */
  readonly callIsOptional: boolean;
  readonly diagnostics: readonly WireDiagnostic[];

  private readonly protocol: Protocol;
  private readonly resources: Readonly<Record<ResourceMode, LazyTable<ResourceSchema>>>;
  private readonly identities: LazyTable<ResourceSchema>;
  private readonly lists: LazyTable<ResourceSchema>;
  private readonly actions: LazyTable<ResourceSchema>;
  private readonly functions: LazyTable<FunctionSignature>;

  constructor(raw: RawSchema) {
    const response = METHODS.schema.response.decode(raw.schema);
    const decode = this.decodeSchema.bind(this);
    this.protocol = raw.protocol;
    this.settings = decode(response.provider ?? EMPTY).block;
    this.meta = response.providerMeta?.length ? decode(response.providerMeta).block : undefined;
    this.plansDestroy = response.serverCapabilities?.planDestroy ?? false;
    this.callIsOptional = response.serverCapabilities?.getProviderSchemaOptional ?? false;
    this.diagnostics = response.diagnostics ?? [];
    this.resources = {
      managed: new LazyTable(response.resourceSchemas, decode),
      data: new LazyTable(response.dataSourceSchemas, decode),
      ephemeral: new LazyTable(response.ephemeralResourceSchemas, decode),
    };
    const { identitySchemas } = METHODS.identitySchemas.response.decode(raw.identities);
    this.identities = new LazyTable(identitySchemas, decodeIdentity);
    this.lists = new LazyTable(response.listResourceSchemas, decode);
    this.actions = new LazyTable(response.actionSchemas, (bytes) =>
      decode(SCHEMA_MESSAGES.action.decode(bytes).schema ?? EMPTY),
    );
    this.functions = new LazyTable(response.functions, decodeFunction);
  }

  resource(mode: ResourceMode, type: string): ResourceSchema | undefined {
    return this.resources[mode].get(type);
  }

  typeNames(mode: ResourceMode): readonly string[] {
    return this.resources[mode].names();
  }

  identity(type: string): ResourceSchema | undefined {
    return this.identities.get(type);
  }

  list(type: string): ResourceSchema | undefined {
    return this.lists.get(type);
  }

  listNames(): readonly string[] {
    return this.lists.names();
  }

  action(type: string): ResourceSchema | undefined {
    return this.actions.get(type);
  }

  actionNames(): readonly string[] {
    return this.actions.names();
  }

  function(name: string): FunctionSignature | undefined {
    return this.functions.get(name);
  }

  functionNames(): readonly string[] {
    return this.functions.names();
  }

  private decodeSchema(bytes: Uint8Array): ResourceSchema {
    const { version = 0, block = EMPTY } = SCHEMA_MESSAGES.schema.decode(bytes);
    return { version, block: this.decodeBlock(block) };
  }

  private decodeBlock(bytes: Uint8Array): BlockSchema {
    const {
      attributes,
      blockTypes = [],
      description,
      descriptionKind,
      deprecated,
    } = SCHEMA_MESSAGES.block.decode(bytes);
    const blocks = blockTypes.map(
      ({ typeName = "", block = EMPTY, nesting, minItems = 0, maxItems = 0 }): [string, NestedBlockSchema] => [
        typeName,
        { nesting: nestingOf(nesting), block: this.decodeBlock(block), minItems, maxItems },
      ],
    );
    const shape = blockSchema({ attributes: this.decodeAttributes(attributes), blocks: Object.fromEntries(blocks) });
    return { ...shape, description, markdown: descriptionKind === MARKDOWN, deprecated };
  }

  private decodeAttributes(encoded: readonly Uint8Array[] = []): Record<string, AttributeSchema> {
    const layout = this.protocol === 5 ? SCHEMA_MESSAGES.attribute5 : SCHEMA_MESSAGES.attribute6;
    const attributes = encoded.map((bytes): [string, AttributeSchema] => {
      const wire: Shape<typeof SCHEMA_MESSAGES.attribute6> = layout.decode(bytes);
      const nested = wire.nestedType && {
        nesting: nestingOf(wire.nestedType.nesting),
        block: blockSchema({ attributes: this.decodeAttributes(wire.nestedType.attributes) }),
      };
      const type = nested ? (COLLECTIONS[nested.nesting]?.(nested.block.type) ?? nested.block.type) : typeOf(wire.type);
      const { name = "", required, optional, computed, sensitive, writeOnly, deprecated, description } = wire;
      const markdown = wire.descriptionKind === MARKDOWN;
      return [
        name,
        { type, nested, required, optional, computed, sensitive, writeOnly, deprecated, description, markdown },
      ];
    });
    return Object.fromEntries(attributes);
  }
}

export function decodeSchema(source: ProviderSource, raw: RawSchema): PluginSchema {
  let problems: string[];
  try {
    const schema = new PluginSchema(raw);
    const errors = diagnosticsFromWire(schema.diagnostics).filter(({ severity }) => severity === "error");
    if (errors.length === 0) return schema;
    problems = errors.map(({ summary, detail }) => `${summary}: ${detail}`);
  } catch (error) {
    problems = [messageOf(error)];
  }
  return fail(
    "provider-not-started",
    "Cannot read the provider's schema",
    `${source} gave none.\n${problems.join("\n")}`,
  );
}

function typeOf(json = '"dynamic"'): Type {
  return typeFromJson(json);
}

function decodeIdentity(bytes: Uint8Array): ResourceSchema {
  const { version = 0, identityAttributes = [] } = SCHEMA_MESSAGES.identity.decode(bytes);
  const attributes = identityAttributes.map(
    ({ name = "", type, requiredForImport = false, description }): [string, AttributeSchema] => [
      name,
      { type: typeOf(type), required: requiredForImport, optional: !requiredForImport, description },
    ],
  );
  return { version, block: blockSchema({ attributes: Object.fromEntries(attributes) }) };
}

function parameterOf(wire: WireParameter): FunctionParameter {
  const { name = "", type, allowNullValue = false, allowUnknownValues = false, description } = wire;
  return { name, type: typeOf(type), allowNull: allowNullValue, allowUnknown: allowUnknownValues, description };
}

export function decodeFunction(bytes: Uint8Array): FunctionSignature {
  const wire = SCHEMA_MESSAGES.function.decode(bytes);
  return {
    parameters: (wire.parameters ?? []).map(parameterOf),
    variadic: wire.variadicParameter && parameterOf(wire.variadicParameter),
    returns: typeOf(wire.return?.type),
    summary: wire.summary,
    description: wire.description,
    deprecationMessage: wire.deprecationMessage,
  };
}
