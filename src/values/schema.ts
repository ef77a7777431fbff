import type { ObjectType, Type } from "./types.js";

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
