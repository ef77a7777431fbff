import { generatedType, type Body, type Content } from "./body.js";

/** The body as if these arguments and blocks, dynamic ones too, had not been written. */
export function omitting(body: Body, names: ReadonlySet<string | undefined>): Body {
  const keptOf = (attributes: Content["attributes"]): Content["attributes"] =>
    new Map([...attributes].filter(([name]) => !names.has(name)));
  const kept = ({ attributes, blocks }: Content): Content => ({
    attributes: keptOf(attributes),
    blocks: blocks.filter((block) => !names.has(generatedType(block))),
  });
  return {
    range: body.range,
    content: (schema, diagnostics) => kept(body.content(schema, diagnostics)),
    partialContent(schema, diagnostics) {
      const content = body.partialContent(schema, diagnostics);
      return { ...kept(content), remainder: omitting(content.remainder, names) };
    },
    justAttributes: (diagnostics) => keptOf(body.justAttributes(diagnostics)),
    survey: () => kept(body.survey()),
  };
}
