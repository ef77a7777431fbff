// Logarithms and powers whose last bit agrees with Go's on x86-64. JavaScript's own round differently.
import { BigFloat } from "../../values/big-float.js";

const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
/** The minimax coefficients of the classic fdlibm logarithm, by even and odd power. */
const LOG_ODD = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const LOG_EVEN = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];

const polynomial = (coefficients: readonly number[], x: number): number =>
  coefficients.reduceRight((sum, coefficient) => coefficient + x * sum);

function scale(x: number, exponent: number): number {
  const { negative, mantissa, exponent: own } = BigFloat.fromFloat(x, 53);
  return BigFloat.rounded(negative, mantissa, own + exponent, 53).toFloat();
}

/** A fraction from 0.5 up to 1, and a power of two. */
function split(x: number): [fraction: number, exponent: number] {
  const { magnitude } = BigFloat.fromFloat(x, 53);
  return [scale(x, -magnitude), magnitude];
}

export function logarithm(x: number): number {
  if (!(x > 0) || x === Infinity) return Math.log(x);
  const [fraction, exponent] = split(x);
  const [f, k] = fraction < Math.SQRT2 / 2 ? [fraction * 2 - 1, exponent - 1] : [fraction - 1, exponent];
  const s = f / (2 + f);
  const s4 = s * s * (s * s);
  const series = s * s * polynomial(LOG_ODD, s4) + s4 * polynomial(LOG_EVEN, s4);
  const halfSquare = 0.5 * f * f;
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + series) + k * LN2_LOW) - f);
}

/** `a × b + c`, rounded once. */
function fused(a: number, b: number, c: number): number {
  const product = BigFloat.fromFloat(a, 53).times(BigFloat.fromFloat(b, 53), 106);
  return product?.plus(BigFloat.fromFloat(c, 53), 53)?.toFloat() ?? NaN;
}

function exponential(x: number): number {
  // Adding a large number rounds half to even.
  const k = x * Math.LOG2E + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;
  const reduced = fused(-k, 2.8235290563031577e-13, fused(-k, 0.693147180559663, x)) / 16;
  const taylor = [5040, 720, 120, 24, 6, 2, 1].reduce(
    (sum, factorial) => fused(sum, reduced, 1 / factorial),
    1 / 40320,
  );
  let lessOne = reduced * taylor;
  for (let squarings = 0; squarings < 3; squarings++) lessOne *= lessOne + 2;
  return scale(fused(lessOne, lessOne + 2, 1), k);
}

export function power(x: number, y: number): number {
  if (x === 1 || (x === -1 && !Number.isFinite(y))) return 1;
  if (x === 0 || !Number.isFinite(x) || Math.abs(y) >= 2 ** 63 || (x < 0 && !Number.isInteger(y))) return x ** y;
  if (Math.abs(y) === 0.5) return y > 0 ? Math.sqrt(x) : 1 / Math.sqrt(x);
  const whole = Math.abs(y) % 1 > 0.5 ? Math.ceil(Math.abs(y)) : Math.floor(Math.abs(y));
  let result = whole === Math.abs(y) ? 1 : exponential((Math.abs(y) - whole) * logarithm(x));
  let exponent = 0;
  let [base, baseExponent] = split(x);
  for (let left = whole; left > 0; left = Math.floor(left / 2)) {
    if (left % 2 === 1) {
      result *= base;
      exponent += baseExponent;
    }
    base *= base;
    baseExponent *= 2;
    if (base < 0.5) [base, baseExponent] = [base * 2, baseExponent - 1];
  }
  return y < 0 ? scale(1 / result, -exponent) : scale(result, exponent);
}
