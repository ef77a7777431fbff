// What is inside a value. A large value is often shared by many instances, and is walked only once.
import { getOrCreate } from "../base/maps.js";
import type { Type } from "./types.js";
import {
  isContainer,
  isMapping,
  isSequence,
  type MappingValue,
  type Marks,
  type SequenceValue,
  type Value,
} from "./value.js";

/** A part that is shared counts each time that it appears. The value's own marks are not among `marks`. */
export type Summary = Readonly<{ values: number; characters: number; marks: Marks; known: boolean }>;

/** Below this many values, working again costs less than remembering. */
const LARGE = 256;

const summaries = new WeakMap<object, Summary>();

/** It stays the same object when marks are added to the value. */
export const contentsOf = (value: SequenceValue | MappingValue): object =>
  isSequence(value) ? value.items : value.entries;

/** How many values are directly inside this one. */
export function widthOf(value: Value): number {
  if (isSequence(value)) return value.items.length;
  return isMapping(value) ? value.entries.size : 0;
}

export function summaryOf(value: SequenceValue | MappingValue): Summary {
  const remembered = summaries.get(contentsOf(value));
  if (remembered) return remembered;
  const summary = { values: 0, characters: 0, marks: 0, known: true };
  for (const child of isSequence(value) ? value.items : value.entries.values()) {
    summary.values++;
    summary.marks |= child.marks;
    if (child.kind === "string") summary.characters += child.value.length;
    else if (child.kind === "unknown") summary.known = false;
    else if (widthOf(child) > 0 && isContainer(child)) {
      const inner = summaryOf(child);
      summary.values += inner.values;
      summary.characters += inner.characters;
      summary.marks |= inner.marks;
      summary.known &&= inner.known;
    }
  }
  if (summary.values >= LARGE) summaries.set(contentsOf(value), summary);
  return summary;
}

export const isLarge = (value: Value): boolean => isContainer(value) && summaryOf(value).values >= LARGE;

type Outcome<Result> = Readonly<{ type: Type; marks: Marks; result: Result }>;

/** Computes once for each large value and `key`, and keeps the result for as long as both live. */
export function onceIfLarge<Key extends object, Result>(
  compute: (value: Value, key: Key) => Result,
): (value: Value, key: Key) => Result {
  const outcomes = new WeakMap<object, WeakMap<Key, Outcome<Result>[]>>();
  return (value, key) => {
    if (!isContainer(value) || !isLarge(value)) return compute(value, key);
    const byKey = getOrCreate(outcomes, contentsOf(value), () => new WeakMap());
    const known = getOrCreate(byKey, key, () => []);
    const { type, marks } = value;
    const outcome = known.find((one) => one.type === type && one.marks === marks);
    if (outcome) return outcome.result;
    const result = compute(value, key);
    known.push({ type, marks, result });
    return result;
  };
}
