import { bigFloatOf } from "../../values/arithmetic.js";
import type { BigFloat } from "../../values/big-float.js";
import { ConversionError, convert } from "../../values/convert.js";
import {
  exactDecimal,
  exponentNotation,
  fixedNotation,
  generalNotation,
  MAX_SPELLED_MAGNITUDE,
  roundDecimal,
} from "../../values/decimal.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { quoteJson } from "../../values/json-text.js";
import { valueToJson } from "../../values/json.js";
import { toBigInt } from "../../values/number.js";
import { lengthRange, NOT_NULL, safePrefix } from "../../values/refinements.js";
import { graphemes, sliceGraphemes } from "../../values/text.js";
import { isSequenceType } from "../../values/type-operations.js";
import { BOOL, NUMBER, STRING, type Type } from "../../values/types.js";
import { isSequence, listValue, stringValue, unknownValue, type Value } from "../../values/value.js";
import { anything, numberOf, STRINGS, text, textAt, textOf, UNCHECKED, type FunctionTable } from "./arguments.js";
import { FunctionError, refusal } from "./function.js";

type Verb = Readonly<{ source: string; flags: string; width: number; precision: number | undefined; letter: string }>;

const VERB = /%(?:%|([0#\-+ ]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]))?/g;
const MAX_WIDTH = 1_000_000;
const BASES: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  b: [2, "0b"],
  o: [8, "0"],
  d: [10, ""],
  x: [16, "0x"],
  X: [16, "0x"],
};

const unsuitable = (verb: Verb, reason: string): FunctionError =>
  new FunctionError(
    `${verb.source} cannot format its argument: ${reason}`,
    undefined,
    `an argument cannot be formatted: ${reason}`,
  );

function operand(verb: Verb, value: Value, type: Type): Value {
  const result = value.kind === "null" ? new ConversionError("it is null") : convert(value, type);
  if (result instanceof ConversionError) throw unsuitable(verb, result.message);
  return result;
}

function padText({ flags, width }: Verb, text: string): string {
  if (width === 0) return text;
  const padding = (flags.includes("0") ? "0" : " ").repeat(Math.max(width - graphemes(text).length, 0));
  return flags.includes("-") ? text + padding : padding + text;
}

function padNumber({ flags, width }: Verb, sign: string, digits: string): string {
  if (flags.includes("0")) return sign + digits.padStart(width - sign.length, "0");
  return flags.includes("-") ? (sign + digits).padEnd(width) : (sign + digits).padStart(width);
}

const withoutZeros = (verb: Verb): Verb => ({ ...verb, flags: verb.flags.replaceAll("0", "") });

function signOf({ flags }: Verb, negative: boolean): string {
  return negative ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
}

function formatInteger(verb: Verb, value: Value, [radix, prefix]: readonly [number, string]): string {
  const { flags, precision, letter } = verb;
  const integer = toBigInt(numberOf(operand(verb, value, NUMBER)).value);
  if (integer === undefined) throw unsuitable(verb, "a whole number is required");
  if (integer === 0n && precision === 0) return "";
  const digits = (integer < 0n ? -integer : integer).toString(radix).padStart(precision ?? 0, "0");
  const lead = signOf(verb, integer < 0n) + (flags.includes("#") ? prefix : "");
  const padded = padNumber(precision === undefined && !flags.includes("-") ? verb : withoutZeros(verb), lead, digits);
  return letter === "X" ? padded.toUpperCase() : padded;
}

function floatDigits(verb: Verb, float: BigFloat): string {
  const places = verb.precision ?? 6;
  if (verb.letter.toLowerCase() === "g") return generalNotation(float, verb.precision);
  const decimal = exactDecimal(float);
  if (verb.letter !== "f") return exponentNotation(roundDecimal(decimal, places + 1), places);
  if (float.magnitude > MAX_SPELLED_MAGNITUDE) throw unsuitable(verb, "it has too many digits");
  return fixedNotation(roundDecimal(decimal, decimal.point + places), places);
}

function formatFloat(verb: Verb, float: BigFloat): string {
  if (float.isInfinite) {
    const positive = verb.flags.includes(" ") ? " " : "+";
    return padNumber(withoutZeros(verb), float.negative ? "-" : positive, "Inf");
  }
  const digits = floatDigits(verb, float);
  return padNumber(verb, signOf(verb, float.negative), "EG".includes(verb.letter) ? digits.toUpperCase() : digits);
}

function formatAsItIs(verb: Verb, value: Value): string {
  if (verb.flags.includes("#")) return valueToJson(value);
  if (value.kind === "string") return value.value;
  if (value.kind !== "number") return valueToJson(value);
  return formatFloat({ ...verb, flags: "", width: 0, precision: undefined, letter: "g" }, bigFloatOf(value));
}

function formatOne(verb: Verb, value: Value): string {
  const { letter, precision } = verb;
  if (letter === "s" || letter === "q") {
    const whole = textOf(operand(verb, value, STRING));
    const kept = precision ? sliceGraphemes(graphemes(whole), 0, precision) : whole;
    return padText(verb, letter === "q" ? quoteJson(kept) : kept);
  }
  if (letter === "v") return padText(verb, formatAsItIs(verb, value));
  if (letter === "t") return valueToJson(operand(verb, value, BOOL));
  if ("eEfgG".includes(letter)) return formatFloat(verb, bigFloatOf(numberOf(operand(verb, value, NUMBER))));
  const base = BASES[letter];
  if (!base) throw new FunctionError(`there is no verb ${verb.source}`, 0, "the format has an unknown verb");
  return formatInteger(verb, value, base);
}

function format(template: string, values: readonly Value[]): Value {
  let position = 0;
  let furthest = 0;
  const expand = (
    source: string,
    flags = "",
    width = "",
    precision?: string,
    index?: string,
    letter?: string,
  ): string => {
    if (source === "%%") return "%";
    if (!letter) throw refusal("a % must start a verb such as %s; write %% for the sign itself", 0);
    position = index ? Number(index) : position + 1;
    furthest = Math.max(furthest, position);
    const value = values[position - 1];
    if (!value)
      throw new FunctionError(`there is no argument left for ${source}`, undefined, "there are too few arguments");
    if (Number(width) > MAX_WIDTH || Number(precision) > MAX_WIDTH)
      throw refusal(`a width can be at most ${MAX_WIDTH}`, 0);
    const places = precision === undefined ? undefined : Number(precision);
    return formatOne({ source, flags, width: Number(width), precision: places, letter }, value);
  };
  const result = template.replace(VERB, expand);
  if (furthest < values.length) throw refusal("the format does not use this argument", furthest + 1);
  return stringValue(result);
}

function formatEach(template: string, values: readonly Value[]): Value {
  let count: number | undefined;
  let known = true;
  for (const [at, value] of values.entries()) {
    if (value.kind === "unknown" && value.type.kind === "dynamic") known = false;
    if (value.kind === "null" || !isSequenceType(value.type)) continue;
    const [least, most] = lengthRange(value);
    known &&= least === most && value.kind !== "unknown";
    if (least !== most) continue;
    count ??= least;
    if (count !== least) throw refusal("all the lists must have the same length", at + 1);
  }
  if (!known) return unknownValue(STRINGS);
  const rows = Array.from({ length: count ?? 1 }, (_, row) =>
    values.map((value) => (isSequence(value) ? (value.items[row] ?? value) : value)),
  );
  return listValue(
    STRING,
    rows.map((row) => (row.every(isWhollyKnown) ? format(template, row) : unknownValue(STRING, NOT_NULL))),
  );
}

const SIGNATURE = { parameters: [text("format")], variadic: anything("args", UNCHECKED) };

export const FORMAT_FUNCTIONS: FunctionTable = {
  format: {
    ...SIGNATURE,
    returns: STRING,
    call(args) {
      const template = textAt(args, 0);
      if (args.every(isWhollyKnown)) return format(template, args.slice(1));
      return unknownValue(STRING, { prefix: safePrefix(template.slice(0, Math.max(template.indexOf("%"), 0))) });
    },
  },
  formatlist: { ...SIGNATURE, returns: STRINGS, call: (args) => formatEach(textAt(args, 0), args.slice(1)) },
};
