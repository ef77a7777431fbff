// Between values and the records that state keeps of them.
import type { ResourceMode } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { ProviderSchema, RemoteObject, ResourceSchema } from "../providers/provider.js";
import type { StoredObject } from "../state/state.js";
import { ValueError } from "../values/error.js";
import { impliedValueFromJson, valueFromJson, valueToJson } from "../values/json.js";
import { markedPaths, markPaths, unmarkDeep } from "../values/marks.js";
import { fromPlain } from "../values/plain.js";
import { markBySchema } from "../values/schema-operations.js";
import { SENSITIVE, type Path, type Value } from "../values/value.js";
import type { RunContext } from "./context.js";

const NOUNS: Readonly<Record<ResourceMode, string>> = {
  managed: "resource type",
  data: "data source",
  ephemeral: "ephemeral resource",
};

export async function providerSchema(context: RunContext, source: ProviderSource): Promise<ProviderSchema> {
  const schema = context.schemas.get(source) ?? (await context.catalog.schema(source));
  context.schemas.set(source, schema);
  return schema;
}

export async function resourceSchema(
  context: RunContext,
  source: ProviderSource,
  { mode, type, range }: Readonly<{ mode: ResourceMode; type: string; range?: SourceRange }>,
): Promise<ResourceSchema> {
  const schema = await providerSchema(context, source);
  const found = schema.resource(mode, type);
  if (found) return found;
  const detail = `The provider ${source} has no ${NOUNS[mode]} "${type}".${suggestion(type, schema.typeNames(mode))}`;
  return fail("invalid-configuration", `Invalid ${NOUNS[mode]}`, detail, range);
}

export function withSensitivity(value: Value, paths: readonly Path[], { block }: ResourceSchema): Value {
  return markBySchema(markPaths(value, paths, SENSITIVE), block);
}

/** The parts of a record that come from a provider's answer. `value` carries the marks to record. */
export function recordOf(
  { value, private: privateData, identity }: RemoteObject,
  schema: ResourceSchema,
): Pick<StoredObject, "attributes" | "attributesFlat" | "schemaVersion" | "sensitivePaths" | "private" | "identity"> {
  return {
    attributes: valueToJson(unmarkDeep(value), schema.block.type),
    attributesFlat: undefined,
    schemaVersion: schema.version,
    sensitivePaths: markedPaths(value, SENSITIVE),
    private: privateData,
    identity,
  };
}

/** A record's value without asking its provider. Where the schema does not fit, the types are those of the JSON. */
export function storedValue(object: StoredObject, schema?: ResourceSchema): Value {
  const { attributes, attributesFlat = {}, sensitivePaths } = object;
  if (attributes !== undefined && schema?.version === object.schemaVersion) {
    try {
      return withSensitivity(valueFromJson(attributes, schema.block.type), sensitivePaths, schema);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
    }
  }
  const value = attributes === undefined ? fromPlain(attributesFlat) : impliedValueFromJson(attributes);
  return schema ? withSensitivity(value, sensitivePaths, schema) : markPaths(value, sensitivePaths, SENSITIVE);
}

/** The value of a record that no provider is asked about, by its schema if the run has loaded that anyway. */
export function untouchedValue(context: RunContext, object: StoredObject, source: ProviderSource): Value {
  const { mode, type } = object.address;
  const value = storedValue(object, context.schemas.get(source)?.resource(mode, type));
  context.secrets.learn(value);
  return value;
}
