// Text in the character encodings that IANA names.
import { quoteText } from "../../values/text.js";
import { FunctionError, refusal } from "./function.js";
import { charsetLibrary } from "./libraries.js";

/** The library knows many more spellings, which the stock engines would refuse. */
const IANA_NAMES = new RegExp(
  `^(${[
    "utf-8|utf-16([lb]e)?|us-ascii|us|ansi_x3\\.4-19(68|86)|iso646-us|cp367|ibm367|csascii",
    "iso[-_]8859-([1-9]|10|1[3-6])(:\\d{4})?|(latin|l)([1-6]|8|10)|csisolatin[1-6]|cp819|ibm819|cyrillic|arabic|greek8?|hebrew",
    "windows-(125[0-8]|874)|koi8-[ru]|macintosh|mac|(ibm|cp)?(437|85[025]|86[02356])",
    "shift_jis|ms_kanji|euc-jp|euc-kr|gbk|cp936|ms936|windows-936|gb18030|big5",
  ].join("|")})$`,
);

function libraryName(given: string): string {
  const name = given.trim().toLowerCase();
  if (IANA_NAMES.test(name) && charsetLibrary().encodingExists(name)) return name;
  const problem = "is not the IANA name of an encoding that rewild supports";
  throw new FunctionError(`${quoteText(given)} ${problem}`, 1, `this ${problem}`);
}

export function encodeText(text: string, encoding: string): Buffer {
  const name = libraryName(encoding);
  if (name === "utf-16") return encodeText(`\ufeff${text}`, "utf-16be");
  const bytes = charsetLibrary().encode(text, name);
  if (charsetLibrary().decode(bytes, name, { stripBOM: false }) === text) return bytes;
  throw refusal("the string has characters that this encoding lacks", 0);
}

export function decodeText(bytes: Buffer, encoding: string): string {
  const name = libraryName(encoding);
  if (name === "utf-16") {
    const order = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-16be";
    return decodeText(bytes, order).replace(/^\ufeff/, "");
  }
  const text = charsetLibrary().decode(bytes, name, { stripBOM: false });
  const isCutShort = name.startsWith("utf-16") && bytes.length % 2 === 1;
  if (isCutShort || /[\ufffd\p{Cs}]/u.test(text)) throw refusal("the bytes are not valid text in this encoding", 0);
  return text;
}
