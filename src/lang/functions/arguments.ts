// Declaring parameters, and reading arguments that `callFunction` has already checked.
import { isUtf8 } from "node:buffer";
import { present } from "../../base/diagnostic.js";
import { ConversionError, convert } from "../../values/convert.js";
import { withMarks } from "../../values/marks.js";
import { toBigInt } from "../../values/number.js";
import { describeType } from "../../values/type-operations.js";
import { DYNAMIC, listType, NUMBER, STRING, type Type } from "../../values/types.js";
import {
  boolValue,
  isMapping,
  isSequence,
  listValue,
  stringValue,
  type Marks,
  type NumberValue,
  type Value,
} from "../../values/value.js";
import {
  refusal,
  unconvertible,
  type FunctionContext,
  type FunctionError,
  type LanguageFunction,
  type Parameter,
} from "./function.js";

export type FunctionTable = Readonly<Record<string, LanguageFunction>>;
type Allowances = Omit<Parameter, "name" | "type">;

export const MARKED: Allowances = { allowMarked: true };
/** Null, unknown and untyped values too. */
export const UNCHECKED: Allowances = { allowNull: true, allowUnknown: true, allowDynamic: true };
export const STRINGS: Type = listType(STRING);

export const text = (name: string, allow?: Allowances): Parameter => ({ name, type: STRING, ...allow });
export const number = (name: string, allow?: Allowances): Parameter => ({ name, type: NUMBER, ...allow });
export const anything = (name: string, allow?: Allowances): Parameter => ({ name, type: DYNAMIC, ...allow });

export const argumentAt = (args: readonly Value[], at: number): Value => present(args[at], "A function's argument");

/** `position` is that of the argument which is, or holds, the value. */
export function textOf(value: Value | undefined, position?: number): string {
  if (value?.kind !== "string") throw refusal("a string is required, and null is not one", position);
  return value.value;
}

export function numberOf(value: Value | undefined, position?: number): NumberValue {
  if (value?.kind !== "number") throw refusal("a number is required, and null is not one", position);
  return value;
}

export const textAt = (args: readonly Value[], at: number): string => textOf(args[at], at);

export function bigIntegerAt(args: readonly Value[], at: number): bigint {
  const integer = toBigInt(numberOf(args[at], at).value);
  if (integer === undefined) throw refusal("a whole number is required", at);
  return integer;
}

export function int64At(args: readonly Value[], at: number): bigint {
  const integer = toBigInt(numberOf(args[at], at).value);
  if (integer !== undefined && BigInt.asIntN(64, integer) === integer) return integer;
  throw refusal("a whole number that fits in 64 bits is required", at);
}

/** Rounded when it is past 2^53, which does no harm to a count or a position. */
export const integerAt = (args: readonly Value[], at: number): number => Number(int64At(args, at));

export const wrongType = (expected: string, { type }: Value, position?: number): FunctionError =>
  refusal(`${expected} is required, but this is ${describeType(type)}`, position);

export function itemsAt(args: readonly Value[], at: number): readonly Value[] {
  const value = argumentAt(args, at);
  if (!isSequence(value)) throw wrongType("a list, set or tuple", value, at);
  return value.items;
}

export function entriesAt(args: readonly Value[], at: number): ReadonlyMap<string, Value> {
  const value = argumentAt(args, at);
  if (!isMapping(value)) throw wrongType("a map or object", value, at);
  return value.entries;
}

export function converted(value: Value, type: Type, position?: number): Value {
  const result = convert(value, type);
  if (result instanceof ConversionError) throw unconvertible(result, type, position);
  return result;
}

export const elementOf = (type: Type): Type => ("element" in type ? type.element : DYNAMIC);
export const stringList = (texts: readonly string[]): Value => listValue(STRING, texts.map(stringValue));

/** A function of one or two strings. */
export function textFunction(
  names: readonly string[],
  compute: (first: string, second: string, context: FunctionContext) => string | boolean,
  returns: Type = STRING,
): LanguageFunction {
  return {
    parameters: names.map((name) => text(name)),
    returns,
    call(args, context) {
      const result = compute(textAt(args, 0), args.length > 1 ? textAt(args, 1) : "", context);
      return typeof result === "string" ? stringValue(result) : boolValue(result);
    },
  };
}

export const marksOf = (values: readonly Value[]): Marks => values.reduce((marks, value) => marks | value.marks, 0);

/** For the functions whose result, in the stock engines, takes the arguments' marks only once it is known. */
export function keepingMarks(fn: LanguageFunction): LanguageFunction {
  return {
    ...fn,
    parameters: fn.parameters.map((parameter) => ({ ...parameter, ...MARKED })),
    call: (args, context, type) => withMarks(fn.call(args, context, type), marksOf(args)),
  };
}

/** Strict, as the stock engines are: the standard alphabet with its padding. Only line ends are skipped. */
export function fromBase64(text: string): Buffer {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) throw refusal("this is not valid base64", 0);
  return Buffer.from(joined, "base64");
}

export function fromUtf8(bytes: Buffer, otherwise: string): string {
  if (!isUtf8(bytes)) throw refusal(otherwise, 0);
  return bytes.toString();
}
