import { isWhollyKnown } from "../../values/inspect.js";
import { JsonSyntaxError } from "../../values/json-text.js";
import { impliedValueFromJson, valueToJson } from "../../values/json.js";
import { isNeverNull } from "../../values/refinements.js";
import { BOOL, DYNAMIC, NUMBER, STRING, type Type } from "../../values/types.js";
import { stringValue, unknownValue, type Value } from "../../values/value.js";
import { checkEncodable } from "../budget.js";
import {
  anything,
  argumentAt,
  fromBase64,
  fromUtf8,
  keepingMarks,
  text,
  textAt,
  textFunction,
  UNCHECKED,
  type FunctionTable,
} from "./arguments.js";
import { decodeText, encodeText } from "./charsets.js";
import { decodeCsv } from "./csv.js";
import { FunctionError, refusal } from "./function.js";
import { gzip } from "./gzip/gzip.js";
import { zlibLibrary } from "./libraries.js";
import { decodeYaml } from "./yaml-decode.js";
import { encodeYaml } from "./yaml-encode.js";

const MAX_UNZIPPED_BYTES = 256 * 2 ** 20;

const JSON_OPENERS: Partial<Record<Type["kind"], string>> = {
  string: '"',
  object: "{",
  map: "{",
  list: "[",
  set: "[",
  tuple: "[",
};

function encodeJson(value: Value): Value {
  if (isWhollyKnown(value)) return stringValue(valueToJson(value));
  return unknownValue(STRING, { prefix: isNeverNull(value) ? JSON_OPENERS[value.type.kind] : undefined });
}

function decodeJson(source: string): Value {
  try {
    return impliedValueFromJson(source);
  } catch (error) {
    // The place of the error can be the length of a secret.
    if (error instanceof JsonSyntaxError) throw new FunctionError(error.message, 0, "the string is not valid JSON");
    throw error;
  }
}

/** The known start of an unknown text can already tell the type. */
function decodedJsonType([source]: readonly Value[]): Type {
  const first = source?.kind === "unknown" ? source.refinements?.prefix?.trimStart().charAt(0) : undefined;
  if (!first || "{[n".includes(first)) return DYNAMIC;
  if (first === '"') return STRING;
  if ("tf".includes(first)) return BOOL;
  if (/[-\d.]/.test(first)) return NUMBER;
  throw refusal("no JSON text starts as this one does", 0);
}

function gunzip(encoded: string): string {
  const bytes = fromBase64(encoded);
  try {
    return zlibLibrary().gunzipSync(bytes, { maxOutputLength: MAX_UNZIPPED_BYTES }).toString();
  } catch {
    throw refusal("this is not gzip data, or it holds more than 256 MiB", 0);
  }
}

function encodeUrl(text: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text)
    .replace(/[!'()*]/g, escape)
    .replaceAll("%20", "+");
}

function decodeUrl(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) throw refusal("a % must be followed by two hexadecimal digits", 0);
  return text
    .replaceAll("+", " ")
    .replace(/(?:%..)+/g, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export const ENCODING_FUNCTIONS: FunctionTable = {
  base64encode: textFunction(["str"], (text) => Buffer.from(text).toString("base64")),
  base64decode: keepingMarks(
    textFunction(["str"], (text) => fromUtf8(fromBase64(text), "the decoded bytes are not UTF-8 text")),
  ),
  base64gzip: textFunction(["str"], (text) => gzip(Buffer.from(text)).toString("base64")),
  base64gunzip: keepingMarks(textFunction(["str"], gunzip)),
  textencodebase64: textFunction(["string", "encoding"], (text, encoding) =>
    encodeText(text, encoding).toString("base64"),
  ),
  textdecodebase64: textFunction(["source", "encoding"], (source, encoding) =>
    decodeText(fromBase64(source), encoding),
  ),
  urlencode: textFunction(["str"], encodeUrl),
  urldecode: textFunction(["str"], decodeUrl),
  csvdecode: { parameters: [text("str")], returns: DYNAMIC, call: (args) => decodeCsv(textAt(args, 0)) },
  jsonencode: {
    parameters: [anything("val", UNCHECKED)],
    returns: STRING,
    call(args) {
      const value = argumentAt(args, 0);
      checkEncodable(value);
      return encodeJson(value);
    },
  },
  jsondecode: {
    parameters: [text("str")],
    returns: decodedJsonType,
    nullable: true,
    call: (args) => decodeJson(textAt(args, 0)),
  },
  yamlencode: {
    parameters: [anything("value", { allowNull: true, allowDynamic: true })],
    returns: STRING,
    nullable: true,
    call: (args) => (args.every(isWhollyKnown) ? stringValue(encodeYaml(argumentAt(args, 0))) : unknownValue(STRING)),
  },
  yamldecode: {
    parameters: [text("src")],
    returns: DYNAMIC,
    nullable: true,
    call: (args) => decodeYaml(textAt(args, 0)),
  },
};
