import { memoised } from "../base/maps.js";
import { ConversionError, convert } from "./convert.js";
import { keyedChildren, mapChildren, stepTo, withEntries } from "./inspect.js";
import { withMarks } from "./marks.js";
import { quoteText, sortedByKey } from "./text.js";
import { hasDynamic, withoutOptional } from "./type-operations.js";
import { DYNAMIC, objectType, type ObjectType, type Type } from "./types.js";
import {
  isContainer,
  isMapping,
  nullValue,
  objectValue,
  SENSITIVE,
  tupleValue,
  unknownValue,
  type Value,
} from "./value.js";

export type Nesting = "single" | "group" | "list" | "set" | "map";

/** The objects inside a block type or an attribute. */
export type Nested = Readonly<{ nesting: Nesting; block: BlockSchema }>;

export const holdsOne = (nesting: Nesting): nesting is "single" | "group" =>
  nesting === "single" || nesting === "group";

export type AttributeSchema = Readonly<{
  /** For an attribute with `nested`, the type that its parts imply. */
  type: Type;
  nested?: Nested;
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
  writeOnly?: boolean;
  deprecated?: boolean;
  description?: string;
  markdown?: boolean;
}>;

export type NestedBlockSchema = Nested & Readonly<{ minItems: number; maxItems: number }>;

/** The shape of a configuration body, and of the object that it decodes to. Both maps are in key order. */
export type BlockSchema = Readonly<{
  attributes: ReadonlyMap<string, AttributeSchema>;
  blocks: ReadonlyMap<string, NestedBlockSchema>;
  /** The type that the attributes and blocks imply. */
  type: ObjectType;
  deprecated?: boolean;
  description?: string;
  markdown?: boolean;
}>;

/** The type of an attribute whose objects have the type `object`. */
export function nestedAttributeType(nesting: Nesting, object: Type): Type {
  return holdsOne(nesting) ? object : { kind: nesting, element: object };
}

/** Blocks that may differ in type are held in a tuple or an object, whose own type is not known in advance. */
export function nestedBlockType({ nesting, block }: Nested): Type {
  const varies = (nesting === "list" || nesting === "map") && hasDynamic(block.type);
  return varies ? DYNAMIC : nestedAttributeType(nesting, block.type);
}

type BlockParts = Readonly<{
  attributes?: Readonly<Record<string, AttributeSchema>>;
  blocks?: Readonly<Record<string, NestedBlockSchema>>;
}>;

export function blockSchema(parts: BlockParts): BlockSchema {
  const attributes = sortedByKey(Object.entries(parts.attributes ?? {}));
  const blocks = sortedByKey(Object.entries(parts.blocks ?? {}));
  const type = objectType([
    ...Array.from(attributes, ([name, attribute]) => [name, withoutOptional(attribute.type)] as const),
    ...Array.from(blocks, ([name, nested]) => [name, nestedBlockType(nested)] as const),
  ]);
  return { attributes, blocks, type };
}

/** The type to convert an argument to: in nested attributes, all that is not required may be left out. */
export const attributeConstraint: (attribute: AttributeSchema) => Type = memoised(({ type, nested }) => {
  if (!nested) return type;
  const parts = [...nested.block.attributes];
  const optional = new Set(parts.filter(([, part]) => !part.required).map(([name]) => name));
  const object = objectType(
    parts.map(([name, part]) => [name, attributeConstraint(part)]),
    optional,
  );
  return nestedAttributeType(nested.nesting, object);
});

/** What stands for no blocks of this type. */
export function emptyBlocks(nested: Nested): Value {
  const { nesting: kind, block } = nested;
  if (kind === "single") return nullValue(block.type);
  if (kind === "group") return emptyValue(block);
  const type = nestedBlockType(nested);
  if (type.kind === "dynamic") return kind === "map" ? objectValue([]) : tupleValue([]);
  return kind === "map" ? { kind, type, marks: 0, entries: new Map() } : { kind, type, marks: 0, items: [] };
}

/** What an empty body decodes to. */
export const emptyValue: (block: BlockSchema) => Value = memoised((block) => {
  const entries = new Map<string, Value>();
  for (const [name, type] of block.type.attributes) {
    const nested = block.blocks.get(name);
    entries.set(name, nested ? emptyBlocks(nested) : nullValue(type));
  }
  return withEntries({ kind: "object", type: block.type, marks: 0, entries }, entries);
});

