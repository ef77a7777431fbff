import { generalNotation } from "./decimal.js";
import { identical } from "./equality.js";
import { isWhollyKnown } from "./inspect.js";
import { deepMarks, unmarkDeep } from "./marks.js";
import { compareNumbers, formatNumber, widen, type Num } from "./number.js";
import { compareText, quoteText } from "./text.js";
import { setType, type Type } from "./types.js";
import type { SequenceValue, Value } from "./value.js";

function numberKey(number: Num): string {
  if (typeof number === "number" ? Math.abs(number) < 1e10 : number.isInfinite) return formatNumber(number);
  const float = widen(number);
  return (float.negative ? "-" : "") + generalNotation(float, 10);
}

/**
 * The text by which the stock engines order structures in a set. Equal values have the same key; so may
 * different ones, since it holds only ten digits of a number.
 */
export function orderKey(value: Value): string {
  let key = "";
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "number":
      return numberKey(value.value);
    case "string":
      return quoteText(value.value);
    case "map":
      for (const [name, entry] of value.entries) key += `${quoteText(name)}:${orderKey(entry)};`;
      return `{${key}}`;
    case "object":
      for (const entry of value.entries.values()) key += `${orderKey(entry)};`;
      return `<${key}>`;
    case "list":
    case "set":
    case "tuple":
      for (const item of value.items) key += `${orderKey(item)};`;
      return value.kind === "tuple" ? `<${key}>` : `[${key}]`;
  }
}

type Keyed = Readonly<{ item: Value; key: string }>;

function rank({ kind }: Value): number {
  if (kind === "null") return 2;
  return kind === "unknown" ? 1 : 0;
}

function compare(a: Keyed, b: Keyed): number {
  if (a.item.kind === "number" && b.item.kind === "number") return compareNumbers(a.item.value, b.item.value);
  return rank(a.item) - rank(b.item) || compareText(a.key, b.key);
}

function orderedAndDistinct(items: readonly Value[]): Value[] {
  const keyed = items.map((item) => ({ item, key: item.kind === "string" ? item.value : orderKey(item) }));
  const kept: Value[] = [];
  let previous: Keyed | undefined;
  let tiesFrom = 0;
  for (const entry of keyed.sort(compare)) {
    const { item } = entry;
    if (!previous || (compare(previous, entry) !== 0 && !identical(previous.item, item))) tiesFrom = kept.length;
    else if (isWhollyKnown(item) && kept.slice(tiesFrom).some((other) => identical(other, item))) continue;
    kept.push(item);
    previous = entry;
  }
  return kept;
}

/** The items must already have the type `element`. Their marks move to the set. */
export function setValue(element: Type, items: readonly Value[]): SequenceValue {
  let marks = 0;
  for (const item of items) marks |= deepMarks(item);
  return setOfUnmarked(setType(element), marks === 0 ? items : items.map(unmarkDeep), marks);
}

/** `type` is the type of the set itself. */
export function setOfUnmarked(type: Type, items: readonly Value[], marks: number = 0): SequenceValue {
  return { kind: "set", type, marks, items: items.length < 2 ? items : orderedAndDistinct(items) };
}
