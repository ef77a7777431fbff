// `count`, `for_each` and `enabled`: which instances a block has, and the shape of a reference to it.
import type { InstanceKey } from "../../addresses/instance.js";
import { fail } from "../../base/diagnostic.js";
import type { Repetition } from "../../config/model.js";
import { integerValue } from "../../values/arithmetic.js";
import { ConversionError, convert } from "../../values/convert.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { describeType } from "../../values/type-operations.js";
import { BOOL, NUMBER, STRING } from "../../values/types.js";
import {
  EPHEMERAL,
  isMapping,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Path,
  type Value,
} from "../../values/value.js";

export const MAX_INSTANCES = 1_000_000;

/** What `count` and `each` mean inside one instance. */
export type Instance = Readonly<{
  key: InstanceKey;
  index?: Value;
  each?: Readonly<{ key: Value; value: Value }>;
}>;

export const SINGLE: Instance = { key: undefined };

/** For an instance that state holds, whose `each.value` state does not. */
export function instanceForKey(key: InstanceKey): Instance {
  if (typeof key === "number") return { key, index: integerValue(key) };
  return key === undefined ? SINGLE : { key, each: { key: stringValue(key), value: unknownValue() } };
}

/** Undefined for a value that cannot be a key. */
export function asInstanceKey(value: Value): InstanceKey {
  const key = "value" in value ? value.value : undefined;
  return typeof key === "string" || typeof key === "number" ? key : undefined;
}

/** The instance that a path into a resource starts with, if it starts with one. */
export const leadingKey = ([first]: Path): InstanceKey =>
  typeof first === "object" ? asInstanceKey(first.key) : undefined;

/** Stands for every instance, when a block is checked without being expanded. */
export function anyInstance(repetition: Repetition | undefined): Instance {
  if (repetition?.kind === "count") return { key: undefined, index: unknownValue(NUMBER) };
  if (repetition?.kind !== "for_each") return SINGLE;
  return { key: undefined, each: { key: unknownValue(STRING), value: unknownValue() } };
}

function refuse({ kind, expression }: Repetition, why: string): never {
  return fail("invalid-expression", `Invalid ${kind} argument`, `The "${kind}" value ${why}`, expression.range);
}

const NOT_KNOWN =
  "depends on something that is not known until apply, so the instances cannot be planned. " +
  "Base it on values that are known now, or first apply what it depends on with -target.";

function counted(repetition: Repetition, value: Value): Instance[] {
  const count = convert(value, NUMBER);
  if (count instanceof ConversionError || count.kind !== "number") return refuse(repetition, "must be a number.");
  const length = count.value;
  if (typeof length !== "number" || length < 0) return refuse(repetition, "must be a whole number, zero or more.");
  if (length > MAX_INSTANCES) return refuse(repetition, `is over the limit of ${MAX_INSTANCES} instances.`);
  return Array.from({ length }, (_, index) => instanceForKey(index));
}

function keyed(repetition: Repetition, value: Value): Instance[] {
  const instance = (key: string, each: Value): Instance => ({ key, each: { key: stringValue(key), value: each } });
  if (isMapping(value)) return [...value.entries].map(([key, each]) => instance(key, each));
  if (value.kind !== "set") {
    return refuse(repetition, `must be a map or a set of strings, but it is a ${describeType(value.type)}.`);
  }
  if (!isWhollyKnown(value)) return refuse(repetition, NOT_KNOWN);
  return value.items.map((item) => {
    if (item.kind === "string") return instance(item.value, item);
    return refuse(repetition, item.kind === "null" ? "must not hold null." : "must be a set of strings, or a map.");
  });
}

export function instancesOf(repetition: Repetition, value: Value): Instance[] {
  if (value.marks & EPHEMERAL) return refuse(repetition, "must not be ephemeral, since state would record it.");
  if (value.marks && repetition.kind !== "count") {
    return refuse(repetition, "must not be sensitive, since the addresses of the instances would reveal it.");
  }
  if (value.kind === "unknown") return refuse(repetition, NOT_KNOWN);
  if (value.kind === "null") return refuse(repetition, "must not be null.");
  if (repetition.kind === "count") return counted(repetition, value);
  if (repetition.kind === "for_each") {
    const instances = keyed(repetition, value);
    if (instances.length > MAX_INSTANCES) return refuse(repetition, `is over the limit of ${MAX_INSTANCES} instances.`);
    return instances;
  }
  const enabled = convert(value, BOOL);
  if (enabled instanceof ConversionError || enabled.kind !== "bool") return refuse(repetition, "must be a bool.");
  return enabled.value ? [SINGLE] : [];
}

/** What a reference to the whole block gives. Keys of the wrong kind are left out, and gaps are unknown. */
export function collect(repetition: Repetition | undefined, values: ReadonlyMap<InstanceKey, Value>): Value {
  if (!repetition) return values.get(undefined) ?? unknownValue();
  if (repetition.kind === "enabled") return values.get(undefined) ?? nullValue();
  if (repetition.kind === "for_each") {
    return objectValue([...values].flatMap(([key, value]) => (typeof key === "string" ? [[key, value] as const] : [])));
  }
  let length = 0;
  for (const key of values.keys())
    if (typeof key === "number" && key < MAX_INSTANCES) length = Math.max(length, key + 1);
  return tupleValue(Array.from({ length }, (_, index) => values.get(index) ?? unknownValue()));
}
