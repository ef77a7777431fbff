import type { SourceRange } from "../base/source.js";
import type { Expression, For, JsonString, ObjectLiteral, Template, Traversal } from "../hcl/ast.js";
import { templateOf } from "../hcl/parse.js";
import { withMarks } from "../values/marks.js";
import { widthOf } from "../values/summary.js";
import { STRING } from "../values/types.js";
import { objectValue, stringValue, tupleValue, unknownValue, type Value } from "../values/value.js";
import { evaluateAccess, followSteps } from "./access.js";
import { evaluateCall } from "./call.js";
import { evaluateConditional } from "./conditional.js";
import { ANYTHING, boundValue, reject, type Context } from "./context.js";
import { evaluateFor } from "./for.js";
import { castTo, type Role } from "./operand.js";
import { evaluateBinary, evaluateUnary } from "./operators.js";
import { interpretTraversal } from "./reference.js";
import { recordedPrefix } from "./unknown.js";

const BAD_PART = "Invalid template interpolation value";
const PART: Role = { type: STRING, name: "A value in a template", summary: BAD_PART, nullSummary: BAD_PART };
const KEY: Role = { type: STRING, name: "A key", summary: "Incorrect key type", nullSummary: "Null value as key" };

/** A few locals that each repeat the one before would otherwise fill all memory. */
const MAX_TEMPLATE_LENGTH = 100_000_000;

function rejectTooLong(context: Context, range: SourceRange): Value {
  return reject(context, "Text is too long", `A template may give at most ${MAX_TEMPLATE_LENGTH} characters.`, range);
}

/** After an error it goes on with what it has, since a conditional takes its type from a failed result too. */
export function valueOf(node: Expression, context: Context): Value {
  if (node.kind === "literal") return node.value;
  if (node.kind === "traversal") return evaluateTraversal(node, context);
  const { budget } = context;
  const before = budget.made;
  const value = compute(node, context);
  const isNew = node.kind === "tuple" || node.kind === "object" || node.kind === "call";
  if (isNew || budget.made > before) budget.settle(before, value, isNew ? widthOf(value) + 1 : 0);
  return value;
}

function compute(node: Exclude<Expression, { kind: "literal" | "traversal" }>, context: Context): Value {
  switch (node.kind) {
    case "access":
      return evaluateAccess(node, context);
    case "binary":
      return evaluateBinary(node, context);
    case "unary":
      return evaluateUnary(node, context);
    case "conditional":
      return evaluateConditional(node, context);
    case "call":
      return evaluateCall(node, context);
    case "for":
      return evaluateFor(node, context);
    case "tuple":
      return tupleValue(node.items.map((item) => valueOf(item, context)));
    case "object":
      return evaluateObject(node, context);
    case "template":
      return evaluateTemplate(node, context);
    case "wrapped":
      return valueOf(node.inner, context);
    case "join":
      return evaluateJoin(node.loop, context);
    case "json-string":
      return evaluateJsonString(node, context);
  }
}

function evaluateTraversal(node: Traversal, context: Context): Value {
  const { scope, diagnostics } = context;
  const bound = boundValue(context, node.root);
  if (bound) return followSteps(bound, node.steps, 0, context);
  if (!scope) return reject(context, "Variables not allowed", "Only a constant may be written here.", node.range);
  const reference = interpretTraversal(node);
  if (!("kind" in reference)) return reject(context, reference.summary, reference.detail, node.range);
  const subject = scope.resolve(reference, diagnostics);
  return followSteps(subject, node.steps, node.steps.length - reference.rest.length, context);
}

export function evaluateKey(key: Expression, context: Context): Value | undefined {
  if (key.kind === "traversal") {
    if (key.steps.length === 0) return stringValue(key.root);
    const detail = "Put this key in parentheses if it is a reference, or in quotes if it is a name with dots.";
    reject(context, "Ambiguous attribute key", detail, key.range);
    return undefined;
  }
  if (key.kind === "literal" && key.value.kind === "null") return stringValue("null");
  const errors = context.diagnostics.errorCount;
  const value = valueOf(key, context);
  return context.diagnostics.errorCount > errors ? undefined : castTo(KEY, value, key.range, context);
}

function evaluateObject({ items, json }: ObjectLiteral, context: Context): Value {
  const entries = new Map<string, Value>();
  let marks = 0;
  let known = true;
  for (const item of items) {
    const key = evaluateKey(item.key, context);
    const value = valueOf(item.value, context);
    marks |= key?.marks ?? 0;
    if (key?.kind !== "string") known = false;
    else if (!json || !entries.has(key.value)) entries.set(key.value, value);
    else reject(context, "Duplicate object attribute", "This object already has this key.", item.key.range);
  }
  return known ? withMarks(objectValue(entries), marks) : ANYTHING;
}

function evaluateTemplate({ parts, range }: Template, context: Context): Value {
  const first = parts[0];
  if (parts.length === 1 && first?.kind === "literal" && first.value.kind === "string") return first.value;
  const errors = context.diagnostics.errorCount;
  let text = "";
  let marks = 0;
  let known = true;
  for (const part of parts) {
    const given = valueOf(part, context);
    if (given.kind !== "null") marks |= given.marks;
    known &&= given.kind !== "unknown";
    const value = given.kind === "unknown" ? undefined : castTo(PART, given, part.range, context);
    if (!known || value?.kind !== "string") continue;
    if (text.length + value.value.length > MAX_TEMPLATE_LENGTH) return rejectTooLong(context, range);
    text += value.value;
  }
  if (known) return withMarks(stringValue(text), marks);
  const prefix = context.diagnostics.errorCount > errors ? undefined : recordedPrefix(text);
  return withMarks(unknownValue(STRING, { notNull: true, prefix }), marks);
}

function evaluateJoin(loop: For, context: Context): Value {
  const rounds = evaluateFor(loop, context);
  if (rounds.kind !== "tuple") return unknownValue(STRING);
  let text = "";
  let { marks } = rounds;
  for (const round of rounds.items) {
    if (round.kind !== "string") return withMarks(unknownValue(STRING), rounds.marks);
    text += round.value;
    if (text.length > MAX_TEMPLATE_LENGTH) return rejectTooLong(context, loop.range);
    marks |= round.marks;
  }
  return withMarks(stringValue(text), marks);
}

function evaluateJsonString(node: JsonString, context: Context): Value {
  if (!context.scope) return stringValue(node.text);
  const { expression, problems } = templateOf(node);
  context.diagnostics.addAll(problems);
  return expression ? valueOf(expression, context) : ANYTHING;
}
