import { emptyBlocks, type BlockSchema, type Nested } from "../../values/schema.js";
import { setValue } from "../../values/set.js";
import { hasDynamic } from "../../values/type-operations.js";
import { listValue, mapValue, objectValue, unknownValue, type Value } from "../../values/value.js";
import { mapObjects, mapParts, partsOf } from "./parts.js";

/**
 * The old SDK gives null for "no blocks" and unknown for "some blocks", which the language has no use for.
 * The first becomes an empty collection, and the second one block of unknowns.
 */
export function normalizeLegacyObject(block: BlockSchema, value: Value): Value {
  if (block.blocks.size === 0) return value;
  return mapParts(block, value, (blocks, { attribute, nested }) => {
    if (attribute || !nested || nested.nesting === "map") return blocks;
    if (blocks.kind !== "null" && blocks.kind !== "unknown") {
      return mapObjects(nested, blocks, (object) => normalizeLegacyObject(nested.block, object));
    }
    if (hasDynamic(nested.block.type) || (blocks.kind === "null" && nested.nesting === "single")) return blocks;
    return { ...(blocks.kind === "null" ? emptyBlocks(nested) : someBlocks(nested)), marks: blocks.marks };
  });
}

function someBlocks({ nesting, block }: Nested): Value {
  if (nesting === "map") return mapValue(block.type, []);
  const object = objectValue(
    [...partsOf(block)].map(([name, { type, attribute, nested }]) => [
      name,
      nested && !attribute ? someBlocks(nested) : unknownValue(type),
    ]),
  );
  if (nesting === "list") return listValue(block.type, [object]);
  return nesting === "set" ? setValue(block.type, [object]) : object;
}
