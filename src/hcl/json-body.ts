import { Diagnostics } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import { describePlace, type SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Expression } from "./ast.js";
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

const COMMENT = "//";
const WRONG_TYPE = "Incorrect JSON value type";

type Header = Pick<Block, "type" | "typeRange" | "labels" | "labelRanges">;

const isNull = (node: Expression): boolean => node.kind === "literal" && node.value.kind === "null";

/** An array of objects stands for one object with all their properties. */
function propertiesOf(node: Expression, purpose: string, diagnostics: Diagnostics): Attribute[] {
  if (isNull(node)) return [];
  return (node.kind === "tuple" ? node.items : [node]).flatMap((object) => {
    if (object.kind !== "object") {
      diagnostics.invalid(WRONG_TYPE, `An object or an array of objects is needed here, for ${purpose}.`, object.range);
      return [];
    }
    return object.items.map(({ key, value }) => ({
      name: key.kind === "json-string" ? key.text : "",
      expression: value,
      nameRange: key.range,
      range: { ...key.range, end: value.range.end },
    }));
  });
}

/** Each label is one more level of objects. */
function blocksIn(node: Expression, header: Header, labelNames: readonly string[], diagnostics: Diagnostics): Block[] {
  const labelName = labelNames[header.labels.length];
  if (labelName !== undefined) {
    const errors = diagnostics.errorCount;
    const properties = propertiesOf(node, `the ${labelName} of each ${header.type} block`, diagnostics);
    if (properties.length === 0 && diagnostics.errorCount === errors) {
      diagnostics.invalid("Missing block label", `A property must name the ${header.type}'s ${labelName}.`, node.range);
    }
    return properties.flatMap(({ name, nameRange, expression }) => {
      const labelled = { ...header, labels: [...header.labels, name], labelRanges: [...header.labelRanges, nameRange] };
      return blocksIn(expression, labelled, labelNames, diagnostics);
    });
  }
  if (isNull(node)) return [];
  if (node.kind !== "object" && node.kind !== "tuple") {
    diagnostics.invalid(
      WRONG_TYPE,
      `A ${header.type} block is an object, and several are an array of them.`,
      node.range,
    );
    return [];
  }
  return (node.kind === "tuple" ? node.items : [node]).map((item) => {
    const range = { ...item.range, end: item.range.start + 1 };
    return { ...header, body: new JsonBody(item), range, extent: item.range, damaged: false };
  });
}

function addAttribute(attributes: Map<string, Attribute>, attribute: Attribute, diagnostics: Diagnostics): void {
  const { name, nameRange } = attribute;
  const earlier = attributes.get(name);
  if (!earlier) attributes.set(name, attribute);
  else
    diagnostics.invalid(
      "Duplicate argument",
      `"${name}" is already set at ${describePlace(earlier.range)}.`,
      nameRange,
    );
}

export class JsonBody implements Body {
  readonly range: SourceRange;

  /** `taken` are the names that an earlier partial read has used. */
  constructor(
    private readonly node: Expression,
    private readonly taken: ReadonlySet<string> = new Set([COMMENT]),
  ) {
    this.range = { ...node.range, end: node.range.start + 1 };
  }

  private properties(diagnostics: Diagnostics): Attribute[] {
    return propertiesOf(this.node, "arguments and blocks", diagnostics).filter(({ name }) => !this.taken.has(name));
  }

  content(schema: BodySchema, diagnostics: Diagnostics): Content {
    const content = this.partialContent(schema, diagnostics);
    for (const { name, nameRange } of content.remainder.survey().attributes.values()) {
      const known = [...(schema.attributes ?? []), ...(schema.required ?? []), ...Object.keys(schema.blocks ?? {})];
      const detail = `No argument or block is named "${name}" here.${suggestion(name, known)}`;
      diagnostics.invalid("Extraneous JSON object property", detail, nameRange);
    }
    return content;
  }

  partialContent(schema: BodySchema, diagnostics: Diagnostics): PartialContent {
    const attributes = new Map<string, Attribute>();
    const blocks: Block[][] = [];
    const taken = new Set(this.taken);
    for (const property of this.properties(diagnostics)) {
      const { name, nameRange, expression } = property;
      const labelNames = labelNamesOf(schema, name);
      if (namesAttribute(schema, name)) {
        addAttribute(attributes, property, diagnostics);
      } else if (labelNames) {
        const header = { type: name, typeRange: nameRange, labels: [], labelRanges: [] };
        blocks.push(blocksIn(expression, header, labelNames, diagnostics));
      } else {
        continue;
      }
      taken.add(name);
    }
    reportMissing(schema, attributes, this.range, diagnostics);
    return { attributes, blocks: blocks.flat(), remainder: new JsonBody(this.node, taken) };
  }

  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    if (this.node.kind !== "object") diagnostics.invalid(WRONG_TYPE, "An object is needed here.", this.range);
    else for (const property of this.properties(diagnostics)) addAttribute(attributes, property, diagnostics);
    return attributes;
  }

  /** A repeated name can only be a series of blocks, so its values are gathered in one array. */
  survey(): Content {
    const attributes = new Map<string, Attribute>();
    const values = new Map<string, Expression[]>();
    for (const property of this.properties(new Diagnostics())) {
      const { name, range } = property;
      const items = getOrCreate(values, name, () => []);
      items.push(property.expression);
      attributes.set(name, items.length > 1 ? { ...property, expression: { kind: "tuple", items, range } } : property);
    }
    return { attributes, blocks: [] };
  }
}
