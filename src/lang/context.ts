import { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { MAX_NESTING } from "../values/error.js";
import { unknownValue, type Marks, type Value } from "../values/value.js";
import { Budget } from "./budget.js";
import type { FunctionContext, LanguageFunction } from "./functions/function.js";
import type { Reference } from "./reference.js";

/** All that an expression can see. */
export interface Scope {
  /** The value of the reference's subject, such as every instance of a resource. The evaluator walks `rest`. */
  resolve(reference: Reference, diagnostics: Diagnostics): Value;
  /** Finds a function by its whole name, as in `provider::aws::arn_parse`. */
  lookupFunction?(name: string): LanguageFunction | undefined;
  readonly functions: FunctionContext;
}

/** A name bound by a `for`, a dynamic block or a template's variables. */
type Binding = Readonly<{ name: string; value: Value; outer: Binding | undefined }>;

export type Context = Readonly<{
  /** Undefined where only constants are allowed. */
  scope: Scope | undefined;
  bindings: Binding | undefined;
  diagnostics: Diagnostics;
  /** The marks of the collections that bound values came out of. Those values carry none, yet must not be quoted. */
  covered: Marks;
  /** How many template functions are running. */
  templateDepth: number;
  budget: Budget;
}>;

export const ANYTHING: Value = unknownValue();

export function newContext(scope: Scope | undefined, diagnostics: Diagnostics): Context {
  return { scope, bindings: undefined, diagnostics, covered: 0, templateDepth: 0, budget: new Budget() };
}

export function bind(context: Context, name: string, value: Value, marks: Marks): Context {
  const { scope, bindings: outer, diagnostics, covered, templateDepth, budget } = context;
  return { scope, bindings: { name, value, outer }, diagnostics, covered: covered | marks, templateDepth, budget };
}

export function boundValue(context: Context, name: string): Value | undefined {
  let binding = context.bindings;
  while (binding && binding.name !== name) binding = binding.outer;
  return binding?.value;
}

/** For a part whose errors count only if it turns out to be used. */
export function tentative({ scope, bindings, covered, templateDepth, budget }: Context): Context {
  return { scope, bindings, diagnostics: new Diagnostics(), covered, templateDepth, budget };
}

export function reject(context: Context, summary: string, detail: string, range: SourceRange): Value {
  context.diagnostics.error("invalid-expression", summary, detail, range);
  return ANYTHING;
}

export function rejectTooDeep(context: Context, range: SourceRange): Value {
  return reject(context, "Nesting is too deep", `A value may nest ${MAX_NESTING} levels deep.`, range);
}
