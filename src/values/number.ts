import { BigFloat, bitLength } from "./big-float.js";
import { exponentNotation, fixedNotation, MAX_SPELLED_MAGNITUDE, scaleByTen, shortestDecimal } from "./decimal.js";

/** Every safe integer is a JavaScript number, and nothing else is. */
export type Num = number | BigFloat;

/** The bits of a number that was read from text. */
export const FULL_PRECISION = 512;

export function widen(number: Num, precision: number = FULL_PRECISION): BigFloat {
  return typeof number === "number" ? BigFloat.fromFloat(number, precision) : number;
}

export function narrow(number: BigFloat): Num {
  return number.exponent >= 0 && number.magnitude <= 53 ? number.toFloat() : number;
}

const SMALL_INTEGER = /^-?\d{1,15}$/;
const NUMBER = /^([+-]?)(?:([Ii]nf)|(?=\.?\d)(\d*)(?:\.(\d*))?(?:([eEpP])([+-]?\d+))?)$/;

export function parseNumber(text: string): Num | undefined {
  if (SMALL_INTEGER.test(text)) return Number(text);
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, infinity, whole = "", fraction = "", base = "e", power = "0"] = match;
  if (infinity) return BigFloat.infinity(sign === "-", FULL_PRECISION);
  const mantissa = BigInt(whole + fraction);
  if (mantissa === 0n) return sign === "-" ? -0 : 0;
  if (Math.abs(Number(power)) >= 2 ** 31) return undefined;
  const isBinary = base.toLowerCase() === "p";
  const exact = BigFloat.rounded(sign === "-", mantissa, isBinary ? Number(power) : 0, Infinity);
  const scaled = scaleByTen(exact, (isBinary ? 0 : Number(power)) - fraction.length, FULL_PRECISION);
  return scaled && narrow(scaled);
}

/** Plain digits, as a conversion to string gives. Only a number too long to spell out has an exponent. */
export function formatNumber(number: Num): string {
  if (typeof number === "number") return Object.is(number, -0) ? "-0" : String(number);
  if (number.isInfinite) return number.negative ? "-Inf" : "+Inf";
  const notation = Math.abs(number.magnitude) > MAX_SPELLED_MAGNITUDE ? exponentNotation : fixedNotation;
  return (number.negative ? "-" : "") + notation(shortestDecimal(number));
}

export function numberToFloat(number: Num): number {
  return typeof number === "number" ? number : number.toFloat();
}

export function numberFromBigInt(integer: bigint): Num {
  return narrow(BigFloat.fromInteger(integer, Math.max(64, bitLength(integer < 0n ? -integer : integer))));
}

export const isInfinite = (number: Num): boolean => typeof number !== "number" && number.isInfinite;
export const isInteger = (number: Num): boolean =>
  typeof number === "number" || (number.exponent >= 0 && !number.isInfinite);

/** Undefined unless the number is whole and short enough to spell out. */
export function toBigInt(number: Num): bigint | undefined {
  if (typeof number === "number") return BigInt(number);
  return number.exponent >= 0 && number.magnitude <= MAX_SPELLED_MAGNITUDE ? number.scaledTo(0) : undefined;
}

export type Operator = "+" | "-" | "*" | "/" | "%";

/** The result, when JavaScript's own arithmetic gives it exactly. */
export function operateOnIntegers(operator: Operator, a: number, b: number): number | undefined {
  let result: number;
  if (operator === "+") result = a + b;
  else if (operator === "-") result = a - b;
  else if (operator === "*") result = a * b;
  else if (operator === "/") result = a % b === 0 ? a / b : NaN;
  // Adding zero turns -0 into 0. The sign of `0 % b` is left to the floats.
  else result = a === 0 ? NaN : (a % b) + 0;
  return Number.isSafeInteger(result) ? result : undefined;
}

/** A result has the precision of the wider operand. Undefined when it is not a number, as for `0 / 0`. */
export function operateOnFloats(operator: Operator, a: BigFloat, b: BigFloat): BigFloat | undefined {
  const precision = Math.max(a.precision, b.precision);
  switch (operator) {
    case "+":
      return a.plus(b, precision);
    case "-":
      return a.plus(b.negated(), precision);
    case "*": {
      const product = a.times(b, FULL_PRECISION);
      return product?.withPrecision(Math.max(precision, bitLength(product.mantissa)));
    }
    case "/":
      return a.over(b, precision);
    case "%": {
      if (b.isZero) return a;
      const quotient = a.over(b, precision);
      if (!quotient || quotient.isInfinite) return undefined;
      const whole = quotient.isZero ? widen(0) : quotient.truncated().withPrecision(a.precision);
      const multiple = b.times(whole, a.precision);
      return multiple && a.plus(multiple.negated(), a.precision);
    }
  }
}

export const negate = (number: Num): Num => (typeof number === "number" ? -number : number.negated());

export function compareNumbers(a: Num, b: Num): number {
  if (typeof a === "number" && typeof b === "number") return a === b ? 0 : Math.sign(a - b);
  return widen(a).compare(widen(b));
}

/** Fractions are equal when they print the same, so that 0.1 from a provider equals 0.1 from a file. */
export function numbersEqual(a: Num, b: Num): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  if (a.exponent >= 0 || b.exponent >= 0 || a.precision === b.precision) return a.compare(b) === 0;
  return formatNumber(a) === formatNumber(b);
}
