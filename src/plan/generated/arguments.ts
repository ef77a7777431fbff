// Which attributes of an object can be written as its arguments.
import type { ProviderClient } from "../../clients/client.js";
import type { AttributeSchema, BlockSchema } from "../../values/schema.js";
import { isMapping, isSequence, nullValue, type Value } from "../../values/value.js";

export function isWritten(name: string, schema: AttributeSchema, value: Value): boolean {
  const { required, optional, computed, deprecated } = schema;
  // The older SDK stores an empty string for what is not set, and declares every `id` as optional.
  const isUnset = value.kind === "null" || (value.kind === "string" && value.value === "");
  return required === true || (optional === true && !isUnset && !deprecated && !(name === "id" && computed));
}

function isZero(value: Value): boolean {
  if (isSequence(value)) return value.items.length === 0;
  if (isMapping(value)) return value.entries.size === 0;
  return (value.kind === "number" || value.kind === "bool") && !value.value;
}

/**
 * A provider may store what it refuses as an argument: a zero for what was never set, or both of two that exclude each
 * other. Those that it refuses, and that say nothing which it would not work out itself, become null.
 */
export async function withoutRefused(
  client: ProviderClient,
  type: string,
  { attributes }: BlockSchema,
  object: Value,
): Promise<Value> {
  if (!isMapping(object)) return object;
  const entries = new Map(object.entries);
  const spare = new Set<unknown>();
  for (const [name, value] of object.entries) {
    const schema = attributes.get(name);
    if (schema && !isWritten(name, schema, value)) entries.set(name, nullValue(schema.type));
    else if (schema?.optional && (schema.computed || isZero(value))) spare.add(name);
  }
  const provider = await client.process();
  for (;;) {
    const config = { ...object, entries: new Map(entries) };
    const { diagnostics } = await provider.validate("managed", type, config);
    const refused = diagnostics.flatMap(({ severity, path: [name, deeper] = [] }) =>
      severity === "error" && typeof name === "string" && deeper === undefined && spare.has(name) ? name : [],
    );
    // One at a time, since of two that exclude each other one may be needed. A zero says the least.
    const name = refused.sort().find((one) => isZero(entries.get(one) ?? config)) ?? refused.at(-1);
    if (name === undefined) return config;
    spare.delete(name);
    entries.set(name, nullValue(attributes.get(name)?.type));
  }
}
