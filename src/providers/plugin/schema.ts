import type { ProviderSource } from "../../addresses/provider.js";
import { fail, messageOf } from "../../base/diagnostic.js";
import { typeFromJson } from "../../values/json.js";
import {
  blockSchema,
  nestedAttributeType,
  type AttributeSchema,
  type BlockSchema,
  type NestedBlockSchema,
  type Nesting,
} from "../../values/schema.js";
import { compareText } from "../../values/text.js";
import type { Type } from "../../values/types.js";
import type { Shape } from "../grpc/protobuf.js";
import type { Protocol } from "../locator.js";
import type { FunctionParameter, FunctionSignature, ProviderSchema, ResourceSchema } from "../provider.js";
import { METHODS, SCHEMA_MESSAGES, type WireParameter } from "./protocol.js";
import { diagnosticsFromWire } from "./wire.js";

/** A provider's answers to the two schema calls, still encoded. */
export type RawSchema = Readonly<{ protocol: Protocol; schema: Uint8Array; identities: Uint8Array }>;

const EMPTY = new Uint8Array();
const MARKDOWN = 1;
const NESTINGS: readonly Nesting[] = ["single", "single", "list", "set", "map", "group"];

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

/** `callIsOptional` says whether a process works without having been asked for its schema. */
export type PluginSchema = ProviderSchema & Readonly<{ callIsOptional: boolean }>;

function readSchema(raw: RawSchema): PluginSchema {
  const response = METHODS.schema.response.decode(raw.schema);
  const errors = diagnosticsFromWire(response.diagnostics).filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(errors.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n"));
  const decode = (bytes: Uint8Array = EMPTY): ResourceSchema => decodeResource(bytes, raw.protocol);
  const resources = {
    managed: new LazyTable(response.resourceSchemas, decode),
    data: new LazyTable(response.dataSourceSchemas, decode),
    ephemeral: new LazyTable(response.ephemeralResourceSchemas, decode),
  };
  const { identitySchemas } = METHODS.identitySchemas.response.decode(raw.identities);
  const identities = new LazyTable(identitySchemas, decodeIdentity);
  const lists = new LazyTable(response.listResourceSchemas, decode);
  const actions = new LazyTable(response.actionSchemas, (bytes) => decode(SCHEMA_MESSAGES.action.decode(bytes).schema));
  const functions = new LazyTable(response.functions, decodeFunction);
  return {
    settings: decode(response.provider).block,
    meta: response.providerMeta?.length ? decode(response.providerMeta).block : undefined,
    plansDestroy: response.serverCapabilities?.planDestroy ?? false,
    callIsOptional: response.serverCapabilities?.getProviderSchemaOptional ?? false,
    resource: (mode, type) => resources[mode].get(type),
    typeNames: (mode) => resources[mode].names(),
    identity: (type) => identities.get(type),
    list: (type) => lists.get(type),
    listNames: () => lists.names(),
    action: (type) => actions.get(type),
    actionNames: () => actions.names(),
    function: (name) => functions.get(name),
    functionNames: () => functions.names(),
  };
}

export function decodeSchema(source: ProviderSource, raw: RawSchema): PluginSchema {
  try {
    return readSchema(raw);
  } catch (error) {
    fail("provider-not-started", "Cannot read the provider's schema", `${source} gave none.\n${messageOf(error)}`);
  }
}

function decodeResource(bytes: Uint8Array, protocol: Protocol): ResourceSchema {
  const { version = 0, block = EMPTY } = SCHEMA_MESSAGES.schema.decode(bytes);
  return { version, block: decodeBlock(block, protocol) };
}

function decodeBlock(bytes: Uint8Array, protocol: Protocol): BlockSchema {
  const { attributes, blockTypes = [], description, descriptionKind, deprecated } = SCHEMA_MESSAGES.block.decode(bytes);
  const blocks = blockTypes.map(
    ({ typeName = "", block = EMPTY, nesting, minItems = 0, maxItems = 0 }): [string, NestedBlockSchema] => [
      typeName,
      { nesting: nestingOf(nesting), block: decodeBlock(block, protocol), minItems, maxItems },
    ],
  );
  const shape = blockSchema({ attributes: decodeAttributes(protocol, attributes), blocks: Object.fromEntries(blocks) });
  return { ...shape, description, markdown: descriptionKind === MARKDOWN, deprecated };
}

function decodeAttributes(protocol: Protocol, encoded: readonly Uint8Array[] = []): Record<string, AttributeSchema> {
  const layout = protocol === 5 ? SCHEMA_MESSAGES.attribute5 : SCHEMA_MESSAGES.attribute6;
  const attributes = encoded.map((bytes): [string, AttributeSchema] => {
    const wire: Shape<typeof SCHEMA_MESSAGES.attribute6> = layout.decode(bytes);
    const nested = wire.nestedType && {
      nesting: nestingOf(wire.nestedType.nesting),
      block: blockSchema({ attributes: decodeAttributes(protocol, wire.nestedType.attributes) }),
    };
    const type = nested ? nestedAttributeType(nested.nesting, nested.block.type) : typeOf(wire.type);
    const { name = "", required, optional, computed, sensitive, writeOnly, deprecated, description } = wire;
    const markdown = wire.descriptionKind === MARKDOWN;
    return [
      name,
      { type, nested, required, optional, computed, sensitive, writeOnly, deprecated, description, markdown },
    ];
  });
  return Object.fromEntries(attributes);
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
