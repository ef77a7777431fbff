// Reads the arguments that several kinds of block share.
import { Diagnostics } from "../../base/diagnostic.js";
import { describePlace } from "../../base/source.js";
import type { Expression, ObjectItem, Step } from "../../hcl/ast.js";
import type { Attribute, Block, Body, Content, PartialContent } from "../../hcl/body.js";
import { mergeBodies } from "../../hcl/merge.js";
import { isIdentifier } from "../../hcl/scanner.js";
import { asList, asPlainString, asTraversal, nativeForm } from "../../hcl/static.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { asReference, referencesIn, type Reference } from "../../lang/references.js";
import { ConversionError, convert } from "../../values/convert.js";
import { BOOL, STRING, type Type } from "../../values/types.js";
import type { Value } from "../../values/value.js";
import type { Condition, ProviderReference, Repetition } from "../model.js";
import { isProviderPart } from "../sources/provider-source.js";
import { parseConstraints } from "../sources/version.js";

/** A block, then the blocks of override files that change it. */
export type Parts = readonly [Block, ...Block[]];

export function bodyOf(parts: Parts): Body {
  return parts.slice(1).reduce((body, override) => mergeBodies(body, override.body), parts[0].body);
}

/** `what` names the label, as in "resource name". */
export function readLabel(block: Block, index: number, what: string, diagnostics: Diagnostics): string {
  const label = block.labels[index] ?? "";
  if (!isIdentifier(label)) {
    const detail =
      "A name starts with a letter or an underscore, and goes on with letters, digits, underscores and dashes.";
    diagnostics.invalid(`Invalid ${what}`, detail, block.labelRanges[index]);
  }
  return label;
}

function constantOf(attribute: Attribute | undefined, type: Type, diagnostics: Diagnostics): Value | undefined {
  if (!attribute) return undefined;
  const before = diagnostics.errorCount;
  const value = convert(evaluateConstant(attribute.expression, diagnostics), type);
  if (diagnostics.errorCount > before) return undefined;
  if (!(value instanceof ConversionError) && value.kind === type.kind) return value;
  const wanted = type.kind === "bool" ? "true or false" : "a string";
  diagnostics.invalid("Unsuitable value type", `"${attribute.name}" must be ${wanted}.`, attribute.expression.range);
  return undefined;
}

export function readString(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const value = constantOf(attribute, STRING, diagnostics);
  return value?.kind === "string" ? value.value : undefined;
}

export function readBool(attribute: Attribute | undefined, diagnostics: Diagnostics): boolean | undefined {
  const value = constantOf(attribute, BOOL, diagnostics);
  return value?.kind === "bool" ? value.value : undefined;
}

export function checkConstraints(text: string, at: Expression, diagnostics: Diagnostics): boolean {
  if (parseConstraints(text)) return true;
  const detail = `"${text}" is not a version constraint. Write one or more such as ">= 1.2", with commas between them.`;
  diagnostics.invalid("Invalid version constraint", detail, at.range);
  return false;
}

export function readConstraints(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const text = readString(attribute, diagnostics);
  return attribute && text !== undefined && checkConstraints(text, attribute.expression, diagnostics)
    ? text
    : undefined;
}

/** Before 0.12, references and keywords were written in quotes. This gives what the quotes hold. */
export function unquoted(
  expression: Expression,
  what: "references" | "keywords",
  diagnostics: Diagnostics,
): Expression {
  const text = expression.kind === "template" ? asPlainString(expression) : undefined;
  if (text === undefined) return nativeForm(expression);
  diagnostics.warn(
    "deprecated",
    `Quoted ${what} are deprecated`,
    "Remove the quotes; the meaning stays the same.",
    expression.range,
  );
  return nativeForm({ kind: "json-string", text, range: expression.range });
}

export function readDependsOn(content: Content, diagnostics: Diagnostics): Reference[] {
  const attribute = content.attributes.get("depends_on");
  return (attribute ? asList(attribute.expression, diagnostics) : []).flatMap((item) => {
    const reference = asReference(unquoted(item, "references", diagnostics), diagnostics);
    if (reference?.kind === "resource" && reference.rest.some((step) => typeof step === "string")) {
      const detail = "depends_on takes whole resources and modules. Remove the attribute from this reference.";
      diagnostics.invalid("Invalid depends_on reference", detail, item.range);
    }
    return reference ?? [];
  });
}

export function blocksOf(content: Content, type: string): Block[] {
  return content.blocks.filter((block) => block.type === type);
}

/** For a type of block that may appear once. */
export function soleBlock(content: Content, type: string, diagnostics: Diagnostics): Block | undefined {
  const [first, second] = blocksOf(content, type);
  if (first && second) {
    const detail = `Only one is allowed here, and there is one at ${describePlace(first.range)}.`;
    diagnostics.invalid(`Duplicate ${type === "_" ? "escaping" : type} block`, detail, second.range);
  }
  return first;
}

/** What is not a meta-argument, together with the `_` block, where a meta-argument's name means an ordinary one. */
export function ownBody(content: PartialContent, diagnostics: Diagnostics): Body {
  const escaped = soleBlock(content, "_", diagnostics);
  return escaped ? mergeBodies(content.remainder, escaped.body) : content.remainder;
}

