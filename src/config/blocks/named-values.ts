import type { Diagnostics } from "../../base/diagnostic.js";
import { textOf } from "../../base/source.js";
import { didYouMean } from "../../base/suggest.js";
import type { Expression } from "../../hcl/ast.js";
import type { BodySchema, Content } from "../../hcl/body.js";
import { asKeyword, asPlainString } from "../../hcl/static.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { referencesIn } from "../../lang/references.js";
import { conform, parseTypeConstraint, type TypeConstraint } from "../../lang/type-constraint.js";
import { ConversionError } from "../../values/convert.js";
import { formatPath } from "../../values/path.js";
import { DYNAMIC, listType, mapType, STRING } from "../../values/types.js";
import type { Value } from "../../values/value.js";
import type { Output, Variable } from "../model.js";
import {
  blocksAsArguments,
  blocksOf,
  bodyOf,
  readBool,
  readConditions,
  readDependsOn,
  readLabel,
  readString,
  type Parts,
} from "./arguments.js";

const VARIABLE: BodySchema = {
  attributes: ["description", "default", "type", "sensitive", "ephemeral", "deprecated", "nullable", "const"],
  blocks: { validation: [] },
};

const OUTPUT: BodySchema = {
  required: ["value"],
  attributes: ["description", "depends_on", "sensitive", "ephemeral", "deprecated", "type"],
  blocks: { precondition: [], postcondition: [] },
};

/** A `module` block could not set a variable of one of these names. */
const RESERVED = "source version count for_each depends_on providers _ lifecycle locals provider".split(" ");

const BARE_TYPES = new Map([
  ["string", STRING],
  ["list", listType(DYNAMIC)],
  ["map", mapType(DYNAMIC)],
]);

function readType(expression: Expression | undefined, diagnostics: Diagnostics): TypeConstraint | undefined {
  if (!expression) return undefined;
  const quoted = expression.kind === "template" ? asPlainString(expression) : undefined;
  if (quoted !== undefined) {
    const detail = "A type is written without quotes, as in string, list(string) or map(string).";
    diagnostics.invalid("Invalid quoted type constraints", detail, expression.range);
    return { type: BARE_TYPES.get(quoted) ?? DYNAMIC };
  }
  const bare = BARE_TYPES.get(asKeyword(expression) ?? "");
  return bare ? { type: bare } : parseTypeConstraint(expression, diagnostics);
}

function readDeprecation({ attributes }: Content, diagnostics: Diagnostics): string | undefined {
  const attribute = attributes.get("deprecated");
  const message = readString(attribute, diagnostics);
  if (message?.trim() !== "") return message;
  diagnostics.error(
    "deprecated",
    "Invalid `deprecated` value",
    "The message is empty. Say what to use instead.",
    attribute?.range,
  );
  return undefined;
}

function readDefault(expression: Expression, variable: Variable, diagnostics: Diagnostics): Value | undefined {
  const before = diagnostics.errorCount;
  const written = evaluateConstant(expression, diagnostics);
  if (diagnostics.errorCount > before) return undefined;
  const value = variable.constraint ? conform(written, variable.constraint) : written;
  // The header stands in for a sensitive default, whose line would otherwise be shown.
  const range = variable.sensitive ? variable.range : expression.range;
  const refuse = (detail: string): undefined =>
    void diagnostics.invalid("Invalid default value for variable", detail, range);
  if (value instanceof ConversionError) {
    const place = value.path.length > 0 && !variable.sensitive ? `at ${formatPath(value.path)}, ` : "";
    return refuse(`The default does not fit the variable's type: ${place}${value.message}.`);
  }
  return value.kind === "null" && !variable.nullable
    ? refuse("With nullable = false, the default cannot be null.")
    : value;
}

/** A flag that cannot be read, or is misspelt, is taken as set, since that is the side which hides a value. */
function readSecrecy(parts: Parts, content: Content, name: string, diagnostics: Diagnostics): boolean {
  const attribute = content.attributes.get(name);
  if (attribute) return readBool(attribute, diagnostics) ?? true;
  return parts.some(({ damaged, extent, body }) =>
    damaged ? textOf(extent).includes(name) : didYouMean(name, body.survey().attributes.keys()) !== undefined,
  );
}

export function readVariable(parts: Parts, diagnostics: Diagnostics): Variable {
  const [block] = parts;
  const name = readLabel(block, 0, "variable name", diagnostics);
  if (RESERVED.includes(name)) {
    const detail = `"${name}" has a meaning of its own in a module block, so a variable cannot have that name.`;
    diagnostics.invalid("Invalid variable name", detail, block.labelRanges[0]);
  }
  const body = bodyOf(parts);
  const content = body.content(VARIABLE, diagnostics);
  const { attributes } = content;
  const variable: Variable = {
    name,
    range: block.range,
    constraint: readType(attributes.get("type")?.expression, diagnostics),
    description: readString(attributes.get("description"), diagnostics),
    deprecated: readDeprecation(content, diagnostics),
    sensitive: readSecrecy(parts, content, "sensitive", diagnostics),
    ephemeral: readSecrecy(parts, content, "ephemeral", diagnostics),
    nullable: readBool(attributes.get("nullable"), diagnostics) ?? true,
    constant: readBool(attributes.get("const"), diagnostics),
    validations: readConditions(content, "validation", diagnostics),
  };
  for (const { condition } of variable.validations) {
    const references = referencesIn(condition);
    if (references.length === 0 || references.some((to) => to.kind === "variable" && to.name === name)) continue;
    const detail = `The condition must test the variable that it belongs to, so it has to refer to var.${name}.`;
    diagnostics.invalid("Invalid variable validation condition", detail, condition.range);
  }
  const written = attributes.get("default") ?? blocksAsArguments(body).find((block) => block.name === "default");
  return { ...variable, default: written && readDefault(written.expression, variable, diagnostics) };
}

/** Undefined when it has no value that can be read. */
export function readOutput(parts: Parts, diagnostics: Diagnostics): Output | undefined {
  const [block] = parts;
  const name = readLabel(block, 0, "output name", diagnostics);
  const content = bodyOf(parts).content(OUTPUT, diagnostics);
  const { attributes } = content;
  for (const { range } of blocksOf(content, "postcondition")) {
    diagnostics.invalid("Postconditions are not allowed", "An output takes only precondition blocks.", range);
  }
  const output = {
    name,
    range: block.range,
    constraint: readType(attributes.get("type")?.expression, diagnostics),
    description: readString(attributes.get("description"), diagnostics),
    deprecated: readDeprecation(content, diagnostics),
    sensitive: readSecrecy(parts, content, "sensitive", diagnostics),
    ephemeral: readSecrecy(parts, content, "ephemeral", diagnostics),
    dependsOn: readDependsOn(content, diagnostics),
    preconditions: readConditions(content, "precondition", diagnostics),
  };
  const value = attributes.get("value")?.expression;
  return value && { ...output, value };
}
