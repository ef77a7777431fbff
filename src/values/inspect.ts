import { integerValue } from "./arithmetic.js";
import { withMarks } from "./marks.js";
import { setValue } from "./set.js";
import { summaryOf } from "./summary.js";
import { typesEqual } from "./type-operations.js";
import { DYNAMIC, STRING, tupleType, type Type } from "./types.js";
import {
  isContainer,
  isMapping,
  isSequence,
  itemsIn,
  nullValue,
  objectTypeOf,
  type MappingValue,
  type Path,
  type PathStep,
  type SequenceValue,
  type Value,
} from "./value.js";

/** The values directly inside this one. */
export function childrenOf(value: Value): Iterable<Value> {
  return isMapping(value) ? value.entries.values() : itemsIn(value);
}

/** The same, each with its position or its name. */
export function keyedChildren(value: Value): Iterable<readonly [string | number, Value]> {
  return isMapping(value) ? value.entries : itemsIn(value).entries();
}

export function isWhollyKnown(value: Value): boolean {
  return isContainer(value) ? summaryOf(value).known : value.kind !== "unknown";
}

/** The type of a collection's elements: that of the first which has one. */
export function elementTypeOf(elements: Iterable<Value>, otherwise: Type = DYNAMIC): Type {
  for (const { type } of elements) if (type.kind !== "dynamic") return type;
  return otherwise;
}

function collectionTypeFor(type: Type, elements: Iterable<Value>): Type {
  if (!("element" in type)) return type;
  const element = elementTypeOf(elements, type.element);
  return typesEqual(element, type.element) ? type : { kind: type.kind, element };
}

/** The same kind of sequence, with the same marks, holding other items. */
function withItems(value: SequenceValue, items: readonly Value[]): Value {
  const { kind, marks } = value;
  if (kind === "tuple") {
    const same = items.length === value.items.length && items.every((item, at) => item.type === value.items[at]?.type);
    return { kind, type: same ? value.type : tupleType(items.map((item) => item.type)), marks, items };
  }
  const type = collectionTypeFor(value.type, items);
  if (kind === "set" && type.kind === "set") return withMarks(setValue(type.element, items), marks);
  return { kind, type, marks, items };
}

/** Encoders are fastest on a type that they have met, so the same object comes back wherever it still fits. */
function objectTypeFor(type: Type, entries: ReadonlyMap<string, Value>): Type {
  if (type.kind !== "object" || type.attributes.size !== entries.size) return objectTypeOf(entries);
  for (const [name, entry] of entries) {
    const before = type.attributes.get(name);
    if (!before || !typesEqual(before, entry.type)) return objectTypeOf(entries);
  }
  return type;
}

/** The same kind of mapping, with the same marks, holding other entries, which must be in key order. */
export function withEntries(value: MappingValue, entries: ReadonlyMap<string, Value>): MappingValue {
  const { kind, marks } = value;
  const type = kind === "map" ? collectionTypeFor(value.type, entries.values()) : objectTypeFor(value.type, entries);
  return { kind, type, marks, entries };
}

/** Replaces the values directly inside this one. The same object comes back when none changes. */
export function mapChildren(value: Value, change: (child: Value, key: string | number) => Value): Value {
  if (isSequence(value)) {
    let items: Value[] | undefined;
    value.items.forEach((item, at) => {
      const changed = change(item, at);
      if (changed !== item) (items ??= [...value.items])[at] = changed;
    });
    return items ? withItems(value, items) : value;
  }
  if (!isMapping(value)) return value;
  let entries: Map<string, Value> | undefined;
  for (const [name, entry] of value.entries) {
    const changed = change(entry, name);
    if (changed !== entry) (entries ??= new Map(value.entries)).set(name, changed);
  }
  return entries ? withEntries(value, entries) : value;
}

export function unknownAsNull(value: Value): Value {
  return value.kind === "unknown" ? withMarks(nullValue(value.type), value.marks) : mapChildren(value, unknownAsNull);
}

/** The step from `parent` to the child that it holds under `key`. */
export function stepTo(parent: Value, child: Value, key: string | number): PathStep {
  if (typeof key === "number") return { key: parent.kind === "set" ? child : integerValue(key) };
  return parent.kind === "object" ? key : { key: { kind: "string", type: STRING, marks: 0, value: key } };
}

/** Rebuilds a value from the leaves up. */
export function transform(value: Value, change: (value: Value, path: Path) => Value, path: Path = []): Value {
  const rebuilt = mapChildren(value, (child, key) => transform(child, change, [...path, stepTo(value, child, key)]));
  return change(rebuilt, path);
}

/** Visits a value, then what is inside it, unless `visit` returns false. */
export function walk(value: Value, visit: (value: Value, path: Path) => boolean | void, path: Path = []): void {
  if (visit(value, path) === false || !isContainer(value)) return;
  for (const [key, child] of keyedChildren(value)) {
    walk(child, visit, [...path, stepTo(value, child, key)]);
  }
}
