import { integerValue } from "./arithmetic.js";
import { isWhollyKnown } from "./inspect.js";
import { compareNumbers, numbersEqual } from "./number.js";
import { graphemes, sliceGraphemes } from "./text.js";
import { conformsTo } from "./type-operations.js";
import { NUMBER, type Type } from "./types.js";
import { isMapping, isSequence, numberValue, unknownValue, type Refinements, type Value } from "./value.js";

export const NOT_NULL: Refinements = { notNull: true };

/** The longest list of unknown elements that a refinement of length is turned into. */
const MAX_IMPLIED_LENGTH = 1_000_000;

/** An unknown value, or a known one when the refinements leave no choice. A value of no type takes none. */
export function refinedUnknown(type: Type, refinements: Refinements): Value {
  if (type.kind === "dynamic") return unknownValue(type);
  const { notNull, min, max, minLength = 0, maxLength } = refinements;
  if (notNull && min?.inclusive && max?.inclusive && numbersEqual(min.value, max.value)) return numberValue(min.value);
  if (notNull && "element" in type && minLength === maxLength && minLength <= MAX_IMPLIED_LENGTH) {
    if (type.kind === "map") {
      if (minLength === 0) return { kind: "map", type, marks: 0, entries: new Map() };
    } else if (type.kind === "list" || minLength <= 1) {
      return { kind: type.kind, type, marks: 0, items: Array<Value>(minLength).fill(unknownValue(type.element)) };
    }
  }
  return unknownValue(type, refinements);
}

/** Records that an unknown value will not be null. Any other value is returned as it is. */
export function refineNotNull(value: Value): Value {
  if (value.kind !== "unknown" || value.refinements?.notNull) return value;
  return { ...refinedUnknown(value.type, { ...value.refinements, notNull: true }), marks: value.marks };
}

export function isNeverNull(value: Value): boolean {
  return value.kind === "unknown" ? value.refinements?.notNull === true : value.kind !== "null";
}

const ENDS_IN_DELIMITER = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** The part of a known start that stays the same whatever follows it; an accent could still join the last letter. */
export function safePrefix(prefix: string): string {
  const text = prefix.normalize("NFC");
  return ENDS_IN_DELIMITER.test(text) ? text : sliceGraphemes(graphemes(text), 0, -1);
}

/** The least and most elements that a collection or structure may turn out to have. */
export function lengthRange(value: Value): readonly [min: number, max: number] {
  if (isMapping(value)) return [value.entries.size, value.entries.size];
  if (isSequence(value)) {
    const { length } = value.items;
    // Unknown elements of a set may turn out to be the same.
    return [value.kind === "set" && length > 1 && !isWhollyKnown(value) ? 1 : length, length];
  }
  const { type } = value;
  if (type.kind === "tuple") return [type.elements.length, type.elements.length];
  if (type.kind === "object") return [type.attributes.size, type.attributes.size];
  const refinements = value.kind === "unknown" ? value.refinements : undefined;
  return [refinements?.minLength ?? 0, refinements?.maxLength ?? Infinity];
}

/** Bounds that hold the length of each of these collections. */
export function lengthBounds(collections: readonly Value[]): Pick<Refinements, "minLength" | "maxLength"> {
  const lengths = collections.flatMap((collection) => lengthRange(collection));
  const longest = Math.max(...lengths);
  return { minLength: Math.min(...lengths) || undefined, maxLength: longest === Infinity ? undefined : longest };
}

/** The number of elements, without marks. */
export function lengthOf(value: Value): Value {
  const [min, max] = lengthRange(value);
  if (min === max) return integerValue(min);
  const upper = max === Infinity ? undefined : { value: max, inclusive: true };
  return unknownValue(NUMBER, { notNull: true, min: { value: min, inclusive: true }, max: upper });
}

/** False when what is known of `unknown` rules out that it becomes `known`. */
export function mayBecome(unknown: Value, known: Value): boolean {
  if (unknown.kind !== "unknown") return true;
  const { notNull, prefix = "", min, max, minLength = 0, maxLength = Infinity } = unknown.refinements ?? {};
  if (known.kind === "null") return !notNull;
  if (known.type.kind === "dynamic") return true;
  if (!conformsTo(known.type, unknown.type)) return false;
  if (known.kind === "string") return known.value.startsWith(prefix);
  if (known.kind === "number") {
    const aboveMin = !min || compareNumbers(known.value, min.value) >= (min.inclusive ? 0 : 1);
    return aboveMin && (!max || compareNumbers(max.value, known.value) >= (max.inclusive ? 0 : 1));
  }
  const [least, most] = lengthRange(known);
  return most >= minLength && least <= maxLength;
}
