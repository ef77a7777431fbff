import type { Diagnostics } from "../base/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import { isTooDeep } from "../values/type-operations.js";
import { objectValue, tupleValue, type Value } from "../values/value.js";
import { withinLimits } from "./budget.js";
import { ANYTHING, newContext, rejectTooDeep, type Scope } from "./context.js";
import { evaluateKey, valueOf } from "./expression.js";
import { explainErrors } from "./reference-values.js";
import { checkReferences } from "./references.js";

function evaluateIn(scope: Scope | undefined, expression: Expression, diagnostics: Diagnostics): Value {
  const errors = diagnostics.errorCount;
  const context = newContext(scope, diagnostics);
  const value = withinLimits(expression.range, diagnostics, () => valueOf(expression, context)) ?? ANYTHING;
  if (isTooDeep(value.type)) rejectTooDeep(context, expression.range);
  if (diagnostics.errorCount === errors) return value;
  if (scope) explainErrors(expression, context, errors);
  return ANYTHING;
}

/** The result is unknown after an error. What `scope.resolve` throws passes through, even from inside `try`. */
export function evaluate(expression: Expression, scope: Scope, diagnostics: Diagnostics): Value {
  return checkReferences(expression, diagnostics) ? evaluateIn(scope, expression, diagnostics) : ANYTHING;
}

/** Like `evaluate`, but an error inside an object or a tuple that is written out spoils only its own element. */
export function evaluateInParts(expression: Expression, scope: Scope, diagnostics: Diagnostics): Value {
  const part = (item: Expression): Value => evaluateInParts(item, scope, diagnostics);
  if (expression.kind === "tuple") return tupleValue(expression.items.map(part));
  if (expression.kind !== "object") return evaluate(expression, scope, diagnostics);
  const entries = new Map<string, Value>();
  for (const item of expression.items) {
    const key = withinLimits(item.key.range, diagnostics, () => evaluateKey(item.key, newContext(scope, diagnostics)));
    if (key?.kind !== "string" || key.marks || entries.has(key.value)) return ANYTHING;
    entries.set(key.value, part(item.value));
  }
  return objectValue(entries);
}

/** With no references and no functions, as for a variable's default. A JSON string is then plain text. */
export function evaluateConstant(expression: Expression, diagnostics: Diagnostics): Value {
  return evaluateIn(undefined, expression, diagnostics);
}
