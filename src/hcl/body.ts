import type { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import type { Expression } from "./ast.js";

/** `range` runs from the name to the end of the expression. */
export type Attribute = Readonly<{ name: string; expression: Expression; range: SourceRange; nameRange: SourceRange }>;

export type Block = Readonly<{
  type: string;
  labels: readonly string[];
  body: Body;
  /** The header: the type and the labels. */
  range: SourceRange;
  typeRange: SourceRange;
  labelRanges: readonly SourceRange[];
  /** The header and the body. */
  extent: SourceRange;
  /** Part of the block could not be read, so `body` holds only what could. */
  damaged: boolean;
}>;

/** What a body may hold. The JSON syntax cannot tell an attribute from a block without it. */
export type BodySchema = Readonly<{
  /** The optional attributes. */
  attributes?: readonly string[];
  required?: readonly string[];
  /** For each type of block, the names of its labels. */
  blocks?: Readonly<Record<string, readonly string[]>>;
}>;

/** Both are in the order written. */
export type Content = Readonly<{ attributes: ReadonlyMap<string, Attribute>; blocks: readonly Block[] }>;

export type PartialContent = Content & Readonly<{ remainder: Body }>;

/** The inside of a file or a block, in either syntax. */
export interface Body {
  /** Where a missing item is reported. */
  readonly range: SourceRange;
  /** Anything that the schema does not name is an error. */
  content(schema: BodySchema, diagnostics: Diagnostics): Content;
  /** Anything that the schema does not name is left in `remainder`. */
  partialContent(schema: BodySchema, diagnostics: Diagnostics): PartialContent;
  /** For a body with names of the user's choosing, such as `locals`. A block is an error. */
  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute>;
  /** All that is there, unchecked, for when no schema is at hand. In JSON everything is an attribute. */
  survey(): Content;
}

/** The type of the blocks that this one gives: its own, or the one that a `dynamic` block names. */
export const generatedType = ({ type, labels }: Block): string => (type === "dynamic" ? (labels[0] ?? type) : type);

export function namesAttribute(schema: BodySchema, name: string): boolean {
  return schema.attributes?.includes(name) === true || schema.required?.includes(name) === true;
}

export function labelNamesOf({ blocks }: BodySchema, type: string): readonly string[] | undefined {
  return blocks && Object.hasOwn(blocks, type) ? blocks[type] : undefined;
}

export function reportMissing(
  schema: BodySchema,
  attributes: ReadonlyMap<string, Attribute>,
  range: SourceRange,
  diagnostics: Diagnostics,
): void {
  for (const name of schema.required ?? []) {
    if (attributes.has(name)) continue;
    diagnostics.invalid("Missing required argument", `The argument "${name}" is required, but it is not set.`, range);
  }
}
