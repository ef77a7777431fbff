import { codeOf } from "../../base/diagnostic.js";
import { ConversionError, convert } from "../../values/convert.js";
import { describeConstraint } from "../../values/convertible.js";
import { ValueError } from "../../values/error.js";
import { deepMarks, unmarkDeep, withMarks } from "../../values/marks.js";
import { refineNotNull } from "../../values/refinements.js";
import { quoteText } from "../../values/text.js";
import { DYNAMIC, type Type } from "../../values/types.js";
import { unknownValue, type Value } from "../../values/value.js";

export type FunctionContext = Readonly<{
  dir: string;
  env: Readonly<Record<string, string | undefined>>;
  phase: "validate" | "plan" | "apply";
  planTimestamp?: string;
  /** Stands between an impure function and its call, so that evaluating again can give the same result. */
  replay?: (fn: LanguageFunction, args: readonly Value[], call: () => Value) => Value;
}>;

/** A call that cannot give a result. `argument` is the position of the argument at fault, if one is. */
export class FunctionError extends Error {
  override readonly name = "FunctionError";

  constructor(
    message: string,
    readonly argument?: number,
    /** Said in place of `message`, which may quote the arguments, when one of them is marked. */
    readonly discreetMessage: string = "the reason is not shown, because it could reveal a sensitive value",
  ) {
    super(message);
  }
}

/** An error whose message quotes no argument, and so can always be shown. */
export const refusal = (message: string, argument?: number): FunctionError =>
  new FunctionError(message, argument, message);

/** For the functions whose first argument is a path. */
export const fileProblem = (path: string, problem: string): FunctionError =>
  new FunctionError(`${quoteText(path)} ${problem}`, 0, `the path ${problem}`);

/** The error's own words name keys, and the value may be the unmarked copy of a secret. */
export const unconvertible = (error: ConversionError, type: Type, argument?: number): FunctionError =>
  new FunctionError(error.toString(), argument, `the value cannot be converted to ${describeConstraint(type)}`);

/** Unless a parameter allows them, `callFunction` deals with null, unknown and marked arguments itself. */
export type Parameter = Readonly<{
  name: string;
  type: Type;
  allowNull?: boolean;
  allowUnknown?: boolean;
  /** Whether a null or unknown value that has no type yet is passed on. */
  allowDynamic?: boolean;
  allowMarked?: boolean;
}>;

export type LanguageFunction = Readonly<{
  parameters: readonly Parameter[];
  variadic?: Parameter;
  /** As a function, it also sees arguments that are unknown, and may throw FunctionError. */
  returns: Type | ((args: readonly Value[]) => Type);
  /** Whether a result that is unknown could turn out null. */
  nullable?: boolean;
  /** Whether two calls may differ, so that the result is unknown until apply. */
  impure?: boolean;
  call(args: readonly Value[], context: FunctionContext, returns: Type): Value;
}>;

export const parameterAt = (fn: LanguageFunction, position: number): Parameter | undefined =>
  fn.parameters[position] ?? fn.variadic;

function resultOf(fn: LanguageFunction, args: readonly Value[], context: FunctionContext, returns: Type): Value {
  if (fn.impure && context.replay) return context.replay(fn, args, () => fn.call(args, context, returns));
  return fn.call(args, context, returns);
}

function dispatch(fn: LanguageFunction, given: readonly Value[], context: FunctionContext): Value {
  const missing = fn.parameters[given.length];
  if (missing) throw refusal(`there is no argument for "${missing.name}"`);
  let marks = 0;
  let untyped = false;
  let unknown = fn.impure === true && context.phase !== "apply";
  const args = given.map((argument, position) => {
    const parameter = parameterAt(fn, position);
    if (!parameter) throw refusal(`the function takes only ${fn.parameters.length} arguments`, position);
    const value = convert(argument, parameter.type);
    if (value instanceof ConversionError) throw unconvertible(value, parameter.type, position);
    if (value.kind === "null" && !parameter.allowNull) throw refusal("argument must not be null", position);
    untyped ||= value.type.kind === "dynamic" && !parameter.allowDynamic;
    unknown ||= value.kind === "unknown" && !parameter.allowUnknown;
    const taken = parameter.allowMarked ? 0 : deepMarks(value);
    marks |= taken;
    return taken === 0 ? value : unmarkDeep(value);
  });
  if (untyped) return withMarks(unknownValue(DYNAMIC), marks);
  const returns = typeof fn.returns === "function" ? fn.returns(args) : fn.returns;
  const result = unknown ? unknownValue(returns) : resultOf(fn, args, context, returns);
  return withMarks(fn.nullable ? result : refineNotNull(result), marks);
}

const isStringTooLong = (error: unknown): boolean =>
  codeOf(error) === "ERR_STRING_TOO_LONG" || (error instanceof RangeError && error.message.includes("string length"));

/** Checks the count of arguments, converts them, and calls. Throws FunctionError, which never quotes a marked value. */
export function callFunction(fn: LanguageFunction, args: readonly Value[], context: FunctionContext): Value {
  try {
    return dispatch(fn, args, context);
  } catch (error) {
    if (error instanceof ValueError) throw refusal(error.message);
    if (isStringTooLong(error)) throw refusal("the result is too long");
    if (error instanceof FunctionError && args.some((argument) => deepMarks(argument) !== 0)) {
      throw refusal(error.discreetMessage, error.argument);
    }
    throw error;
  }
}
