// Between values and ordinary JavaScript data.
import { MAX_NESTING, tooDeep, ValueError } from "./error.js";
import { numberToFloat, parseNumber, toBigInt } from "./number.js";
import { wellFormed } from "./text.js";
import { boolValue, nullValue, numberValue, objectValue, stringValue, tupleValue, type Value } from "./value.js";

function fromData(data: unknown, depth: number): Value {
  if (data === null || data === undefined) return nullValue();
  if (typeof data === "string") return stringValue(wellFormed(data));
  if (typeof data === "boolean") return boolValue(data);
  if (typeof data === "number" || typeof data === "bigint") {
    // By way of its digits, so that 0.1 is the number that a file means by 0.1.
    const number = parseNumber(String(data).replace("Infinity", "Inf"));
    if (number === undefined) throw new ValueError("NaN is not a number");
    return numberValue(number);
  }
  if (typeof data !== "object") throw new ValueError(`a ${typeof data} cannot be used as a value`);
  if (depth >= MAX_NESTING) throw tooDeep();
  if (data instanceof Date) return fromData(data.toJSON(), depth);
  if (Array.isArray(data) || data instanceof Set) {
    return tupleValue(Array.from<unknown, Value>(data, (item) => fromData(item, depth + 1)));
  }
  // A promise or a buffer would pass for an object of its own few properties.
  const kind = Object.prototype.toString.call(data).slice("[object ".length, -1);
  if (kind !== "Object" && kind !== "Map") throw new ValueError(`an object of class ${kind} cannot be used as a value`);
  const members: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data);
  const defined = members.filter(([, member]) => member !== undefined);
  const keyOf = (name: unknown): string => wellFormed(String(name)).normalize("NFC");
  return objectValue(defined.map(([name, member]) => [keyOf(name), fromData(member, depth + 1)]));
}

/** Arrays become tuples and objects objects. Throws ValueError for what is not data. */
export const fromPlain = (data: unknown): Value => fromData(data, 0);

/** Marks are dropped. What is unknown becomes undefined, and a whole number too big to be exact a bigint. */
export function toPlain(value: Value): unknown {
  switch (value.kind) {
    case "unknown":
      return undefined;
    case "null":
      return null;
    case "string":
    case "bool":
      return value.value;
    case "number":
      return typeof value.value === "number" ? value.value : (toBigInt(value.value) ?? numberToFloat(value.value));
    case "list":
    case "set":
    case "tuple":
      return value.items.map(toPlain);
    case "map":
    case "object":
      return Object.fromEntries(Array.from(value.entries, ([name, entry]) => [name, toPlain(entry)]));
  }
}
