import { RawJson, type WritableJson } from "../../values/json-text.js";
import { typeToJson, valueToJson } from "../../values/json.js";
import { isSequenceType } from "../../values/type-operations.js";
import type { Type } from "../../values/types.js";
import { isMapping, isSequence, SENSITIVE, type MappingValue, type Path, type Value } from "../../values/value.js";

export type JsonFields = Readonly<Record<string, WritableJson | undefined>>;

export const typeJson = (type: Type): RawJson => new RawJson(typeToJson(type));

export function mapJson<T>(
  entries: Iterable<readonly [string, T]>,
  convert: (entry: T, name: string) => WritableJson | undefined,
): Map<string, WritableJson> {
  const result = new Map<string, WritableJson>();
  for (const [name, entry] of entries) {
    const json = convert(entry, name);
    if (json !== undefined) result.set(name, json);
  }
  return result;
}

/** The formats leave out a list or a map that is empty. */
export function unlessEmpty<T extends readonly unknown[] | ReadonlyMap<string, unknown>>(items: T): T | undefined {
  return ("size" in items ? items.size : items.length) > 0 ? items : undefined;
}

/** What is unknown is left out, or is null where a list must keep its positions. */
export function knownJson(value: Value): WritableJson | undefined {
  if (value.kind === "unknown") return undefined;
  if (isSequence(value)) return value.items.map((item) => knownJson(item) ?? null);
  if (isMapping(value)) return mapJson(value.entries, knownJson);
  if (value.kind === "null") return null;
  return value.kind === "number" ? new RawJson(valueToJson(value)) : value.value;
}

function maskEntries(value: MappingValue, mask: (entry: Value) => WritableJson): WritableJson {
  return mapJson(value.entries, (entry) => mask(entry) || undefined);
}

/** The value's shape, with `true` where it is unknown. */
export function unknownMask(value: Value): WritableJson {
  if (isSequence(value)) return value.items.map(unknownMask);
  return isMapping(value) ? maskEntries(value, unknownMask) : value.kind === "unknown";
}

/** The value's shape, with `true` where it is sensitive. */
export function sensitiveMask(value: Value): WritableJson {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveMask);
  if (isMapping(value)) return maskEntries(value, sensitiveMask);
  if (value.kind !== "unknown") return false;
  const { kind } = value.type;
  if (kind === "map" || kind === "object") return {};
  return isSequenceType(value.type) ? [] : false;
}

export function pathJson(path: Path): WritableJson {
  return path.map((step) => (typeof step === "string" ? step : (knownJson(step.key) ?? null)));
}
