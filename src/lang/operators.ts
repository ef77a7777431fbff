import type { SourceRange } from "../base/source.js";
import type { Binary, BinaryOperator, Operation, Unary } from "../hcl/ast.js";
import { calculate, negateValue } from "../values/arithmetic.js";
import { areEqual } from "../values/equality.js";
import { deepMarks, withMarks } from "../values/marks.js";
import { compareNumbers, type Operator } from "../values/number.js";
import { NOT_NULL } from "../values/refinements.js";
import { BOOL, NUMBER } from "../values/types.js";
import { boolValue, FALSE, isTrue, TRUE, unknownValue, type Value } from "../values/value.js";
import { reject, tentative, type Context } from "./context.js";
import { valueOf } from "./expression.js";
import { castTo, type Role } from "./operand.js";
import { numberRange } from "./unknown.js";

const FAILED = "Operation failed";
const NUMERIC: Role = { type: NUMBER, name: "This operand", summary: "Invalid operand", nullSummary: FAILED };
const LOGICAL: Role = { type: BOOL, name: "This operand", summary: "Invalid operand" };
const NEGATED: Role = { ...LOGICAL, nullSummary: FAILED };

const SOME_BOOL = unknownValue(BOOL, NOT_NULL);
const SOME_NUMBER = unknownValue(NUMBER, NOT_NULL);

const isArithmetic = (operator: BinaryOperator): operator is Operator => "+-*/%".includes(operator);

const not = (value: Value): Value => (value.kind === "bool" ? boolValue(!value.value) : SOME_BOOL);

function isLess(a: Value, b: Value): Value {
  if (a.kind === "number" && b.kind === "number") return boolValue(compareNumbers(a.value, b.value) < 0);
  const [left, right] = [numberRange(a), numberRange(b)];
  if (left.max && right.min && compareNumbers(left.max.value, right.min.value) < 0) return TRUE;
  if (left.min && right.max && compareNumbers(left.min.value, right.max.value) > 0) return FALSE;
  return SOME_BOOL;
}

function isEqual(a: Value, b: Value): Value {
  const result = areEqual(a, b);
  return result === undefined ? SOME_BOOL : boolValue(result);
}

function compare(operator: BinaryOperator, left: Value, right: Value): Value {
  const strictly = operator.startsWith("<") ? isLess(left, right) : isLess(right, left);
  if (strictly === TRUE || !operator.endsWith("=")) return strictly;
  const equal = isEqual(left, right);
  return equal === FALSE ? strictly : equal;
}

function applyNumeric(first: Value, firstRange: SourceRange, operation: Operation, context: Context): Value {
  const { operator, operand } = operation;
  const second = valueOf(operand, context);
  const left = castTo(NUMERIC, first, firstRange, context);
  const right = castTo(NUMERIC, second, operand.range, context);
  const computes = isArithmetic(operator);
  if (!left || !right) return unknownValue(computes ? NUMBER : BOOL);
  const marks = left.marks | right.marks;
  if (!computes) return withMarks(compare(operator, left, right), marks);
  if (left.kind !== "number" || right.kind !== "number") return withMarks(SOME_NUMBER, marks);
  const result = calculate(operator, left, right);
  if (result) return withMarks(result, marks);
  reject(context, FAILED, "The result is not a number, as with zero divided by zero.", operand.range);
  return unknownValue(NUMBER);
}

function applyEquality(left: Value, { operator, operand }: Operation, context: Context): Value {
  const errors = context.diagnostics.errorCount;
  const right = valueOf(operand, context);
  if (context.diagnostics.errorCount > errors) return withMarks(SOME_BOOL, left.marks | right.marks);
  const equal = isEqual(left, right);
  return withMarks(operator === "==" ? equal : not(equal), deepMarks(left) | deepMarks(right));
}

/** A value, and the context that holds the errors met on the way to it. */
type Outcome = Readonly<{ value: Value; context: Context }>;

/** Null counts as false here, which is how the stock engines treat it. */
function truthOf(value: Value): boolean | undefined {
  return value.kind === "unknown" ? undefined : isTrue(value);
}

/** Both operands are evaluated, but when one settles the result, or may yet, the other's errors are dropped. */
function applyLogical(first: Outcome, firstRange: SourceRange, { operator, operand }: Operation): Outcome {
  const own = tentative(first.context);
  const second = tentative(first.context);
  const left = castTo(LOGICAL, first.value, firstRange, own);
  const right = castTo(LOGICAL, valueOf(operand, second), operand.range, own);
  if (!left || !right) return { value: unknownValue(BOOL), context: own };

  const outcome = (value: Value, context: Context): Outcome => ({
    value: withMarks(value, left.marks | right.marks),
    context,
  });
  const settling = operator === "||";
  const [a, b] = [truthOf(left), truthOf(right)];
  if (a === settling) return outcome(boolValue(settling), first.context);
  if (b === settling) return outcome(boolValue(settling), second);
  if (a === undefined && (b !== undefined || !first.context.diagnostics.hasErrors)) {
    return outcome(SOME_BOOL, first.context);
  }
  if (a !== undefined && b === undefined) return outcome(SOME_BOOL, second);

  const { diagnostics } = first.context;
  diagnostics.addAll(second.diagnostics.all);
  if (diagnostics.hasErrors) return outcome(unknownValue(BOOL), first.context);
  if (left.kind === "null" || right.kind === "null") {
    reject(first.context, FAILED, "This operand must not be null.", left.kind === "null" ? firstRange : operand.range);
    return { value: unknownValue(BOOL), context: first.context };
  }
  return outcome(boolValue(!settling), first.context);
}

const isLogical = (operation: Operation | undefined): boolean =>
  operation?.operator === "&&" || operation?.operator === "||";

export function evaluateBinary({ first, rest }: Binary, outer: Context): Value {
  // The logical operators bind most loosely, so if the run has any, it ends with one.
  let context = isLogical(rest.at(-1)) ? tentative(outer) : outer;
  const errors = context.diagnostics.errorCount;
  let value = valueOf(first, context);
  let range = first.range;
  for (const operation of rest) {
    if (isLogical(operation)) {
      ({ value, context } = applyLogical({ value, context }, range, operation));
    } else {
      const tests = operation.operator === "==" || operation.operator === "!=";
      value = tests ? applyEquality(value, operation, context) : applyNumeric(value, range, operation, context);
      if (context.diagnostics.errorCount > errors) value = withMarks(unknownValue(value.type), value.marks);
    }
    range = { file: range.file, start: range.start, end: operation.operand.range.end };
  }
  if (context !== outer) outer.diagnostics.addAll(context.diagnostics.all);
  return value;
}

export function evaluateUnary({ operator, operand }: Unary, context: Context): Value {
  const role = operator === "-" ? NUMERIC : NEGATED;
  const errors = context.diagnostics.errorCount;
  const value = castTo(role, valueOf(operand, context), operand.range, context);
  if (!value || context.diagnostics.errorCount > errors) return unknownValue(role.type);
  if (value.kind === "number") return negateValue(value);
  if (value.kind === "bool") return withMarks(not(value), value.marks);
  return operator === "-" ? SOME_NUMBER : SOME_BOOL;
}
