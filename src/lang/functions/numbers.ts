import { bigFloatOf, bigFloatValue, calculate, integerValue } from "../../values/arithmetic.js";
import { BigFloat } from "../../values/big-float.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { withMarks } from "../../values/marks.js";
import {
  compareNumbers,
  isInteger,
  numberFromBigInt,
  numberToFloat,
  numbersEqual,
  widen,
} from "../../values/number.js";
import { NUMBER, listType } from "../../values/types.js";
import { listValue, numberValue, unknownValue, type NumberValue, type Value } from "../../values/value.js";
import {
  MARKED,
  anything,
  argumentAt,
  converted,
  integerAt,
  itemsAt,
  marksOf,
  number,
  numberOf,
  textAt,
  wrongType,
  type FunctionTable,
} from "./arguments.js";
import { logarithm, power } from "./float-math.js";
import { refusal, type LanguageFunction } from "./function.js";

const MAX_RANGE_LENGTH = 1024;
/** The work grows with the square of the length. */
const MAX_PARSED_DIGITS = 10_000;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

function sum(a: NumberValue, b: NumberValue): NumberValue {
  const result = calculate("+", a, b);
  if (!result) throw refusal("opposite infinities have no sum");
  return result;
}

const rounding = (direction: 1 | -1): LanguageFunction => ({
  parameters: [number("num")],
  returns: NUMBER,
  call(args) {
    const given = numberOf(args[0]);
    if (given.value === 0) return { ...given, value: 0 };
    const float = bigFloatOf(given);
    if (isInteger(given.value) || float.isInfinite) return given;
    const whole = float.truncated();
    const awayFromZero = float.sign === direction ? whole.plus(widen(direction), float.precision) : undefined;
    return bigFloatValue(awayFromZero ?? whole);
  },
});

const extreme = (direction: 1 | -1): LanguageFunction => ({
  parameters: [],
  variadic: number("numbers"),
  returns: NUMBER,
  call(args) {
    if (args.length === 0) throw refusal("one or more numbers are required");
    return args
      .map(numberOf)
      .reduce((best, next) => (compareNumbers(next.value, best.value) === direction ? next : best));
  },
});

const ofFloats = (second: string, compute: (a: number, b: number) => number): LanguageFunction => ({
  parameters: [number("num"), number(second)],
  returns: NUMBER,
  call(args) {
    const [a = NaN, b = NaN] = args.map((value, at) => {
      const float = numberToFloat(numberOf(value).value);
      if (!Number.isFinite(float) && !bigFloatOf(numberOf(value)).isInfinite)
        throw refusal("the number is too large", at);
      return float;
    });
    const result = compute(a, b);
    if (Number.isNaN(result)) throw refusal("the result is not a real number");
    return bigFloatValue(BigFloat.fromFloat(result, 53));
  },
});

function parseInteger(text: string, base: number): Value {
  if (base < 2 || base > DIGITS.length) throw refusal(`the base must be from 2 to ${DIGITS.length}`, 1);
  const digits = (base <= 36 ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text).replace(/^[+-]/, "");
  if (digits.length > MAX_PARSED_DIGITS) throw refusal(`a number can have at most ${MAX_PARSED_DIGITS} digits`, 0);
  const weights = Array.from(digits, (digit) => DIGITS.indexOf(digit));
  if (digits === "" || weights.some((weight) => weight < 0 || weight >= base)) {
    throw refusal("the string is not a whole number in that base", 0);
  }
  const size = weights.reduce((total, weight) => total * BigInt(base) + BigInt(weight), 0n);
  const parsed = numberFromBigInt(text.startsWith("-") ? -size : size);
  return typeof parsed === "number" ? integerValue(parsed) : numberValue(parsed);
}

function range(args: readonly Value[]): Value {
  if (args.length < 1 || args.length > 3) throw refusal("one, two or three numbers are required");
  const start = args.length === 1 ? { ...integerValue(0), precision: 53 } : numberOf(args[0]);
  const end = numberOf(args[args.length === 1 ? 0 : 1]).value;
  const step = args[2] ? numberOf(args[2]) : integerValue(compareNumbers(end, start.value) < 0 ? -1 : 1);
  const direction = compareNumbers(step.value, 0) < 0 ? -1 : 1;
  if (compareNumbers(start.value, end) === direction) throw refusal("the step leads away from the end", 1);
  const items: Value[] = [];
  const isBeforeEnd = ({ value }: NumberValue): boolean =>
    compareNumbers(end, value) === direction && !numbersEqual(end, value);
  for (let next = start; isBeforeEnd(next); next = sum(next, step)) {
    if (items.length === MAX_RANGE_LENGTH) throw refusal(`a range can have at most ${MAX_RANGE_LENGTH} numbers`);
    items.push(next);
  }
  return listValue(NUMBER, items);
}

export const NUMBER_FUNCTIONS: FunctionTable = {
  abs: {
    parameters: [number("num", MARKED)],
    returns: NUMBER,
    call(args) {
      const float = bigFloatOf(numberOf(args[0]));
      return withMarks(bigFloatValue(float.negative ? float.negated() : float), marksOf(args));
    },
  },
  ceil: rounding(1),
  floor: rounding(-1),
  max: extreme(1),
  min: extreme(-1),
  log: ofFloats("base", (x, base) => logarithm(x) / logarithm(base)),
  pow: ofFloats("power", power),
  signum: { parameters: [number("num")], returns: NUMBER, call: (args) => integerValue(Math.sign(integerAt(args, 0))) },
  parseint: {
    parameters: [anything("number", MARKED), number("base", MARKED)],
    returns(args) {
      if (args[0]?.type.kind !== "string") throw wrongType("a string", argumentAt(args, 0), 0);
      return NUMBER;
    },
    call: (args) => withMarks(parseInteger(textAt(args, 0), integerAt(args, 1)), marksOf(args)),
  },
  range: { parameters: [], variadic: number("params"), returns: listType(NUMBER), call: range },
  sum: {
    parameters: [anything("list")],
    returns: NUMBER,
    call(args) {
      const items = itemsAt(args, 0);
      if (items.length === 0) throw refusal("the list is empty", 0);
      if (!items.every(isWhollyKnown)) return unknownValue(NUMBER);
      return items.map((item) => numberOf(converted(item, NUMBER, 0), 0)).reduce(sum);
    },
  },
};
