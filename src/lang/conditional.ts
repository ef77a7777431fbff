import type { Conditional } from "../hcl/ast.js";
import { ConversionError, convert } from "../values/convert.js";
import { deepMarks, unmark, withMarks } from "../values/marks.js";
import { typesEqual } from "../values/type-operations.js";
import { BOOL, DYNAMIC, type Type } from "../values/types.js";
import { unify } from "../values/unify.js";
import { unknownValue, type Value } from "../values/value.js";
import { reject, tentative, type Context } from "./context.js";
import { valueOf } from "./expression.js";
import { aValueOf, castTo, type Role } from "./operand.js";
import { Recent } from "./recent.js";
import { eitherOf } from "./unknown.js";

const INCONSISTENT = "Inconsistent conditional result types";

const CONDITION: Role = {
  type: BOOL,
  name: "A condition",
  summary: "Incorrect condition type",
  nullSummary: "Null condition",
};

const isBareNull = ({ kind, type, marks }: Value): boolean => kind === "null" && type.kind === "dynamic" && !marks;

function sharedType(a: Value, b: Value): Type | undefined {
  if (a.type === b.type || isBareNull(b)) return a.type;
  if (isBareNull(a)) return b.type;
  return a.type.kind === "dynamic" || b.type.kind === "dynamic" ? DYNAMIC : unify([a.type, b.type]);
}

const sharedTypes = new Recent<Type | undefined>();

function kindsDiffer(a: Type, b: Type): string {
  if (aValueOf(a) === aValueOf(b)) return "their elements differ in type";
  return `the true result is ${aValueOf(a)} and the false result is ${aValueOf(b)}`;
}

/** This names keys and lengths, so it is not for marked values. */
function difference(a: Type, b: Type): string {
  if (a.kind === "object" && b.kind === "object") {
    for (const name of [...a.attributes.keys(), ...b.attributes.keys()]) {
      const [first, second] = [a.attributes.get(name), b.attributes.get(name)];
      if (!first || !second) return `only the ${first ? "true" : "false"} result has the attribute "${name}"`;
      if (!unify([first, second])) return `in the attribute "${name}", ${difference(first, second)}`;
    }
  }
  if (a.kind === "tuple" && b.kind === "tuple" && a.elements.length !== b.elements.length) {
    return `the true result has ${a.elements.length} elements and the false result has ${b.elements.length}`;
  }
  return kindsDiffer(a, b);
}

/** Both results are evaluated, for their types and marks, but only the errors of the chosen one count. */
export function evaluateConditional(node: Conditional, context: Context): Value {
  const [trueContext, falseContext] = [tentative(context), tentative(context)];
  const whenTrue = valueOf(node.whenTrue, trueContext);
  const whenFalse = valueOf(node.whenFalse, falseContext);
  const type = sharedTypes.get(node, [whenTrue, whenFalse], context, () => sharedType(whenTrue, whenFalse));
  if (!type) {
    const marked = deepMarks(whenTrue) | deepMarks(whenFalse) | context.covered;
    const why = (marked ? kindsDiffer : difference)(whenTrue.type, whenFalse.type);
    return reject(context, INCONSISTENT, `Both results must fit one type, but ${why}.`, node.range);
  }

  const given = valueOf(node.condition, context);
  const marks = given.marks | whenTrue.marks | whenFalse.marks;
  if (given.kind === "unknown") return withMarks(eitherOf(whenTrue, whenFalse, type), marks);
  const condition = castTo(CONDITION, given, node.condition.range, context);
  if (condition?.kind !== "bool") return unknownValue(type);

  const chosen = condition.value ? whenTrue : whenFalse;
  context.diagnostics.addAll((condition.value ? trueContext : falseContext).diagnostics.all);
  const result = type.kind === "dynamic" || typesEqual(chosen.type, type) ? chosen : convert(unmark(chosen), type);
  if (!(result instanceof ConversionError)) return withMarks(result, marks);
  const { range } = condition.value ? node.whenTrue : node.whenFalse;
  reject(context, INCONSISTENT, `This result cannot be ${aValueOf(type)}, which the other needs.`, range);
  return withMarks(unknownValue(type), marks);
}
