/** The binary exponents that a finite number can reach; past them it becomes infinity or zero. */
const MAX_MAGNITUDE = 2 ** 31 - 1;

export function bitLength(magnitude: bigint): number {
  if (magnitude === 0n) return 0;
  const hex = magnitude.toString(16);
  return hex.length * 4 - (Math.clz32(parseInt(hex.charAt(0), 16)) - 28);
}

/**
 * `mantissa × 2^exponent`, with an odd mantissa unless it is zero. Infinity has an infinite exponent.
 * Operations round half to even, and give undefined where the result is not a number.
 */
export class BigFloat {
  private constructor(
    readonly negative: boolean,
    readonly mantissa: bigint,
    readonly exponent: number,
    readonly precision: number,
  ) {}

  static infinity(negative: boolean, precision: number): BigFloat {
    return new BigFloat(negative, 1n, Infinity, precision);
  }

  static rounded(negative: boolean, mantissa: bigint, exponent: number, precision: number): BigFloat {
    if (mantissa === 0n) return new BigFloat(negative, 0n, 0, precision);
    const length = bitLength(mantissa);
    if (exponent + length > MAX_MAGNITUDE) return BigFloat.infinity(negative, precision);
    if (exponent + length < -MAX_MAGNITUDE) return new BigFloat(negative, 0n, 0, precision);
    const excess = length - precision;
    if (excess > 0) {
      const shift = BigInt(excess);
      const dropped = BigInt.asUintN(excess, mantissa);
      const half = 1n << (shift - 1n);
      mantissa >>= shift;
      exponent += excess;
      if (dropped > half || (dropped === half && (mantissa & 1n) === 1n)) mantissa++;
    }
    const zeros = (mantissa & 1n) === 1n ? 0 : bitLength(mantissa & -mantissa) - 1;
    return new BigFloat(negative, mantissa >> BigInt(zeros), exponent + zeros, precision);
  }

  static fromInteger(integer: bigint, precision: number): BigFloat {
    return BigFloat.rounded(integer < 0n, integer < 0n ? -integer : integer, 0, precision);
  }

  static fromFloat(float: number, precision: number): BigFloat {
    if (!Number.isFinite(float)) return BigFloat.infinity(float < 0, precision);
    const view = new DataView(new ArrayBuffer(8));
    view.setFloat64(0, float);
    const biased = (view.getUint16(0) >> 4) & 0x7ff;
    const fraction = BigInt.asUintN(52, view.getBigUint64(0));
    const mantissa = biased === 0 ? fraction : fraction | (1n << 52n);
    return BigFloat.rounded(view.getInt8(0) < 0, mantissa, Math.max(biased, 1) - 1075, precision);
  }

  get isZero(): boolean {
    return this.mantissa === 0n;
  }

  get isInfinite(): boolean {
    return this.exponent === Infinity;
  }

  get sign(): number {
    if (this.isZero) return 0;
    return this.negative ? -1 : 1;
  }

  /** The least power of two that is above the absolute value. */
  get magnitude(): number {
    return this.exponent + bitLength(this.mantissa);
  }

  withPrecision(precision: number): BigFloat {
    return BigFloat.rounded(this.negative, this.mantissa, this.exponent, precision);
  }

  negated(): BigFloat {
    return new BigFloat(!this.negative, this.mantissa, this.exponent, this.precision);
  }

  /** Without its fraction. */
  truncated(): BigFloat {
    if (this.exponent >= 0) return this;
    const whole = this.magnitude <= 0 ? 0n : this.mantissa >> BigInt(-this.exponent);
    return BigFloat.rounded(this.negative && whole !== 0n, whole, 0, this.precision);
  }

  plus(other: BigFloat, precision: number): BigFloat | undefined {
    if (this.isInfinite && other.isInfinite && this.negative !== other.negative) return undefined;
    if (this.isZero && other.isZero) return new BigFloat(this.negative && other.negative, 0n, 0, precision);
    if (this.isInfinite || other.isZero) return this.withPrecision(precision);
    if (other.isInfinite || this.isZero) return other.withPrecision(precision);
    const [large, small] = this.magnitude >= other.magnitude ? [this, other] : [other, this];
    // An operand far below the last kept bit only tips the rounding, so a nearer stand-in does the same.
    const floor = Math.min(large.exponent, large.magnitude - precision) - 4;
    const near = small.magnitude < floor ? new BigFloat(small.negative, 1n, floor, precision) : small;
    const exponent = Math.min(large.exponent, near.exponent);
    const sum = large.scaledTo(exponent) + near.scaledTo(exponent);
    return BigFloat.rounded(sum < 0n, sum < 0n ? -sum : sum, exponent, precision);
  }

  times(other: BigFloat, precision: number): BigFloat | undefined {
    if ((this.isInfinite && other.isZero) || (this.isZero && other.isInfinite)) return undefined;
    const negative = this.negative !== other.negative;
    return BigFloat.rounded(negative, this.mantissa * other.mantissa, this.exponent + other.exponent, precision);
  }

  over(other: BigFloat, precision: number): BigFloat | undefined {
    if ((this.isZero && other.isZero) || (this.isInfinite && other.isInfinite)) return undefined;
    const negative = this.negative !== other.negative;
    if (this.isZero || other.isInfinite) return new BigFloat(negative, 0n, 0, precision);
    if (this.isInfinite || other.isZero) return BigFloat.infinity(negative, precision);
    const shift = Math.max(0, precision + 2 + bitLength(other.mantissa) - bitLength(this.mantissa));
    const dividend = this.mantissa << BigInt(shift);
    const inexact = dividend % other.mantissa === 0n ? 0n : 1n;
    const quotient = ((dividend / other.mantissa) << 1n) | inexact;
    return BigFloat.rounded(negative, quotient, this.exponent - other.exponent - shift - 1, precision);
  }

  compare(other: BigFloat): number {
    if (this.sign !== other.sign) return Math.sign(this.sign - other.sign);
    if (this.isZero || (this.isInfinite && other.isInfinite)) return 0;
    if (this.magnitude !== other.magnitude) return this.magnitude > other.magnitude ? this.sign : -this.sign;
    const exponent = Math.min(this.exponent, other.exponent);
    return Math.sign(Number(this.scaledTo(exponent) - other.scaledTo(exponent)));
  }

  /** The nearest 64-bit float. */
  toFloat(): number {
    const sign = this.negative ? -1 : 1;
    const bits = Math.min(53, this.magnitude + 1074);
    if (this.isZero || bits < 0) return sign * 0;
    if (bits === 0) return this.mantissa === 1n ? sign * 0 : sign * Number.MIN_VALUE;
    const { mantissa, exponent } = this.withPrecision(bits);
    return sign * Number(mantissa) * 2 ** exponent;
  }

  /** The signed integer that gives this number when multiplied by `2^exponent`. */
  scaledTo(exponent: number): bigint {
    return (this.negative ? -this.mantissa : this.mantissa) << BigInt(this.exponent - exponent);
  }
}
