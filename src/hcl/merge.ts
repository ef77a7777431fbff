import type { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import {
  generatedType,
  type Attribute,
  type Body,
  type BodySchema,
  type Content,
  type PartialContent,
} from "./body.js";

function overlay(base: Content, override: Content): Content {
  const replaced = new Set(override.blocks.map(generatedType));
  return {
    attributes: new Map([...base.attributes, ...override.attributes]),
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...override.blocks],
  };
}

function withNothingRequired({ attributes = [], required = [], blocks }: BodySchema): BodySchema {
  return { attributes: [...attributes, ...required], blocks };
}

class MergedBody implements Body {
  readonly range: SourceRange;

  constructor(
    private readonly base: Body,
    private readonly override: Body,
  ) {
    this.range = base.range;
  }

  content(schema: BodySchema, diagnostics: Diagnostics): Content {
    const base = this.base.content(schema, diagnostics);
    return overlay(base, this.override.content(withNothingRequired(schema), diagnostics));
  }

  partialContent(schema: BodySchema, diagnostics: Diagnostics): PartialContent {
    const base = this.base.partialContent(schema, diagnostics);
    const override = this.override.partialContent(withNothingRequired(schema), diagnostics);
    return { ...overlay(base, override), remainder: new MergedBody(base.remainder, override.remainder) };
  }

  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute> {
    return new Map([...this.base.justAttributes(diagnostics), ...this.override.justAttributes(diagnostics)]);
  }

  survey(): Content {
    return overlay(this.base.survey(), this.override.survey());
  }
}

/** As an override file does: an attribute replaces its namesake, and a block replaces all blocks of its type. */
export function mergeBodies(base: Body, override: Body): Body {
  return new MergedBody(base, override);
}
