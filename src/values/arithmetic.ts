// Arithmetic on values. A whole number remembers how many bits it came with, because that decides the digits of a
// quotient: `1 / 3` has 155 of them, and `length([0]) / length([0, 0, 0])` has 20.
import type { BigFloat } from "./big-float.js";
import {
  FULL_PRECISION,
  narrow,
  negate,
  operateOnFloats,
  operateOnIntegers,
  widen,
  type Num,
  type Operator,
} from "./number.js";
import { NUMBER } from "./types.js";
import { numberValue, type NumberValue } from "./value.js";

function withPrecision(value: Num, precision: number): NumberValue {
  return precision === FULL_PRECISION
    ? numberValue(value)
    : { kind: "number", type: NUMBER, marks: 0, value, precision };
}

/** A length, an index or another number that the stock engines hold in a 64-bit integer. */
export const integerValue = (value: number): NumberValue => withPrecision(value, 64);

export const bigFloatValue = (number: BigFloat): NumberValue => withPrecision(narrow(number), number.precision);
export const bigFloatOf = (number: NumberValue): BigFloat => widen(number.value, number.precision);

/** The result carries no marks. Undefined when it is not a number, as for `0 / 0`. */
export function calculate(operator: Operator, a: NumberValue, b: NumberValue): NumberValue | undefined {
  if (typeof a.value === "number" && typeof b.value === "number") {
    const result = operateOnIntegers(operator, a.value, b.value);
    const left = a.precision ?? FULL_PRECISION;
    const right = operator === "%" ? 0 : (b.precision ?? FULL_PRECISION);
    if (result !== undefined) return withPrecision(result, Math.max(left, right));
  }
  const result = operateOnFloats(operator, bigFloatOf(a), bigFloatOf(b));
  return result && bigFloatValue(result);
}

export const negateValue = (number: NumberValue): NumberValue => ({ ...number, value: negate(number.value) });
