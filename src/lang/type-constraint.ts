import type { Diagnostics } from "../base/diagnostic.js";
import { suggestion } from "../base/suggest.js";
import type { Call, Expression, ObjectLiteral } from "../hcl/ast.js";
import { asKeyword, nativeForm } from "../hcl/static.js";
import { ConversionError, convert } from "../values/convert.js";
import { BOOL, DYNAMIC, NUMBER, objectType, STRING, tupleType, type Type } from "../values/types.js";
import type { Value } from "../values/value.js";
import { applyDefaults, type Defaults } from "./defaults.js";
import { evaluateConstant } from "./evaluate.js";

export type TypeConstraint = Readonly<{ type: Type; defaults?: Defaults }>;

const ANY: TypeConstraint = { type: DYNAMIC };
const KEYWORDS = new Map<string, Type>(Object.entries({ string: STRING, number: NUMBER, bool: BOOL, any: DYNAMIC }));

const EXAMPLES = new Map([
  ["list", "list(string)"],
  ["set", "set(string)"],
  ["map", "map(string)"],
  ["tuple", "tuple([string, number])"],
  ["object", "object({ name = string })"],
]);

function invalid(detail: string, { range }: Expression, diagnostics: Diagnostics): TypeConstraint {
  diagnostics.invalid("Invalid type specification", detail, range);
  return ANY;
}

function whyNotAType(name: string): string {
  const example = EXAMPLES.get(name);
  if (example) return `A ${name} type takes one argument, as in ${example}.`;
  if (name === "optional") return "Only the type of an object's attribute can be optional.";
  if (KEYWORDS.has(name)) return `The type ${name} takes no arguments.`;
  return `There is no type named "${name}".${suggestion(name, [...KEYWORDS.keys(), ...EXAMPLES.keys()])}`;
}

function parseOptional(call: Call, diagnostics: Diagnostics): TypeConstraint & { fallback?: Value } {
  const [typeExpression, written, extra] = call.args;
  if (!typeExpression || extra) return invalid("optional takes a type, and then perhaps a default.", call, diagnostics);
  const constraint = parseType(typeExpression, diagnostics);
  if (!written) return constraint;
  const fallback = convert(evaluateConstant(written, diagnostics), constraint.type);
  if (!(fallback instanceof ConversionError)) return { ...constraint, fallback };
  const detail = `This default does not fit the attribute's type: ${fallback.toString()}.`;
  diagnostics.invalid("Invalid default value for optional attribute", detail, written.range);
  return constraint;
}

function parseObject(items: ObjectLiteral["items"], diagnostics: Diagnostics): TypeConstraint {
  const types = new Map<string, Type>();
  const optional = new Set<string>();
  const values = new Map<string, Value>();
  const children = new Map<string, Defaults>();
  for (const { key, value } of items) {
    const name = asKeyword(key);
    if (name === undefined || types.has(name)) {
      invalid("Each attribute of an object type needs a bare name of its own.", key, diagnostics);
      continue;
    }
    const isOptional = value.kind === "call" && value.name === "optional";
    const parsed: TypeConstraint & { fallback?: Value } = isOptional
      ? parseOptional(value, diagnostics)
      : parseType(value, diagnostics);
    types.set(name, parsed.type);
    if (isOptional) optional.add(name);
    if (parsed.fallback) values.set(name, parsed.fallback);
    if (parsed.defaults) children.set(name, parsed.defaults);
  }
  const defaults: Defaults | undefined = values.size + children.size > 0 ? { values, children } : undefined;
  return { type: objectType(types, optional), defaults };
}

function parseTuple(items: readonly Expression[], diagnostics: Diagnostics): TypeConstraint {
  const parsed = items.map((item) => parseType(item, diagnostics));
  const children = new Map(parsed.flatMap(({ defaults }, index) => (defaults ? [[index, defaults] as const] : [])));
  return { type: tupleType(parsed.map(({ type }) => type)), defaults: children.size > 0 ? { children } : undefined };
}

function parseType(expression: Expression, diagnostics: Diagnostics): TypeConstraint {
  const keyword = asKeyword(expression);
  if (keyword !== undefined) {
    const type = KEYWORDS.get(keyword);
    return type ? { type } : invalid(whyNotAType(keyword), expression, diagnostics);
  }
  if (expression.kind !== "call") {
    return invalid("A type is written without quotes, as in string or list(number).", expression, diagnostics);
  }
  const { name, args } = expression;
  const only = args.length === 1 ? args[0] : undefined;
  if (only && (name === "list" || name === "set" || name === "map")) {
    const { type: element, defaults: each } = parseType(only, diagnostics);
    return { type: { kind: name, element }, defaults: each && { each } };
  }
  if (name === "object" && only?.kind === "object") return parseObject(only.items, diagnostics);
  if (name === "tuple" && only?.kind === "tuple") return parseTuple(only.items, diagnostics);
  return invalid(whyNotAType(name), expression, diagnostics);
}

/** A part that is wrong becomes `any`. A bare `list` or `map` is allowed as the whole type. */
export function parseTypeConstraint(expression: Expression, diagnostics: Diagnostics): TypeConstraint {
  const keyword = asKeyword(expression);
  if (keyword === "list" || keyword === "map") return { type: { kind: keyword, element: DYNAMIC } };
  return parseType(nativeForm(expression), diagnostics);
}

/** Fills in the defaults of optional attributes, then converts. */
export function conform(value: Value, { type, defaults }: TypeConstraint): Value | ConversionError {
  return convert(applyDefaults(value, defaults), type);
}
