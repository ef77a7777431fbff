// What a YAML scalar means to the stock engines, which follow neither YAML 1.1 nor 1.2 throughout.
import { bigFloatValue } from "../../values/arithmetic.js";
import { BigFloat } from "../../values/big-float.js";
import { parseNumber } from "../../values/number.js";
import { FALSE, nullValue, numberValue, stringValue, TRUE, type Value } from "../../values/value.js";
import { fromBase64 } from "./arguments.js";
import { formatTimestamp, timestampFrom } from "./timestamps.js";

export const STANDARD_TAG = "tag:yaml.org,2002:";

export type ScalarStyle = "plain" | "quoted" | "block";

const spellings = (words: string, value: Value): [string, Value][] => words.split(" ").map((word) => [word, value]);

const WORDS = new Map([
  ...spellings("y Y yes Yes YES true True TRUE on On ON", TRUE),
  ...spellings("n N no No NO false False FALSE off Off OFF", FALSE),
  ...spellings(" ~ null Null NULL", nullValue()),
  ...spellings(".inf .Inf .INF +.inf +.Inf +.INF", numberValue(BigFloat.infinity(false, 53))),
  ...spellings("-.inf -.Inf -.INF", numberValue(BigFloat.infinity(true, 53))),
]);

const NUMBER = /^(?:[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?|0o[0-7]+|0x[\da-fA-F]+)$/;
const TIMESTAMP = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)?)?$/;

function readNumber(text: string): Value | undefined {
  const decimal = parseNumber(text);
  if (decimal !== undefined) return numberValue(decimal);
  const [, sign, digits] = /^([+-]?)(0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.exec(text) ?? [];
  if (!digits || BigInt(digits) >= 2n ** 64n) return undefined;
  return bigFloatValue(BigFloat.fromInteger(sign === "-" ? -BigInt(digits) : BigInt(digits), 64));
}

function readTimestamp(text: string): Value | undefined {
  const [, year, month, day, separator, ...time] = TIMESTAMP.exec(text) ?? [];
  const hasZone = time[4] !== undefined;
  if (!year || hasZone !== (separator?.toUpperCase() === "T")) return undefined;
  const timestamp = timestampFrom([year, month, day, ...time]);
  return timestamp && stringValue(formatTimestamp(timestamp));
}

/** Undefined when the text does not suit its tag, or stands for something that no value can hold. */
export function scalarValue(text: string, tag: string | undefined, style: ScalarStyle): Value | undefined {
  const name = tag?.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : tag && `!${tag}`;
  if (name === "binary") {
    // It must be base64, and yet is kept as written.
    fromBase64(text);
    return stringValue(text);
  }
  if (name && !["str", "bool", "int", "float", "null", "timestamp"].includes(name)) return undefined;
  if (name === "str" || style === "quoted" || (style === "block" && !name)) return stringValue(text);
  const word = WORDS.get(text);
  if (word || /^\.(nan|NaN|NAN)$/.test(text)) return word;
  if (name === "timestamp") return readTimestamp(text);
  if (name === "int" || name === "float") return readNumber(text.replaceAll("_", ""));
  if (name) return name === "null" ? nullValue() : undefined;
  return NUMBER.test(text) ? readNumber(text) : (readTimestamp(text) ?? stringValue(text));
}
