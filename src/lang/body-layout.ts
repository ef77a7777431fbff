// Matches a body to a schema once, so that each instance has only expressions left to evaluate.
import { Diagnostics, type Diagnostic } from "../base/diagnostic.js";
import { getOrCreate, memoised } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Expression } from "../hcl/ast.js";
import { generatedType, type Block, type Body, type BodySchema } from "../hcl/body.js";
import { asKeyword, asList } from "../hcl/static.js";
import { attributeConstraint, emptyBlocks, type BlockSchema, type NestedBlockSchema } from "../values/schema.js";
import { hasDynamic } from "../values/type-operations.js";
import type { Type } from "../values/types.js";
import { nullValue, type Value } from "../values/value.js";
import { allowsAttributesAsBlocks, blockFormOf } from "./attribute-blocks.js";

export type Dynamic = Readonly<{
  forEach: Expression;
  iterator: string;
  labels: readonly Expression[];
  /** The marks of `for_each` go on each argument. Outside legacy schemas, the stock engines mark the block too. */
  marksBlock: boolean;
}>;

type PlacedBlock = Readonly<{ layout: BodyLayout; label?: string; dynamic?: Dynamic; range: SourceRange }>;

export type BlocksField = Readonly<{
  kind: "blocks";
  name: string;
  schema: NestedBlockSchema;
  blocks: readonly PlacedBlock[];
  /** Set when the blocks stand for an attribute, which is null without any. */
  attributeType?: Type;
}>;

export type AttributeField = Readonly<{
  kind: "attribute";
  name: string;
  expression: Expression;
  type: Type;
  /** Whether the schema calls it sensitive or write-only, so that what it is made from is a secret, marked or not. */
  secret: boolean;
}>;

type Field = Readonly<{ kind: "unset"; name: string; value: Value }> | AttributeField | BlocksField;

export type BodyLayout = Readonly<{
  /** One for each attribute of the result, in key order. */
  fields: readonly Field[];
  /** Undefined when the type depends on the values. */
  type: Type | undefined;
  range: SourceRange;
  /** What is wrong with this body's shape. Those nested in it hold their own. */
  problems: readonly Diagnostic[];
}>;

const labelNames = ({ nesting }: NestedBlockSchema): string[] => (nesting === "map" ? ["key"] : []);

function placeDynamic(
  block: Block,
  schema: NestedBlockSchema,
  legacy: boolean,
  diagnostics: Diagnostics,
): PlacedBlock | undefined {
  const errors = diagnostics.errorCount;
  const labelCount = labelNames(schema).length;
  const required = labelCount > 0 ? ["for_each", "labels"] : ["for_each"];
  const shape = { attributes: ["iterator"], required, blocks: { content: [] } };
  const { attributes, blocks } = block.body.content(shape, diagnostics);
  const [forEach, named, listed] = ["for_each", "iterator", "labels"].map((name) => attributes.get(name)?.expression);

  const iterator = named ? asKeyword(named) : block.labels[0];
  if (iterator === undefined) {
    diagnostics.invalid("Invalid dynamic iterator name", "The iterator must be one bare name.", named?.range);
  }
  const labels = listed ? asList(listed, diagnostics) : [];
  if (listed && labels.length !== labelCount) {
    diagnostics.invalid("Wrong number of dynamic block labels", "This block takes exactly one label.", listed.range);
  }
  const [content, extra] = blocks;
  if (!content || extra) {
    const summary = `${extra ? "Extraneous" : "Missing"} dynamic content block`;
    diagnostics.invalid(summary, "A dynamic block holds exactly one content block.", (extra ?? block).range);
  }
  if (!content || !forEach || iterator === undefined || diagnostics.errorCount > errors) return undefined;
  const layout = arrange(content.body, schema.block, legacy);
  return { layout, dynamic: { forEach, iterator, labels, marksBlock: !legacy }, range: block.range };
}

