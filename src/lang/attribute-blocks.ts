// Some attributes may also be written as blocks.
import { blockSchema } from "../values/schema-operations.js";
import type { BlockSchema, NestedBlockSchema } from "../values/schema.js";
import type { Type } from "../values/types.js";

/** Whether the first provider SDK could have declared this type. */
function isLegacyType(type: Type): boolean {
  if (type.kind === "tuple" || type.kind === "object") return false;
  if (!("element" in type)) return true;
  const { element } = type;
  if ("element" in element) return ["string", "number", "bool"].includes(element.element.kind);
  return type.kind !== "map" || element.kind !== "object";
}

const legacySchemas = new WeakMap<BlockSchema, boolean>();

/** The block spelling of an attribute exists for providers on the first SDK, which only their schemas give away. */
export function allowsAttributesAsBlocks(schema: BlockSchema): boolean {
  let legacy = legacySchemas.get(schema);
  if (legacy === undefined) {
    legacy =
      [...schema.attributes.values()].every(({ type, nested }) => !nested && isLegacyType(type)) &&
      [...schema.blocks.values()].every(({ block }) => allowsAttributesAsBlocks(block));
    legacySchemas.set(schema, legacy);
  }
  return legacy;
}

/** A list or set of objects, seen as blocks in which every argument is optional. */
export function blockFormOf(type: Type): NestedBlockSchema | undefined {
  if ((type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") return undefined;
  const parts = Array.from(type.element.attributes, ([name, part]) => [name, { type: part, optional: true }] as const);
  return {
    nesting: type.kind,
    block: blockSchema({ attributes: Object.fromEntries(parts) }),
    minItems: 0,
    maxItems: 0,
  };
}
