// Reads an expression by its shape, without evaluating it.
import { Diagnostics } from "../base/diagnostic.js";
import type { Path, PathStep } from "../values/value.js";
import type { Expression, ObjectItem, StaticStep, Traversal } from "./ast.js";
import { parseEmbeddedExpression } from "./parse.js";

/** In JSON, a reference or a type is written inside a string. This gives the expression that the string holds. */
export function nativeForm(expression: Expression): Expression {
  if (expression.kind !== "json-string") return expression;
  return parseEmbeddedExpression(expression, new Diagnostics()) ?? expression;
}

/** `a.b[0]`, with nothing in it that needs evaluating. */
export function asTraversal(expression: Expression): Traversal | undefined {
  const native = nativeForm(expression);
  if (native.kind === "traversal") return native;
  if (native.kind !== "literal") return undefined;
  const { value, range } = native;
  // The parser has taken these three names for values.
  if (value.kind !== "null" && value.kind !== "bool") return undefined;
  return { kind: "traversal", root: value.kind === "null" ? "null" : String(value.value), steps: [], range };
}

/** A bare name, such as the `destroy` in `when = destroy`. */
export function asKeyword(expression: Expression): string | undefined {
  const traversal = asTraversal(expression);
  return traversal?.steps.length === 0 ? traversal.root : undefined;
}

/** The text of a quoted string that has no interpolation, or of any JSON string. */
export function asPlainString(expression: Expression): string | undefined {
  if (expression.kind === "json-string") return expression.text;
  if (expression.kind !== "template" || expression.parts.length !== 1) return undefined;
  const [part] = expression.parts;
  return part?.kind === "literal" && part.value.kind === "string" ? part.value.value : undefined;
}

export function asList(expression: Expression, diagnostics: Diagnostics): readonly Expression[] {
  if (expression.kind === "tuple") return expression.items;
  diagnostics.invalid("Invalid expression", "This must be a list written out in brackets.", expression.range);
  return [];
}

export function asMap(expression: Expression, diagnostics: Diagnostics): readonly ObjectItem[] {
  if (expression.kind === "object") return expression.items;
  diagnostics.invalid("Invalid expression", "This must be a map written out in braces.", expression.range);
  return [];
}

export function pathOf(steps: readonly StaticStep[]): Path {
  return steps.map((step): PathStep => (step.kind === "attribute" ? step.name : { key: step.key }));
}