type Rewriter = (value: Value, block: BlockSchema) => Value;

/** Applies `change` to each attribute that has the flag, visiting only the parts of a schema that lead to one. */
function rewriter(flag: "sensitive" | "writeOnly", change: (value: Value) => Value): Rewriter {
  const changesFor: (block: BlockSchema) => Map<string, (value: Value) => Value> = memoised((block) => {
    const changes = new Map<string, (value: Value) => Value>();
    const descend = (name: string, { nesting, block: inner }: Nested): void => {
      if (changesFor(inner).size === 0) return;
      const one = (value: Value): Value => rewrite(value, inner);
      changes.set(name, holdsOne(nesting) ? one : (value) => mapChildren(value, one));
    };
    for (const [name, attribute] of block.attributes) {
      if (attribute[flag]) changes.set(name, change);
      else if (attribute.nested) descend(name, attribute.nested);
    }
    for (const [name, nested] of block.blocks) descend(name, nested);
    return changes;
  });
  const rewrite: Rewriter = (value, block) => {
    const changes = changesFor(block);
    return changes.size === 0
      ? value
      : mapChildren(value, (child, name) => changes.get(String(name))?.(child) ?? child);
  };
  return rewrite;
}

/** Marks the attributes that the schema calls sensitive, null ones too. */
export const markBySchema: Rewriter = rewriter("sensitive", (value) => withMarks(value, SENSITIVE));

/** Sets write-only attributes to a null that is no longer ephemeral. */
export const withoutWriteOnly: Rewriter = rewriter("writeOnly", (value) =>
  value.kind === "null" && value.marks === 0 ? value : withMarks(nullValue(value.type), value.marks & SENSITIVE),
);

function coerceBlocks(value: Value, nested: NestedBlockSchema): Value | ConversionError {
  const { nesting, block } = nested;
  if (holdsOne(nesting)) return coerceToSchema(value, block);
  const type = nestedBlockType(nested);
  if (value.kind === "null" || value.kind === "unknown") return { kind: value.kind, type, marks: value.marks };
  if (!isContainer(value) || isMapping(value) !== (nesting === "map")) {
    return new ConversionError(`a ${nesting} is required`);
  }
  const objects: [string, Value][] = [];
  for (const [key, child] of keyedChildren(value)) {
    const object = coerceToSchema(child, block);
    if (object instanceof ConversionError) return value.marks ? object : object.under(stepTo(value, child, key));
    objects.push([String(key), object]);
  }
  const gathered = nesting === "map" ? objectValue(objects) : tupleValue(objects.map(([, object]) => object));
  return convert(withMarks(gathered, value.marks), type);
}

/** Gives an object exactly the schema's type, filling in what it may leave out. */
export function coerceToSchema(value: Value, block: BlockSchema): Value | ConversionError {
  if (value.type === block.type) return value;
  if (value.kind === "null") return withMarks(nullValue(block.type), value.marks);
  if (value.kind === "unknown") return withMarks(unknownValue(block.type), value.marks);
  if (!isMapping(value)) return new ConversionError("an object is required");
  for (const name of value.entries.keys()) {
    if (block.type.attributes.has(name)) continue;
    return new ConversionError(value.marks ? "unexpected attribute" : `unexpected attribute ${quoteText(name)}`);
  }
  const entries = new Map<string, Value>();
  for (const [name, type] of block.type.attributes) {
    const given = value.entries.get(name);
    const attribute = block.attributes.get(name);
    const nested = block.blocks.get(name);
    if (!given && attribute?.required) return new ConversionError(`attribute ${quoteText(name)} is required`);
    let entry: Value | ConversionError;
    if (nested) entry = given ? coerceBlocks(given, nested) : emptyBlocks(nested);
    else entry = given && attribute ? convert(given, attributeConstraint(attribute)) : nullValue(type);
    if (entry instanceof ConversionError) return entry.under(name);
    entries.set(name, entry);
  }
  return withEntries({ kind: "object", type: block.type, marks: value.marks, entries }, entries);
}
