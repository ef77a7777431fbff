// One view of attributes and nested blocks, for the rules beside this file.
import { memoised } from "../../base/maps.js";
import { mapChildren } from "../../values/inspect.js";
import { holdsOne, type AttributeSchema, type BlockSchema, type Nested } from "../../values/schema.js";
import type { Type } from "../../values/types.js";
import {
  entryOf,
  isMapping,
  nullValue,
  numberValue,
  stringValue,
  unknownValue,
  type PathStep,
  type Value,
} from "../../values/value.js";

/** An attribute, or a kind of nested block (which has no `attribute`). */
export type Part = Readonly<{ type: Type; attribute: AttributeSchema | undefined; nested: Nested | undefined }>;

export const partsOf: (block: BlockSchema) => ReadonlyMap<string, Part> = memoised((block) => {
  const parts = new Map<string, Part>();
  for (const [name, type] of block.type.attributes) {
    const attribute = block.attributes.get(name);
    parts.set(name, { type, attribute, nested: attribute ? attribute.nested : block.blocks.get(name) });
  }
  return parts;
});

/** The parts of a null object are null, and those of an unknown one are unknown. */
export function partOf(object: Value, name: string, type: Type): Value {
  return entryOf(object, name) ?? (object.kind === "unknown" ? unknownValue(type) : nullValue(type));
}

export function stepTo(position: string | number): PathStep {
  return { key: typeof position === "string" ? stringValue(position) : numberValue(position) };
}

/** Edits each object that a nested block or nested attribute holds. */
export function mapObjects(nested: Nested, value: Value, edit: (object: Value) => Value): Value {
  return holdsOne(nested.nesting) ? edit(value) : mapChildren(value, edit);
}

/** Edits each part of an object that is known and not null. */
export function mapParts(
  block: BlockSchema,
  object: Value,
  edit: (value: Value, part: Part, name: string) => Value,
): Value {
  if (!isMapping(object)) return object;
  const parts = partsOf(block);
  return mapChildren(object, (value, key) => {
    const name = String(key);
    const part = parts.get(name);
    return part ? edit(value, part, name) : value;
  });
}