function placeBlocks(
  blocks: readonly Block[],
  schemas: ReadonlyMap<string, NestedBlockSchema>,
  legacy: boolean,
  diagnostics: Diagnostics,
): Map<string, PlacedBlock[]> {
  const byType = new Map<string, PlacedBlock[]>();
  for (const block of blocks) {
    const type = generatedType(block);
    const schema = schemas.get(type);
    if (!schema) {
      const detail = `Blocks of type "${type}" are not expected here.${suggestion(type, schemas.keys())}`;
      diagnostics.invalid("Unsupported block type", detail, block.labelRanges[0]);
      continue;
    }
    const placed =
      block.type === "dynamic"
        ? placeDynamic(block, schema, legacy, diagnostics)
        : { layout: arrange(block.body, schema.block, legacy), label: block.labels[0], range: block.range };
    const siblings = getOrCreate(byType, type, () => []);
    if (placed) siblings.push(placed);
  }
  return byType;
}

/** The schema's blocks, and those of its attributes that this body writes as blocks. */
function blockSchemasFor(body: Body, schema: BlockSchema, legacy: boolean): Map<string, NestedBlockSchema> {
  const schemas = new Map(schema.blocks);
  if (!legacy) return schemas;
  const { attributes } = body.survey();
  const { blocks } = body.partialContent({ blocks: { dynamic: ["type"] } }, new Diagnostics());
  for (const name of [...body.survey().blocks.map(({ type }) => type), ...blocks.flatMap(({ labels }) => labels)]) {
    const attribute = schema.attributes.get(name);
    const form = attribute && !attributes.has(name) && blockFormOf(attribute.type);
    if (form) schemas.set(name, form);
  }
  return schemas;
}

function shapeOf(schema: BlockSchema, blockSchemas: ReadonlyMap<string, NestedBlockSchema>): BodySchema {
  const names = [...schema.attributes.keys()].filter((name) => !blockSchemas.has(name));
  const blocks = Object.fromEntries(Array.from(blockSchemas, ([name, nested]) => [name, labelNames(nested)]));
  return {
    attributes: names,
    required: names.filter((name) => schema.attributes.get(name)?.required),
    blocks: { ...blocks, dynamic: ["type"] },
  };
}

/** Most of a schema goes unset in most bodies, so they share these. */
const unsetFields: (schema: BlockSchema) => readonly Field[] = memoised((schema) =>
  Array.from(schema.type.attributes, ([name, type]): Field => {
    const nested = schema.blocks.get(name);
    return { kind: "unset", name, value: nested ? emptyBlocks(nested) : nullValue(type) };
  }),
);

/** `withinLegacy` is false once any schema around this one has shown that the provider is not on the first SDK. */
function arrange(body: Body, schema: BlockSchema, withinLegacy: boolean): BodyLayout {
  const diagnostics = new Diagnostics();
  const legacy = withinLegacy && allowsAttributesAsBlocks(schema);
  const blockSchemas = blockSchemasFor(body, schema, legacy);
  const content = body.content(shapeOf(schema, blockSchemas), diagnostics);
  const placed = placeBlocks(content.blocks, blockSchemas, legacy, diagnostics);

  const fields = unsetFields(schema).map((unset): Field => {
    const { name } = unset;
    const attribute = schema.attributes.get(name);
    const expression = content.attributes.get(name)?.expression;
    if (attribute && expression) {
      const secret = attribute.sensitive === true || attribute.writeOnly === true;
      return { kind: "attribute", name, expression, type: attributeConstraint(attribute), secret };
    }
    const nested = blockSchemas.get(name);
    if (!nested || (!placed.has(name) && nested.minItems === 0)) return unset;
    return { kind: "blocks", name, schema: nested, blocks: placed.get(name) ?? [], attributeType: attribute?.type };
  });
  const type = hasDynamic(schema.type) ? undefined : schema.type;
  return { fields, type, range: body.range, problems: diagnostics.all };
}

const layoutsOf = memoised((schema: BlockSchema) => memoised((body: Body) => arrange(body, schema, true)));

export function bodyLayout(body: Body, schema: BlockSchema): BodyLayout {
  return layoutsOf(schema)(body);
}
