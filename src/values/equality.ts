import { childrenOf, isWhollyKnown } from "./inspect.js";
import { numbersEqual } from "./number.js";
import { mayBecome } from "./refinements.js";
import { orderKey } from "./set.js";
import { conformsTo, hasDynamic, typesEqual } from "./type-operations.js";
import { isContainer, isMapping, isSequence, type SequenceValue, type Value } from "./value.js";

function sameItems(a: SequenceValue, b: SequenceValue): boolean {
  const at = a.items.findIndex((item, at) => !identical(item, b.items[at] ?? item));
  if (at < 0) return true;
  const [left, right] = [a.items[at], b.items[at]];
  // Elements that differ only past a number's tenth digit stay in the order in which they were given.
  if (a.kind !== "set" || !left || !right || orderKey(left) !== orderKey(right)) return false;
  const others = new ValueIndex(b.items);
  return a.items.every((item) => others.has(item));
}

/** Whether two values have the same structure and content. Marks are ignored; nulls are alike, and so are unknowns. */
export function identical(a: Value, b: Value): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case "null":
    case "unknown":
      return a.kind === b.kind;
    case "string":
    case "bool":
      return b.kind === a.kind && a.value === b.value;
    case "number":
      return b.kind === "number" && numbersEqual(a.value, b.value);
    case "list":
    case "set":
    case "tuple":
      if (b.kind !== a.kind || a.items.length !== b.items.length) return false;
      return sameItems(a, b);
    case "map":
    case "object":
      if (b.kind !== a.kind || a.entries.size !== b.entries.size) return false;
      for (const [name, entry] of a.entries) {
        const other = b.entries.get(name);
        if (!other || !identical(entry, other)) return false;
      }
      return true;
  }
}

function hasKnownType(value: Value): boolean {
  if (value.kind === "unknown") return !hasDynamic(value.type);
  for (const child of childrenOf(value)) if (!hasKnownType(child)) return false;
  return true;
}

/** For values of one type. */
function sameContent(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown" || b.kind === "unknown") {
    const [open, other] = a.kind === "unknown" ? [a, b] : [b, a];
    return other.kind === "unknown" || mayBecome(open, other) ? undefined : false;
  }
  if (a.kind === "set" && b.kind === "set") {
    return [...a.items, ...b.items].every(isWhollyKnown) ? identical(a, b) : undefined;
  }
  if (isSequence(a) && isSequence(b)) {
    if (a.items.length !== b.items.length) return false;
    for (const [at, item] of a.items.entries()) {
      const same = sameContent(item, b.items[at] ?? item);
      if (!same) return same;
    }
    return true;
  }
  if (isMapping(a) && isMapping(b)) {
    if (a.entries.size !== b.entries.size) return false;
    for (const [name, entry] of a.entries) {
      const other = b.entries.get(name);
      const same = other ? sameContent(entry, other) : false;
      if (!same) return same;
    }
    return true;
  }
  return identical(a, b);
}

/** What `==` decides, or undefined while that depends on unknown values. */
export function areEqual(a: Value, b: Value): boolean | undefined {
  if (!isContainer(a) || !isContainer(b)) return sameContent(a, b);
  if (hasKnownType(a) && hasKnownType(b)) return typesEqual(a.type, b.type) && sameContent(a, b);
  return conformsTo(a.type, b.type) || conformsTo(b.type, a.type) ? undefined : false;
}

function keyOf(value: Value): string | number {
  return value.kind === "number" && typeof value.value === "number" ? value.value : orderKey(value);
}

/** Finds known values of one type in constant time. */
export class ValueIndex {
  private readonly buckets = new Map<string | number, Value[]>();

  constructor(values: readonly Value[] = []) {
    for (const value of values) this.add(value);
  }

  has(value: Value): boolean {
    return this.buckets.get(keyOf(value))?.some((other) => identical(other, value)) ?? false;
  }

  /** False when the value was there already. */
  add(value: Value): boolean {
    const key = keyOf(value);
    const bucket = this.buckets.get(key) ?? [];
    if (bucket.some((other) => identical(other, value))) return false;
    bucket.push(value);
    this.buckets.set(key, bucket);
    return true;
  }
}
