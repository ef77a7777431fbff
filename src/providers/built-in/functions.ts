import { quoteHcl } from "../../addresses/instance.js";
import { Diagnostics, fail, isError } from "../../base/diagnostic.js";
import { positionAt } from "../../base/source.js";
import { formatSource } from "../../hcl/format.js";
import { parseFile } from "../../hcl/parse.js";
import { isIdentifier } from "../../hcl/scanner.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { formatNumber } from "../../values/number.js";
import { DYNAMIC, STRING, type Type } from "../../values/types.js";
import { objectValue, stringValue, type Value } from "../../values/value.js";
import type { FunctionSignature } from "../provider.js";

/** `run` throws a `DiagnosticError` for an argument that it cannot take. */
type BuiltInFunction = FunctionSignature & Readonly<{ run(argument: Value): Value }>;

const refuse = (detail: string): never => fail("provider-error", "Invalid function argument", detail);

function assignments(entries: ReadonlyMap<string, Value>): string {
  return [...entries].map(([key, value]) => `${isIdentifier(key) ? key : quoteHcl(key)} = ${source(value)}\n`).join("");
}

function source(value: Value): string {
  switch (value.kind) {
    case "unknown":
      return refuse("The value is not known yet.");
    case "null":
      return "null";
    case "bool":
      return String(value.value);
    case "number":
      return formatNumber(value.value);
    case "string":
      return quoteHcl(value.value);
    case "list":
    case "set":
    case "tuple":
      return `[${value.items.map(source).join(", ")}]`;
    case "map":
    case "object":
      return value.entries.size === 0 ? "{}" : `{\n${assignments(value.entries)}}`;
  }
}

function encodeExpression(value: Value): Value {
  const lead = "value = ";
  return stringValue(formatSource(`${lead}${source(value)}\n`).slice(lead.length, -1));
}

function encodeTfvars(value: Value): Value {
  if (value.kind !== "object") return refuse("encode_tfvars takes an object, with one attribute for each variable.");
  if (![...value.entries.keys()].every(isIdentifier)) {
    refuse("Each attribute of the object given to encode_tfvars must have a name that a variable can have.");
  }
  return stringValue(formatSource(assignments(value.entries)));
}

function decodeTfvars(content: Value): Value {
  if (content.kind !== "string") return refuse("decode_tfvars takes a string.");
  const diagnostics = new Diagnostics();
  const { body } = parseFile({ name: "decode_tfvars", text: content.value }, diagnostics);
  const entries = [...body.justAttributes(diagnostics)].map(([name, { expression }]): [string, Value] => [
    name,
    evaluateConstant(expression, diagnostics),
  ]);
  const problem = diagnostics.all.find(isError);
  if (!problem) return objectValue(entries);
  // The problem's own words could quote the text, which may be a secret.
  const place = problem.range ? ` (line ${positionAt(problem.range.file, problem.range.start).line})` : "";
  return refuse(`The text is not a valid variables file${place}. It may only give names to constant values.`);
}

function unary(
  name: string,
  type: Type,
  returns: Type,
  summary: string,
  run: (argument: Value) => Value,
): BuiltInFunction {
  return { parameters: [{ name, type, allowNull: false, allowUnknown: false }], returns, summary, run };
}

export const BUILT_IN_FUNCTIONS: ReadonlyMap<string, BuiltInFunction> = new Map([
  ["decode_tfvars", unary("content", STRING, DYNAMIC, "Reads the text of a variables file.", decodeTfvars)],
  ["encode_expr", unary("expr", DYNAMIC, STRING, "Writes a value as an expression.", encodeExpression)],
  ["encode_tfvars", unary("input", DYNAMIC, STRING, "Writes an object as a variables file.", encodeTfvars)],
]);
