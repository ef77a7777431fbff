import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Call, Expression } from "../hcl/ast.js";
import { takesType } from "../hcl/visit.js";
import { ConversionError } from "../values/convert.js";
import { isWhollyKnown } from "../values/inspect.js";
import { deepMarks, unmarkDeep, withMarks } from "../values/marks.js";
import { isSequenceType } from "../values/type-operations.js";
import { BOOL } from "../values/types.js";
import { FALSE, isSequence, TRUE, unknownValue, type Value } from "../values/value.js";
import { ANYTHING, reject, tentative, type Context, type Scope } from "./context.js";
import { valueOf } from "./expression.js";
import { callFunction, FunctionError, parameterAt, type LanguageFunction } from "./functions/function.js";
import { builtInFunction, functionNames, isPureFunction } from "./functions/table.js";
import { aValueOf } from "./operand.js";
import { Recent } from "./recent.js";
import { templateFunction } from "./template-functions.js";
import { conform, parseTypeConstraint } from "./type-constraint.js";

const CALL_FAILED = "Error in function call";
const EVALUATOR_FUNCTIONS = ["try", "can", "convert", "templatefile", "templatestring"];

/** `core::upper` is another name for `upper`. */
const withoutNamespace = (name: string): string => (name.startsWith("core::") ? name.slice("core::".length) : name);

/** The arguments with a final `...` spread out, or undefined when that cannot be done, or not yet. */
function argumentsOf({ args, expandsLast }: Call, context: Context): readonly Expression[] | undefined {
  const last = expandsLast ? args.at(-1) : undefined;
  if (!last) return args;
  const { range } = last;
  const errors = context.diagnostics.errorCount;
  const series = valueOf(last, context);
  if (context.diagnostics.errorCount > errors) return undefined;
  if (isSequence(series)) {
    const spread = series.items.map((item): Expression => ({
      kind: "literal",
      value: withMarks(item, series.marks),
      range,
    }));
    return [...args.slice(0, -1), ...spread];
  }
  if (series.kind === "unknown" && (series.type.kind === "dynamic" || isSequenceType(series.type))) return undefined;
  const given = series.kind === "null" ? "null" : aValueOf(series.type);
  const detail = `"..." spreads a list, a set or a tuple, but this is ${given}.`;
  reject(context, "Invalid expanding argument value", detail, range);
  return undefined;
}

/** Adds an error unless the count fits. */
function checkCount(node: Call, count: number, least: number, most: number, context: Context): boolean {
  if (count >= least && count <= most) return true;
  const wanted = `${most > least ? "at least " : ""}${least} argument${least === 1 ? "" : "s"}`;
  const summary = count < least ? "Not enough function arguments" : "Too many function arguments";
  // The length of a list that was spread out may be a secret.
  const given = node.expandsLast ? "" : `, but is given ${count}`;
  reject(context, summary, `"${node.name}" takes ${wanted}${given}.`, node.range);
  return false;
}

/** A result with anything unknown in it could still fail once it is known. */
function evaluateTry(args: readonly Expression[], range: SourceRange, context: Context): Value {
  const trial = tentative(context);
  for (const argument of args) {
    const errors = trial.diagnostics.errorCount;
    const value = valueOf(argument, trial);
    if (trial.diagnostics.errorCount === errors) return isWhollyKnown(value) ? value : ANYTHING;
  }
  const reasons = trial.diagnostics.all.map(({ summary, detail }) => `\n- ${summary}: ${detail}`);
  return reject(context, CALL_FAILED, `No argument of "try" gave a result.${reasons.join("")}`, range);
}

function evaluateCan(argument: Expression, context: Context): Value {
  const trial = tentative(context);
  const value = valueOf(argument, trial);
  if (trial.diagnostics.hasErrors) return FALSE;
  return isWhollyKnown(value) ? TRUE : unknownValue(BOOL);
}

function evaluateCatching(name: "try" | "can", node: Call, context: Context): Value {
  const args = argumentsOf(node, context);
  if (!args) return ANYTHING;
  if (name === "try") return evaluateTry(args, node.range, context);
  const [argument] = args;
  return checkCount(node, args.length, 1, 1, context) && argument ? evaluateCan(argument, context) : ANYTHING;
}

function evaluateConvert(node: Call, context: Context): Value {
  const [argument, typeExpression] = node.args;
  if (!checkCount(node, node.args.length, 2, 2, context) || !argument || !typeExpression) return ANYTHING;
  const constraint = parseTypeConstraint(typeExpression, context.diagnostics);
  const result = conform(valueOf(argument, context), constraint);
  if (!(result instanceof ConversionError)) return withMarks(unmarkDeep(result), deepMarks(result));
  const why = context.covered ? `${aValueOf(constraint.type)} is required` : result.toString();
  return reject(context, "Invalid function argument", `Invalid value for "value" parameter: ${why}.`, argument.range);
}

function reportUnknown({ name, nameRange }: Call, context: Context): Value {
  const hint = name.startsWith("provider::")
    ? " Check that the provider is in required_providers, and that its version has this function."
    : suggestion(withoutNamespace(name), [...functionNames(), ...EVALUATOR_FUNCTIONS]);
  return reject(context, "Call to unknown function", `There is no function named "${name}".${hint}`, nameRange);
}

const results = new Recent<Value>();

function invoke(node: Call, fn: LanguageFunction, args: readonly Expression[], scope: Scope, context: Context): Value {
  const { length } = fn.parameters;
  if (!checkCount(node, args.length, length, fn.variadic ? Infinity : length, context)) return ANYTHING;
  const errors = context.diagnostics.errorCount;
  const values: Value[] = [];
  for (const argument of args) values.push(valueOf(argument, context));
  if (context.diagnostics.errorCount > errors) return ANYTHING;
  try {
    const call = (): Value => callFunction(fn, values, scope.functions);
    return isPureFunction(node.name) ? results.get(node, values, context, call) : call();
  } catch (error) {
    if (!(error instanceof FunctionError)) throw error;
    const why = (context.covered ? error.discreetMessage : error.message).replace(/\.$/, "");
    const position = error.argument ?? args.length;
    const [argument, parameter] = [args[position], parameterAt(fn, position)];
    if (!argument || !parameter) {
      return reject(context, CALL_FAILED, `Call to function "${node.name}" failed: ${why}.`, node.range);
    }
    const detail = `Invalid value for "${parameter.name}" parameter: ${why}.`;
    return reject(context, "Invalid function argument", detail, argument.range);
  }
}

export function evaluateCall(node: Call, context: Context): Value {
  const { scope } = context;
  if (!scope) return reject(context, "Function calls not allowed", "Only a constant may be written here.", node.range);
  if (takesType(node)) return evaluateConvert(node, context);
  const name = withoutNamespace(node.name);
  if (name === "try" || name === "can") return evaluateCatching(name, node, context);
  const fn = templateFunction(name, context) ?? builtInFunction(name) ?? scope.lookupFunction?.(node.name);
  if (!fn) return reportUnknown(node, context);
  const args = argumentsOf(node, context);
  return args ? invoke(node, fn, args, scope, context) : ANYTHING;
}
