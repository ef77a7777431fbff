// What can be said of a result that is not known yet.
import { compareNumbers } from "../values/number.js";
import { isNeverNull, lengthBounds, refinedUnknown, safePrefix } from "../values/refinements.js";
import { typesEqual } from "../values/type-operations.js";
import type { Type } from "../values/types.js";
import { nullValue, unknownValue, type Bound, type Refinements, type Value } from "../values/value.js";

export function numberRange(value: Value): Pick<Refinements, "min" | "max"> {
  if (value.kind === "unknown") return value.refinements ?? {};
  const exactly = value.kind === "number" ? { value: value.value, inclusive: true } : undefined;
  return { min: exactly, max: exactly };
}

function looser(a: Bound | undefined, b: Bound | undefined, direction: 1 | -1): Bound | undefined {
  if (!a || !b) return undefined;
  const order = compareNumbers(a.value, b.value) * direction;
  return order > 0 || (order === 0 && a.inclusive) ? a : b;
}

/** All that holds of a value that will be one of these two. */
export function eitherOf(a: Value, b: Value, type: Type): Value {
  if (a.kind === "null" && b.kind === "null") return nullValue(type);
  const notNull = isNeverNull(a) && isNeverNull(b);
  if (a.type.kind === "number" && b.type.kind === "number") {
    const [first, second] = [numberRange(a), numberRange(b)];
    const [min, max] = [looser(first.min, second.min, -1), looser(first.max, second.max, 1)];
    return refinedUnknown(type, { notNull, min, max });
  }
  if ("element" in a.type && typesEqual(a.type, b.type))
    return refinedUnknown(type, { notNull, ...lengthBounds([a, b]) });
  return notNull ? refinedUnknown(type, { notNull }) : unknownValue(type);
}

const MAX_PREFIX_BYTES = 128;
const encoder = new TextEncoder();
const scratch = new Uint8Array(MAX_PREFIX_BYTES);

/** What an unknown string that starts with this text is recorded to start with. */
export function recordedPrefix(text: string): string | undefined {
  return safePrefix(text.slice(0, encoder.encodeInto(text, scratch).read)) || undefined;
}
