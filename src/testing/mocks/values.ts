// The values that a mock gives for what a provider would compute.
import { createHash } from "node:crypto";
import { fail } from "../../base/diagnostic.js";
import type { Values } from "../../config/tests/model.js";
import { integerValue } from "../../values/arithmetic.js";
import { ConversionError, convert } from "../../values/convert.js";
import { mapChildren } from "../../values/inspect.js";
import { unmarkDeep } from "../../values/marks.js";
import { holdsOne, type AttributeSchema, type BlockSchema, type NestedBlockSchema } from "../../values/schema.js";
import { widthOf } from "../../values/summary.js";
import type { Type } from "../../values/types.js";
import {
  FALSE,
  isMapping,
  mapValue,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../values/value.js";

/** `lenient` leaves out a value that the object cannot take, and `isLater` leaves what is computed unknown. */
export type Filling = Readonly<{ values: Values; lenient?: boolean; isLater: boolean }>;

/** The same for one attribute or block. */
type Part = Omit<Filling, "values"> & Readonly<{ given?: Value; path: string }>;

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

function attributeValue(attribute: AttributeSchema, written: Value, { given, path, lenient, isLater }: Part): Value {
  const { type, computed, optional } = attribute;
  // `ignore_changes = all` puts computed attributes among the written ones.
  const isWritten = written.kind !== "null" && (!computed || optional);
  if (isWritten || !computed) {
    if (!given || lenient) return written;
    refuse(path, computed ? "the configuration sets it" : "the provider does not compute it");
  }
  const value = given ? convert(unmarkDeep(given), type) : madeUp(type, path);
  if (value instanceof ConversionError) refuse(path, value.message);
  return isLater ? unknownValue(type) : value;
}

/** One object stands for every block of its type. */
function blocksValue({ nesting, block }: NestedBlockSchema, written: Value, { given, path, ...how }: Part): Value {
  if (given && !isMapping(given)) refuse(path, "a block takes an object");
  if (written.kind === "unknown") return written;
  const isSingle = holdsOne(nesting);
  const isAbsent = written.kind === "null" || (!isSingle && widthOf(written) === 0);
  if (isAbsent) return given && !how.lenient ? refuse(path, "the configuration has no such block") : written;
  const fill = (one: Value): Value => mockObject(block, one, { ...how, values: given?.entries ?? new Map() }, path);
  return isSingle ? fill(written) : mapChildren(written, fill);
}

/** The object as it is configured, with every computed attribute that it leaves out taken from `values` or made up. */
export function mockObject(block: BlockSchema, config: Value, { values, ...how }: Filling, path: string): Value {
  if (!isMapping(config)) return config;
  for (const name of how.lenient ? [] : values.keys()) {
    if (!block.type.attributes.has(name)) refuse(`${path}.${name}`, "there is no such attribute");
  }
  const parts = [...config.entries].map(([name, written]): [string, Value] => {
    const [attribute, nested] = [block.attributes.get(name), block.blocks.get(name)];
    const part = { ...how, given: values.get(name), path: `${path}.${name}` };
    if (attribute) return [name, attributeValue(attribute, written, part)];
    return [name, nested ? blocksValue(nested, written, part) : written];
  });
  return objectValue(parts);
}
