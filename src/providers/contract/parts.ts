// One view of attributes and nested blocks, and copy-on-write edits, for the rules beside this file.
import { memoised } from "../../base/maps.js";
import type { AttributeSchema, BlockSchema, Nesting } from "../../values/schema.js";
import { setValue } from "../../values/set.js";
import { typesEqual } from "../../values/type-operations.js";
import { listType, mapType, objectType, tupleType, type Type } from "../../values/types.js";
import {
  entryOf,
  isMapping,
  isSequence,
  nullValue,
  numberValue,
  stringValue,
  unknownValue,
  type MappingValue,
  type PathStep,
  type SequenceValue,
  type Value,
} from "../../values/value.js";

export type Nested = Readonly<{ nesting: Nesting; block: BlockSchema }>;

/** An attribute, or a kind of nested block (which has no `attribute`). */
export type Part = Readonly<{ type: Type; attribute: AttributeSchema | undefined; nested: Nested | undefined }>;

/** A list's index, or a map's key. */
export type Position = number | string;

export const partsOf: (block: BlockSchema) => ReadonlyMap<string, Part> = memoised((block) => {
  const parts = new Map<string, Part>();
  for (const [name, type] of block.type.attributes) {
    const attribute = block.attributes.get(name);
    parts.set(name, { type, attribute, nested: attribute ? attribute.nested : block.blocks.get(name) });
  }
  return parts;
});

export const holdsOne = ({ nesting }: Nested): boolean => nesting === "single" || nesting === "group";

/** The parts of a null object are null, and those of an unknown one are unknown. */
export function partOf(object: Value, name: string, type: Type): Value {
  return entryOf(object, name) ?? (object.kind === "unknown" ? unknownValue(type) : nullValue(type));
}

export function elementAt(collection: Value, position: Position): Value | undefined {
  if (typeof position === "string") return entryOf(collection, position);
  return isSequence(collection) ? collection.items[position] : undefined;
}

export function elementsOf(collection: Value): Iterable<readonly [Position, Value]> {
  if (isSequence(collection)) return collection.items.entries();
  return isMapping(collection) ? collection.entries : [];
}

export function sizeOf(collection: Value): number {
  if (isSequence(collection)) return collection.items.length;
  return isMapping(collection) ? collection.entries.size : 0;
}

export function stepTo(position: Position): PathStep {
  return { key: typeof position === "string" ? stringValue(position) : numberValue(position) };
}

/** Edits each element or attribute. The same value comes back when none changes. */
export function mapElements(value: Value, edit: (element: Value, position: Position) => Value): Value {
  if (isSequence(value)) return mapItems(value, edit);
  return isMapping(value) ? mapEntries(value, edit) : value;
}

function mapItems(value: SequenceValue, edit: (item: Value, index: number) => Value): Value {
  const items = value.items.map(edit);
  const [first] = items;
  if (!first || items.every((item, index) => item === value.items[index])) return value;
  if (value.kind === "set") {
    const set = setValue(first.type, items);
    return { ...set, marks: set.marks | value.marks };
  }
  const type = value.kind === "list" ? listType(first.type) : tupleType(items.map((item) => item.type));
  return { kind: value.kind, type, marks: value.marks, items };
}

function mapEntries(value: MappingValue, edit: (entry: Value, name: string) => Value): Value {
  let entries: Map<string, Value> | undefined;
  let { type } = value;
  let retyped = false;
  for (const [name, before] of value.entries) {
    const after = edit(before, name);
    if (after === before) continue;
    (entries ??= new Map(value.entries)).set(name, after);
    if (after.type === before.type || typesEqual(after.type, before.type)) continue;
    if (value.kind === "map") type = mapType(after.type);
    else retyped = true;
  }
  if (!entries) return value;
  if (retyped) type = objectType([...entries].map(([name, entry]) => [name, entry.type]));
  return { kind: value.kind, type, marks: value.marks, entries };
}

/** Edits each object that a nested block or nested attribute holds. */
export function mapObjects(nested: Nested, value: Value, edit: (object: Value) => Value): Value {
  return holdsOne(nested) ? edit(value) : mapElements(value, edit);
}

/** Edits each part of an object that is known and not null. */
export function mapParts(
  block: BlockSchema,
  object: Value,
  edit: (value: Value, part: Part, name: string) => Value,
): Value {
  if (!isMapping(object)) return object;
  const parts = partsOf(block);
  return mapEntries(object, (value, name) => {
    const part = parts.get(name);
    return part ? edit(value, part, name) : value;
  });
}

export function objectsIn(nested: Nested, value: Value): readonly Value[] {
  return holdsOne(nested) ? [value] : Array.from(elementsOf(value), ([, object]) => object);
}
