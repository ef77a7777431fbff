// YAML exactly as `yamlencode` writes it: block style, every string quoted or literal, long lines folded.
import { keyedChildren } from "../../values/inspect.js";
import { formatNumber } from "../../values/number.js";
import { widthOf } from "../../values/summary.js";
import { isContainer, isSequence, stringValue, type Value } from "../../values/value.js";

const FOLD_AFTER_COLUMN = 80;
const MAX_PLAIN_KEY_BYTES = 128;
const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const SHORT_ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', (character, at) => [
    character,
    '0abtnvfre"\\N_LP'.charAt(at),
  ]),
);

function escaped(character: string): string {
  const short = SHORT_ESCAPES.get(character);
  if (short) return `\\${short}`;
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16).toUpperCase();
  if (code <= 0xff) return `\\x${hex.padStart(2, "0")}`;
  return code <= 0xffff ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

const fitsLiteral = (text: string): boolean =>
  text.includes("\n") && !UNPRINTABLE.test(text) && !/ ($|[\n\u2028\u2029])/.test(text);

const isBlock = (value: Value): boolean => widthOf(value) > 0;

class Emitter {
  text = "";
  private column = 0;

  /** Text with no line break and nothing beyond U+FFFF. */
  private put(text: string): void {
    this.text += text;
    this.column += text.length;
  }

  private lineBreak(character: string): void {
    this.text += character;
    this.column = 0;
  }

  startLine(indent: number): void {
    if (this.column > 0) this.lineBreak("\n");
    this.put(" ".repeat(indent));
  }

  /** Without an indent, it stays on one line. */
  private quoted(text: string, indent?: number): void {
    const characters = [...text];
    const escapesAll = text.startsWith("\ufeff");
    this.put('"');
    characters.forEach((character, at) => {
      const isInnerSpace = character === " " && at > 0 && at < characters.length - 1 && characters[at - 1] !== " ";
      if (escapesAll || /["\\\n\u2028\u2029]/.test(character) || UNPRINTABLE.test(character))
        this.put(escaped(character));
      else if (isInnerSpace && indent !== undefined && this.column > FOLD_AFTER_COLUMN) {
        this.startLine(indent);
        if (characters[at + 1] === " ") this.put("\\");
      } else this.put(character);
    });
    this.put('"');
  }

  private literal(text: string, indent: number): void {
    const endsInBreak = LINE_BREAK.test(text.slice(-1));
    const keepsBreaks = endsInBreak && (text.length === 1 || LINE_BREAK.test(text.charAt(text.length - 2)));
    this.put(`|${/^[ \n\u2028\u2029]/.test(text) ? "2" : ""}${endsInBreak ? "" : "-"}${keepsBreaks ? "+" : ""}`);
    this.lineBreak("\n");
    for (const part of text.split(/([\n\u2028\u2029])/)) {
      if (LINE_BREAK.test(part)) this.lineBreak(part);
      else if (part !== "") this.put(" ".repeat(indent) + part);
    }
  }

  private entry(name: string, value: Value, indent: number): void {
    if (LINE_BREAK.test(name) || Buffer.byteLength(name) > MAX_PLAIN_KEY_BYTES) {
      this.put("? ");
      this.node(stringValue(name), indent + 2);
      this.startLine(indent);
      this.put(": ");
      return this.node(value, indent + 2);
    }
    this.quoted(name);
    this.put(isBlock(value) ? ":" : ": ");
    const inner = isBlock(value) && isSequence(value) ? indent : indent + 2;
    if (isBlock(value)) this.startLine(inner);
    this.node(value, inner);
  }

  /** Writes from where the cursor is; further lines start at `indent`. */
  node(value: Value, indent: number): void {
    if (value.kind === "string")
      return fitsLiteral(value.value) ? this.literal(value.value, indent) : this.quoted(value.value, indent);
    if (value.kind === "number") return this.put(formatNumber(value.value));
    if (value.kind === "bool") return this.put(String(value.value));
    if (!isContainer(value)) return this.put("null");
    if (!isBlock(value)) return this.put(isSequence(value) ? "[]" : "{}");
    let first = true;
    for (const [key, child] of keyedChildren(value)) {
      if (!first) this.startLine(indent);
      first = false;
      if (typeof key === "string") this.entry(key, child, indent);
      else {
        this.put("- ");
        this.node(child, indent + 2);
      }
    }
  }
}

/** The value must be wholly known. */
export function encodeYaml(value: Value): string {
  const emitter = new Emitter();
  emitter.node(value, value.kind === "string" ? 2 : 0);
  emitter.startLine(0);
  const isBareWord = value.kind === "null" || value.kind === "bool" || value.kind === "number";
  return emitter.text + (isBareWord ? "...\n" : "");
}
