// Between binary floats and decimal digits.
import { BigFloat, bitLength } from "./big-float.js";

/** `0.digits × 10^point`, with no zero at either end of `digits`. Zero has no digits. */
export type Decimal = Readonly<{ digits: string; point: number }>;

/** Past this binary magnitude (about 1e±39,000) a number is too long to spell out digit by digit. */
export const MAX_SPELLED_MAGNITUDE = 2 ** 17;

function trimmed(digits: string, point: number): Decimal {
  let end = digits.length;
  while (end > 0 && digits.charCodeAt(end - 1) === 0x30) end--;
  return { digits: digits.slice(0, end), point: end === 0 ? 0 : point };
}

function expand(mantissa: bigint, exponent: number): Decimal {
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return trimmed(digits, digits.length + Math.min(exponent, 0));
}

/** Rounded at each step just as the stock engines round it, since the last bit of a parsed number depends on that. */
function powerOfFive(power: number, precision: number): BigFloat {
  const exact = Math.min(power, 27);
  let result = BigFloat.fromInteger(5n ** BigInt(exact), precision + 64);
  let square = BigFloat.fromInteger(5n, precision + 128);
  for (let left = power - exact; left > 0; left = Math.floor(left / 2)) {
    if (left % 2 === 1) result = result.times(square, result.precision) ?? result;
    square = square.times(square, square.precision) ?? square;
  }
  return result;
}

/** `number × 10^power` */
export function scaleByTen(number: BigFloat, power: number, precision: number): BigFloat | undefined {
  const doubled = BigFloat.rounded(number.negative, number.mantissa, number.exponent + power, number.precision);
  const factor = powerOfFive(Math.abs(power), precision);
  return power < 0 ? doubled.over(factor, precision) : doubled.times(factor, precision);
}

/** Every digit of a finite number; of one too long to spell out, the first 140. */
export function exactDecimal(number: BigFloat): Decimal {
  if (Math.abs(number.magnitude) <= MAX_SPELLED_MAGNITUDE) return expand(number.mantissa, number.exponent);
  const power = Math.trunc(number.magnitude * Math.log10(2));
  const scaled = scaleByTen(number, -power, 512) ?? number;
  const { digits, point } = roundDecimal(expand(scaled.mantissa, scaled.exponent), 140);
  return { digits, point: point + power };
}

function roundUp({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  const raised = String(BigInt(digits.slice(0, count)) + 1n);
  return trimmed(raised, point + raised.length - count);
}

/** Keeps `count` digits, rounding half to even. */
export function roundDecimal(decimal: Decimal, count: number): Decimal {
  const { digits, point } = decimal;
  if (count < 0 || count >= digits.length) return decimal;
  const isTie = digits[count] === "5" && count + 1 === digits.length;
  const goesUp = isTie ? Number(digits.charAt(count - 1)) % 2 === 1 : digits.charAt(count) >= "5";
  return goesUp ? roundUp(decimal, count) : trimmed(digits.slice(0, count), point);
}

/** The fewest digits that tell a finite number from its neighbours at its precision. */
export function shortestDecimal(number: BigFloat): Decimal {
  const exact = exactDecimal(number);
  if (number.isZero || Math.abs(number.magnitude) > MAX_SPELLED_MAGNITUDE) return exact;
  const shift = number.precision + 1 - bitLength(number.mantissa);
  const halves = number.mantissa << BigInt(shift);
  const below = expand(halves - 1n, number.exponent - shift).digits;
  const above = expand(halves + 1n, number.exponent - shift).digits;
  const boundsReadBack = (halves & 2n) === 0n;
  for (let count = 1; count <= exact.digits.length; count++) {
    const digit = Number(exact.digits.charAt(count - 1));
    const high = Number(above.charAt(count - 1));
    const mayCut = Number(below.charAt(count - 1)) !== digit || (boundsReadBack && count === below.length);
    const mayRaise = digit !== high && (boundsReadBack || digit + 1 < high || count < above.length);
    if (mayCut && mayRaise) return roundDecimal(exact, count);
    if (mayCut) return trimmed(exact.digits.slice(0, count), exact.point);
    if (mayRaise) return roundUp(exact, count);
  }
  return exact;
}

/** As `123.45`, with exactly `places` digits after the point. The decimal must be rounded already. */
export function fixedNotation({ digits, point }: Decimal, places: number = Math.max(digits.length - point, 0)): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  if (places === 0) return whole;
  const fraction = point < 0 ? "0".repeat(Math.min(-point, places)) + digits : digits.slice(point);
  return `${whole}.${fraction.slice(0, places).padEnd(places, "0")}`;
}

/** As `1.2345e+02`. The decimal must be rounded already. */
export function exponentNotation({ digits, point }: Decimal, places: number = digits.length - 1): string {
  const power = digits === "" ? 0 : point - 1;
  const fraction = places > 0 ? `.${digits.slice(1).padEnd(places, "0")}` : "";
  return `${digits.charAt(0) || "0"}${fraction}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

/** As `%g` without the sign: `significant` digits at most, or the fewest that identify the number. */
export function generalNotation(number: BigFloat, significant?: number): string {
  const limit = significant === undefined ? undefined : Math.max(significant, 1);
  const decimal = limit === undefined ? shortestDecimal(number) : roundDecimal(exactDecimal(number), limit);
  const power = decimal.point - 1;
  return power < -4 || power >= (limit ?? 6) ? exponentNotation(decimal) : fixedNotation(decimal);
}
