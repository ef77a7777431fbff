// The literal text of templates: escapes, strip markers and the indentation of heredocs.
import type { Scanner } from "./scanner.js";

/** A run of literal text that goes no further than the end of its line, which is as far as a `~` strips. */
export type Text = { kind: "text"; text: string; start: number; end: number };

/** A quoted string has escapes; the lines of a heredoc or a template file have none. */
export type TextForm = "quoted" | "lines";

const SPECIAL_IN_QUOTES = /["\\\r\n]|\$\$?\{|%%?\{/g;
const SPECIAL_IN_LINES = /\n|\$\$?\{|%%?\{/g;
const UNICODE_ESCAPE = /u([\da-fA-F]{4})|U([\da-fA-F]{8})/y;
const SPACE = /\p{White_Space}/u;

const ESCAPES = new Map([
  ["n", "\n"],
  ["r", "\r"],
  ["t", "\t"],
  ['"', '"'],
  ["\\", "\\"],
]);

function readEscape(scanner: Scanner, at: number): { text: string; end: number } {
  const simple = ESCAPES.get(scanner.text.charAt(at + 1));
  if (simple) return { text: simple, end: at + 2 };
  UNICODE_ESCAPE.lastIndex = at + 1;
  const match = UNICODE_ESCAPE.exec(scanner.text);
  const code = parseInt(match?.[1] ?? match?.[2] ?? "", 16);
  if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) {
    return { text: String.fromCodePoint(code), end: UNICODE_ESCAPE.lastIndex };
  }
  return scanner.fail(
    "Invalid escape sequence",
    'The escapes are \\n, \\r, \\t, \\", \\\\, and \\uNNNN or \\UNNNNNNNN for a Unicode character.',
    scanner.range(at, at + 1),
  );
}

/** Reads up to a closing quote, an interpolation or a directive, or through the end of a line that is not quoted. */
export function readText(scanner: Scanner, start: number, form: TextForm): Text {
  const quoted = form === "quoted";
  const special = quoted ? SPECIAL_IN_QUOTES : SPECIAL_IN_LINES;
  let text = "";
  for (let at = start; ;) {
    special.lastIndex = at;
    const match = special.exec(scanner.text);
    const found = match?.[0];
    const stop = (match?.index ?? scanner.text.length) + (found === "\n" && !quoted ? 1 : 0);
    text += scanner.text.slice(at, stop);
    if (found === "\\") {
      const escape = readEscape(scanner, stop);
      text += escape.text;
      at = escape.end;
    } else if (found === "$${" || found === "%%{") {
      text += found.slice(1);
      at = stop + found.length;
    } else {
      return { kind: "text", text, start, end: stop };
    }
  }
}

function leadingSpace(text: string): number {
  let count = 0;
  while (SPACE.test(text.charAt(count))) count++;
  return count;
}

export function stripStart(text: string): string {
  return text.slice(leadingSpace(text));
}

export function stripEnd(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Takes the indentation that all lines share off each of them. Blank lines neither count nor change. */
export function removeIndentation(pieces: readonly (Text | undefined)[]): void {
  const startsLine = (index: number): boolean => index === 0 || pieces[index - 1]?.text.endsWith("\n") === true;
  const isBlank = ({ text }: Text): boolean => text.endsWith("\n") && leadingSpace(text) === text.length;
  const openings = pieces.filter((piece, index) => startsLine(index) && !(piece && isBlank(piece)));
  const shared = openings.reduce((least, piece) => Math.min(least, leadingSpace(piece?.text ?? "")), Infinity);
  for (const piece of openings) if (piece) piece.text = piece.text.slice(shared);
}
