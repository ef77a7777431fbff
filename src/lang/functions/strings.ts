import { isWhollyKnown } from "../../values/inspect.js";
import { graphemes, sliceGraphemes } from "../../values/text.js";
import { BOOL, STRING } from "../../values/types.js";
import { boolValue, stringValue, unknownValue } from "../../values/value.js";
import { checkNewElements } from "../budget.js";
import {
  argumentAt,
  integerAt,
  itemsAt,
  number,
  stringList,
  STRINGS,
  text,
  textAt,
  textFunction,
  textOf,
  type FunctionTable,
} from "./arguments.js";
import { refusal } from "./function.js";

const MAX_INDENT = 1_000_000;
const PRINTABLE_ASCII = /^[ -~]*$/;
const SPACE = /\p{White_Space}/u;
/** Greek letters with an iota below: their capital is one character only in the simple mapping. */
const IOTA_BELOW = /[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7\u1fb3\u1fc3\u1ff3]/;

// The stock engines map one character to one, whatever is around it: ß stays ß, and Σ never becomes ς.
function upperCharacter(character: string): string {
  const code = character.charCodeAt(0);
  if (IOTA_BELOW.test(character)) return String.fromCharCode(code + (code > 0x1fa7 ? 9 : 8));
  const upper = character.toUpperCase();
  return upper.length === character.length ? upper : character;
}

const lowerCharacter = (character: string): string => (character === "İ" ? "i" : character.toLowerCase());

function titleCharacter(character: string): string {
  const digraph = ["Ǆǅǆ", "Ǉǈǉ", "Ǌǋǌ", "Ǳǲǳ"].find((forms) => forms.includes(character));
  return digraph?.charAt(1) ?? (/[\u10d0-\u10ff]/.test(character) ? character : upperCharacter(character));
}

const WORD_START = /(?<=^|(?!\w)\p{ASCII}|\p{White_Space})./gu;

function trimmed(text: string, isCut: (character: string) => boolean): string {
  const characters = [...text];
  const isKept = (character: string): boolean => !isCut(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join("");
}

function chomp(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

export const STRING_FUNCTIONS: FunctionTable = {
  upper: textFunction(["str"], (text) =>
    PRINTABLE_ASCII.test(text) ? text.toUpperCase() : Array.from(text, upperCharacter).join(""),
  ),
  lower: textFunction(["str"], (text) =>
    PRINTABLE_ASCII.test(text) ? text.toLowerCase() : Array.from(text, lowerCharacter).join(""),
  ),
  title: textFunction(["str"], (text) => text.replace(WORD_START, titleCharacter)),
  chomp: textFunction(["str"], chomp),
  trimspace: textFunction(["str"], (text) => trimmed(text, (character) => SPACE.test(character))),
  trim: textFunction(["str", "cutset"], (text, cutset) => trimmed(text, (character) => cutset.includes(character))),
  trimprefix: textFunction(["str", "prefix"], (text, prefix) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimsuffix: textFunction(["str", "suffix"], (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  strrev: textFunction(["str"], (text) => [...graphemes(text)].reverse().join("")),
  endswith: textFunction(["str", "suffix"], (text, suffix) => text.endsWith(suffix), BOOL),
  strcontains: { ...textFunction(["str", "substr"], (text, part) => text.includes(part), BOOL), nullable: true },
  startswith: {
    parameters: [text("str", { allowUnknown: true }), text("prefix")],
    returns: BOOL,
    call(args) {
      const [value, prefix] = [argumentAt(args, 0), textAt(args, 1)];
      if (value.kind !== "unknown") return boolValue(textOf(value).startsWith(prefix));
      const known = value.refinements?.prefix ?? "";
      return Buffer.byteLength(known) >= Buffer.byteLength(prefix)
        ? boolValue(known.startsWith(prefix))
        : unknownValue(BOOL);
    },
  },
  substr: {
    parameters: [text("str"), number("offset"), number("length")],
    returns: STRING,
    call(args) {
      const characters = graphemes(textAt(args, 0));
      const [offset, length] = [integerAt(args, 1), integerAt(args, 2)];
      const start = offset < 0 ? Math.max(offset + characters.length, 0) : offset;
      // In the stock engines a length of zero, counted from the end, means all the rest.
      const toEnd = length < 0 || (length === 0 && offset < 0);
      return stringValue(sliceGraphemes(characters, start, toEnd ? undefined : start + length));
    },
  },
  indent: {
    parameters: [number("spaces"), text("str")],
    returns: STRING,
    call(args) {
      const spaces = integerAt(args, 0);
      if (spaces < 0) throw refusal("the number of spaces must not be negative", 0);
      if (spaces > MAX_INDENT) throw refusal(`the number of spaces can be at most ${MAX_INDENT}`, 0);
      return stringValue(textAt(args, 1).replaceAll("\n", `\n${" ".repeat(spaces)}`));
    },
  },
  split: {
    parameters: [text("separator"), text("str")],
    returns: STRINGS,
    call(args) {
      const [separator, whole] = [textAt(args, 0), textAt(args, 1)];
      // Counted first, since the pieces take many times the memory of the text.
      let pieces = separator === "" ? whole.length : 1;
      for (let at = 0; separator !== "" && (at = whole.indexOf(separator, at)) >= 0; at += separator.length) pieces++;
      checkNewElements(pieces);
      return stringList(separator === "" ? [...whole] : whole.split(separator));
    },
  },
  join: {
    parameters: [text("separator")],
    variadic: { name: "lists", type: STRINGS },
    returns: STRING,
    call(args) {
      if (args.length < 2) throw refusal("one or more lists are required");
      if (!args.every(isWhollyKnown)) return unknownValue(STRING);
      const parts = args.flatMap((_list, at) => (at === 0 ? [] : itemsAt(args, at).map((item) => textOf(item, at))));
      return stringValue(parts.join(textAt(args, 0)));
    },
  },
};
