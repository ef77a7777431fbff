// Evaluates text in a scope of plain values.
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseExpression } from "../../src/hcl/parse.js";
import type { Scope } from "../../src/lang/context.js";
import { evaluate } from "../../src/lang/evaluate.js";
import { formatValue } from "../../src/values/literal.js";
import { unknownValue, type Value } from "../../src/values/value.js";

/** Only `local.NAME` resolves; `local.d` is an unknown of no type. */
export function scopeOf(locals: Record<string, Value> = {}, dir = "."): Scope {
  return {
    functions: { dir, env: {}, phase: "plan" },
    resolve(reference, diagnostics) {
      const value = reference.kind === "local" ? { d: unknownValue(), ...locals }[reference.name] : undefined;
      if (!value) diagnostics.error("invalid-configuration", "Undeclared", "", reference.range);
      return value ?? unknownValue();
    },
  };
}

export function run(text: string, scope = scopeOf()) {
  const diagnostics = new Diagnostics();
  const expression = parseExpression({ name: "test", text }, diagnostics);
  const value = expression ? evaluate(expression, scope, diagnostics) : unknownValue();
  return { value, errors: diagnostics.all };
}

export const oneLine = (value: Value) => formatValue(value).replace(/\n\s*/g, " ");
