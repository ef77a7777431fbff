import { generatedType, type Body, type BodySchema, type Content } from "./body.js";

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

/** As an override file does: an attribute replaces its namesake, and a block replaces all blocks of its type. */
export function mergeBodies(base: Body, override: Body): Body {
  return {
    range: base.range,
    content: (schema, diagnostics) =>
      overlay(base.content(schema, diagnostics), override.content(withNothingRequired(schema), diagnostics)),
    partialContent(schema, diagnostics) {
      const below = base.partialContent(schema, diagnostics);
      const above = override.partialContent(withNothingRequired(schema), diagnostics);
      return { ...overlay(below, above), remainder: mergeBodies(below.remainder, above.remainder) };
    },
    justAttributes: (diagnostics) =>
      new Map([...base.justAttributes(diagnostics), ...override.justAttributes(diagnostics)]),
    survey: () => overlay(base.survey(), override.survey()),
  };
}
