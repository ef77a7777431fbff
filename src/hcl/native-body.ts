import type { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import {
  labelNamesOf,
  namesAttribute,
  reportMissing,
  type Attribute,
  type Block,
  type Body,
  type BodySchema,
  type Content,
  type PartialContent,
} from "./body.js";

function hasItsLabels(block: Block, names: readonly string[], diagnostics: Diagnostics): boolean {
  if (block.labels.length === names.length) return true;
  const wanted = names.length === 0 ? "no labels" : `exactly these labels: ${names.join(", ")}`;
  const missing = names[block.labels.length];
  diagnostics.invalid(
    missing ? `Missing ${missing} for ${block.type}` : `Extraneous label for ${block.type}`,
    `A ${block.type} block takes ${wanted}.`,
    block.labelRanges[names.length] ?? block.range,
  );
  return false;
}

function reportUnexpected(schema: BodySchema, unexpected: Content, diagnostics: Diagnostics): void {
  for (const { name, nameRange } of unexpected.attributes.values()) {
    const hint = labelNamesOf(schema, name)
      ? ` It is a block, so write it without "=".`
      : suggestion(name, [...(schema.attributes ?? []), ...(schema.required ?? [])]);
    diagnostics.invalid("Unsupported argument", `An argument named "${name}" is not expected here.${hint}`, nameRange);
  }
  for (const { type, typeRange } of unexpected.blocks) {
    const hint = namesAttribute(schema, type)
      ? ` It is an argument, so give it a value with "=".`
      : suggestion(type, Object.keys(schema.blocks ?? {}));
    diagnostics.invalid("Unsupported block type", `Blocks of type "${type}" are not expected here.${hint}`, typeRange);
  }
}

export class NativeBody implements Body {
  constructor(
    readonly attributes: ReadonlyMap<string, Attribute>,
    readonly blocks: readonly Block[],
    readonly range: SourceRange,
  ) {}

  content(schema: BodySchema, diagnostics: Diagnostics): Content {
    const content = this.partialContent(schema, diagnostics);
    reportUnexpected(schema, content.remainder.survey(), diagnostics);
    return content;
  }

  partialContent(schema: BodySchema, diagnostics: Diagnostics): PartialContent {
    const attributes = new Map<string, Attribute>();
    const otherAttributes = new Map<string, Attribute>();
    for (const [name, attribute] of this.attributes) {
      (namesAttribute(schema, name) ? attributes : otherAttributes).set(name, attribute);
    }
    reportMissing(schema, attributes, this.range, diagnostics);

    const blocks: Block[] = [];
    const otherBlocks: Block[] = [];
    for (const block of this.blocks) {
      const labelNames = labelNamesOf(schema, block.type);
      if (!labelNames) otherBlocks.push(block);
      else if (hasItsLabels(block, labelNames, diagnostics)) blocks.push(block);
    }
    return { attributes, blocks, remainder: new NativeBody(otherAttributes, otherBlocks, this.range) };
  }

  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute> {
    const [block] = this.blocks;
    if (block) {
      diagnostics.invalid(`Unexpected "${block.type}" block`, "Only arguments may be written here.", block.typeRange);
    }
    return this.attributes;
  }

  survey(): Content {
    return this;
  }
}

export function emptyBody(range: SourceRange): Body {
  return new NativeBody(new Map(), [], range);
}
