// Some attributes may also be written as blocks.
import { memoised } from "../base/maps.js";
import { blockSchema, type BlockSchema, type NestedBlockSchema } from "../values/schema.js";
import { isPrimitiveType } from "../values/type-operations.js";
import type { Type } from "../values/types.js";

/** Whether the first provider SDK could have declared this type. */
function isLegacyType(type: Type): boolean {
  if (type.kind === "tuple" || type.kind === "object") return false;
  if (!("element" in type)) return true;
  const { element } = type;
  if ("element" in element) return isPrimitiveType(element.element);
  return type.kind !== "map" || element.kind !== "object";
}

/** The block spelling of an attribute exists for providers on the first SDK, which only their schemas give away. */
export const allowsAttributesAsBlocks: (schema: BlockSchema) => boolean = memoised(
  ({ attributes, blocks }) =>
    [...attributes.values()].every(({ type, nested }) => !nested && isLegacyType(type)) &&
    [...blocks.values()].every(({ block }) => allowsAttributesAsBlocks(block)),
);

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
