// The values that a mock gives for what a provider would compute.
import { createHash } from "node:crypto";
import { fail } from "../../base/diagnostic.js";
import type { Values } from "../../config/tests/model.js";
import { integerValue } from "../../values/arithmetic.js";
import { ConversionError, convert } from "../../values/convert.js";
import { childrenOf, mapChildren } from "../../values/inspect.js";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../../values/schema.js";
import type { Type } from "../../values/types.js";
import {
  FALSE,
  isMapping,
  mapValue,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from "../../values/value.js";

const LETTERS = 10;

/** The same in a plan and in its apply, and from one test to the next. */
function madeUpText(seed: string): string {
  const digest = createHash("sha256").update(seed).digest().subarray(0, LETTERS);
  return String.fromCharCode(...digest.map((byte) => "a".charCodeAt(0) + (byte % 26)));
}

function madeUp(type: Type, seed: string): Value {
  switch (type.kind) {
    case "string":
      return stringValue(madeUpText(seed));
    case "number":
      return integerValue(0);
    case "bool":
      return FALSE;
    case "list":
    case "set":
      return { kind: type.kind, type, marks: 0, items: [] };
    case "map":
      return mapValue(type.element, []);
    case "tuple":
      return tupleValue(type.elements.map((element, index) => madeUp(element, `${seed}.${index}`)));
    case "object":
      return objectValue([...type.attributes].map(([name, inner]) => [name, madeUp(inner, `${seed}.${name}`)]));
    case "dynamic":
      return nullValue();
  }
}

/** `path` starts with the resource's type. */
function refuse(path: string, why: string): never {
  return fail("invalid-configuration", "Invalid mock or override", `${path} cannot be given a value: ${why}.`);
}

function attributeValue(attribute: AttributeSchema, written: Value, given: Value | undefined, path: string): Value {
  const { type, computed, optional } = attribute;
  // `ignore_changes = all` puts computed attributes among the written ones.
  const isWritten = written.kind !== "null" && (!computed || optional);
  if (!given) return isWritten || !computed ? written : madeUp(type, path);
  if (!computed) refuse(path, "the provider does not compute it");
  if (isWritten) refuse(path, "the configuration sets it");
  const value = convert(given, type);
  return value instanceof ConversionError ? refuse(path, value.message) : value;
}

/** One object stands for every block of its type. */
function blocksValue(
  { nesting, block }: NestedBlockSchema,
  written: Value,
  given: Value | undefined,
  path: string,
): Value {
  if (given && !isMapping(given)) refuse(path, "a block takes an object");
  if (written.kind === "unknown") return written;
  const isSingle = nesting === "single" || nesting === "group";
  const isAbsent = written.kind === "null" || (!isSingle && [...childrenOf(written)].length === 0);
  if (isAbsent) return given ? refuse(path, "the configuration has no such block") : written;
  const fill = (one: Value): Value => mockObject(block, one, given?.entries ?? new Map(), path);
  return isSingle ? fill(written) : mapChildren(written, fill);
}

/** The object as it is configured, with every computed attribute that it leaves out taken from `given` or made up. */
export function mockObject(block: BlockSchema, config: Value, given: Values, path: string): Value {
  if (!isMapping(config)) return config;
  for (const name of given.keys()) {
    if (!block.type.attributes.has(name)) refuse(`${path}.${name}`, "there is no such attribute");
  }
  const parts = [...config.entries].map(([name, written]): [string, Value] => {
    const [attribute, nested, inner] = [block.attributes.get(name), block.blocks.get(name), `${path}.${name}`];
    if (attribute) return [name, attributeValue(attribute, written, given.get(name), inner)];
    return [name, nested ? blocksValue(nested, written, given.get(name), inner) : written];
  });
  return objectValue(parts);
}
