import { identical } from "./equality.js";
import { orderKey } from "./set.js";
import type { Value } from "./value.js";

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