export function refuseReserved(
  content: Content,
  types: readonly string[],
  owner: string,
  diagnostics: Diagnostics,
): void {
  for (const { type, typeRange } of content.blocks) {
    if (!types.includes(type)) continue;
    const detail = `The name "${type}" is reserved, so no block of that type may be written here.`;
    diagnostics.invalid(`Reserved block type name in ${owner} block`, detail, typeRange);
  }
}

/** Unlike other nested blocks, `lifecycle` is overridden argument by argument. */
export function lifecycleOf(parts: Parts, content: Content, diagnostics: Diagnostics): Body | undefined {
  const contents =
    parts.length === 1
      ? [content]
      : parts.map(({ body }) => body.partialContent({ blocks: { lifecycle: [] } }, new Diagnostics()));
  const [first, ...rest] = contents.flatMap((part) => soleBlock(part, "lifecycle", diagnostics) ?? []);
  return first && bodyOf([first, ...rest]);
}

export function readRepetition(content: Content, lifecycle: Content, diagnostics: Diagnostics): Repetition | undefined {
  const written = (["count", "for_each", "enabled"] as const).flatMap((kind) => {
    const attribute = (kind === "enabled" ? lifecycle : content).attributes.get(kind);
    return attribute ? [{ kind, expression: attribute.expression }] : [];
  });
  if (written.length > 1) {
    const names = written.map(({ kind }) => `"${kind}"`).join(" and ");
    const detail = "Each of them decides how many instances there are, so only one may be set.";
    diagnostics.invalid(`Invalid combination of ${names}`, detail, written[1]?.expression.range);
  }
  return written[0];
}

export function readConditions(content: Content, type: string, diagnostics: Diagnostics): Condition[] {
  return blocksOf(content, type).flatMap(({ body, range }) => {
    const { attributes } = body.content({ required: ["condition", "error_message"] }, diagnostics);
    const condition = attributes.get("condition")?.expression;
    const message = attributes.get("error_message")?.expression;
    if (condition && referencesIn(condition).length === 0) {
      const detail = "The condition refers to nothing in the configuration, so its result can never change.";
      diagnostics.invalid(`Invalid ${type} expression`, detail, condition.range);
    }
    return condition && message ? [{ condition, message, range }] : [];
  });
}

export function checkProviderName(name: string, at: Pick<Block, "range">, diagnostics: Diagnostics): void {
  if (isProviderPart(name) && name === name.toLowerCase()) return;
  const detail = `"${name}" cannot name a provider. Use lower-case letters and digits, with single dashes between them.`;
  diagnostics.invalid("Invalid provider local name", detail, at.range);
}

/** A name and the steps after it, whose keys may be expressions. The name may be `null`, as that provider's is. */
export function asDottedName(written: Expression): Readonly<{ root: string; steps: readonly Step[] }> | undefined {
  const expression = nativeForm(written);
  if (expression.kind !== "access") return asTraversal(expression);
  const start = asTraversal(expression.source);
  return start && { root: start.root, steps: [...start.steps, ...expression.steps] };
}

/** The provider that a block names, or else the one that its type implies. */
export function readProviderOf(type: string, { attributes }: Content, diagnostics: Diagnostics): ProviderReference {
  const written = attributes.get("provider");
  return (written && readProviderReference(written.expression, diagnostics)) ?? { name: type.replace(/_.*/, "") };
}

export function readProviderReference(written: Expression, diagnostics: Diagnostics): ProviderReference | undefined {
  const dotted = asDottedName(unquoted(written, "references", diagnostics));
  const { range } = written;
  if (dotted) {
    const name = dotted.root;
    const [alias, key, extra] = dotted.steps;
    checkProviderName(name, written, diagnostics);
    if (!alias) return { name, range };
    if (alias.kind === "attribute" && !extra) {
      const plain = { name, alias: alias.name, range };
      if (!key) return plain;
      if (key.kind === "index") return { ...plain, key: key.key };
      if (key.kind === "key") return { ...plain, key: { kind: "literal", value: key.key, range: key.range } };
    }
  }
  const detail = "A provider is named as NAME, NAME.ALIAS or NAME.ALIAS[KEY].";
  diagnostics.invalid("Invalid provider configuration reference", detail, range);
  return undefined;
}

/** `aws` or `aws.west` */
export function providerKey({ name, alias }: Readonly<{ name: string; alias?: string }>): string {
  return alias === undefined ? name : `${name}.${alias}`;
}

export const NO_CONTENT: Content = { attributes: new Map(), blocks: [] };

/**
 * Before 0.12 a map could be written as a block, as in `tags { ... }`. That is an error now, but a destroy may need
 * the value. Gives each such block of a body that can be read as a map.
 */
export function blocksAsArguments(body: Body): Attribute[] {
  return body.survey().blocks.flatMap((block) => {
    const { attributes, blocks } = block.body.survey();
    if (block.damaged || block.labels.length > 0 || blocks.length > 0) return [];
    const items = [...attributes.values()].map(({ name, nameRange: range, expression }): ObjectItem => {
      return { key: { kind: "traversal", root: name, steps: [], range }, value: expression };
    });
    const range = block.extent;
    return { name: block.type, nameRange: block.typeRange, range, expression: { kind: "object", items, range } };
  });
}
