import { problem, type Diagnostic } from "../base/diagnostic.js";
import type { SourceFile, SourceRange } from "../base/source.js";
import { MAX_SYNTAX_NESTING, type BinaryOperator } from "./ast.js";

type Punctuation = "{" | "}" | "[" | "]" | "(" | ")" | "=" | "!" | "?" | ":" | "," | "." | "..." | "::" | "=>" | "~}";

/** `quote` and `heredoc` only open a template, which the parser then reads as raw text. */
export type TokenKind = "name" | "number" | "newline" | "end" | "quote" | "heredoc" | Punctuation | BinaryOperator;

/** What a listener hears of besides. `${` stands for `%{` too, and `}$` is the brace that closes either. */
export type TriviaKind = "comment" | "text" | "unquote" | "${" | "}$";

export type TokenListener = (kind: TokenKind | TriviaKind, start: number, end: number) => void;

/** Ends the parse of one top-level item. */
export class SyntaxFailure extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.summary);
  }
}

const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const NUMBER = /\d[\d.]*(?:[eE][+-]?\d[\d.]*)*(?<!\.)/y;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Z}]/u;
const LINE_COMMENT = /(?:#|\/\/)[^\n]*/y;
export const HEREDOC_OPENING = /<<(-?)([\p{ID_Start}_][\p{ID_Continue}-]*)\r?\n/uy;

/** Longest first. */
const SYMBOLS: readonly (Punctuation | BinaryOperator)[] = [
  ...(["...", "::", "=>", "~}", "||", "&&", "==", "!=", "<=", ">="] as const),
  ...(["{", "}", "[", "]", "(", ")", "=", "!", "?", ":", ",", ".", "<", ">", "+", "-", "*", "/", "%"] as const),
];
const SYMBOLS_BY_CODE = Array.from({ length: 128 }, (_, code) => SYMBOLS.filter((text) => text.charCodeAt(0) === code));

const STRAY_HINTS = new Map([
  ["'", 'Strings take double quotes ("), not single ones.'],
  ["`", "Backticks do not make a string. For several lines, use a heredoc: <<EOT."],
  [";", "Arguments are separated by line breaks, and the items of a collection by commas."],
  ["&", 'There are no bitwise operators. Logical "and" is &&.'],
  ["|", 'There are no bitwise operators. Logical "or" is ||.'],
  ["$", "Outside a string, write the expression without ${ and } around it."],
  ["“", 'This is a typographic quote. Strings take straight ones (").'],
]);

export function isIdentifier(text: string): boolean {
  NAME.lastIndex = 0;
  return NAME.test(text) && NAME.lastIndex === text.length;
}

/** A cursor on the current token. No object is made for a token, and nothing beyond it has been read. */
export class Scanner {
  kind: TokenKind = "newline";
  start = 0;
  end = 0;
  previousEnd = 0;
  /** True inside parentheses, brackets and interpolations. */
  skipsNewlines = false;
  depth = 0;
  listener?: TokenListener;

  /** `text` starts at `offset` in the file. It may be decoded text, no longer than its source. */
  constructor(
    readonly file: SourceFile,
    readonly text: string = file.text,
    private readonly offset = 0,
  ) {}

  range(start = this.start, end = this.end): SourceRange {
    return { file: this.file, start: this.offset + start, end: this.offset + end };
  }

  /** From `start` to the end of the last token that was consumed. */
  since(start: number): SourceRange {
    return this.range(start, this.previousEnd);
  }

  token(): string {
    return this.text.slice(this.start, this.end);
  }

  at(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  atKeyword(word: string): boolean {
    return this.kind === "name" && this.end - this.start === word.length && this.text.startsWith(word, this.start);
  }

  fail(summary: string, detail: string, range = this.range()): never {
    throw new SyntaxFailure(problem("syntax-error", summary, detail, range));
  }

  /** Consumes the token if it is of this kind. */
  take(kind: TokenKind): boolean {
    if (this.kind !== kind) return false;
    this.next();
    return true;
  }

  takeName(summary: string, detail: string): string {
    if (this.kind !== "name") this.fail(summary, detail);
    const name = this.token();
    this.next();
    return name;
  }

  /** Consumes an opening token, after which line breaks are skipped. Pass the result to `close`. */
  open(): boolean {
    const outer = this.skipsNewlines;
    this.skipsNewlines = true;
    this.next();
    return outer;
  }

  close(kind: TokenKind, outer: boolean, summary: string, detail: string): void {
    if (this.kind !== kind) this.fail(summary, detail);
    this.skipsNewlines = outer;
    this.next();
  }

  descend(): void {
    if (++this.depth <= MAX_SYNTAX_NESTING) return;
    this.fail("Nesting is too deep", `The limit is ${MAX_SYNTAX_NESTING} levels. Move some of this into local values.`);
  }

  /** Starts afresh at a place in a body. */
  restart(position: number, depth: number): void {
    this.end = position;
    this.depth = depth;
    this.skipsNewlines = false;
    this.next();
  }

  next(): void {
    this.previousEnd = this.end;
    for (;;) {
      const kind = this.scan();
      this.listener?.(kind, this.start, this.end);
      if (kind === "comment" || (kind === "newline" && this.skipsNewlines)) continue;
      this.kind = kind;
      return;
    }
  }

  private matches(pattern: RegExp): boolean {
    pattern.lastIndex = this.start;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private scan(): TokenKind | "comment" {
    const { text } = this;
    let start = this.end;
    while (text[start] === " " || text[start] === "\t") start++;
    this.start = start;
    this.end = start + 1;
    switch (text[start]) {
      case undefined:
        this.end = start;
        return "end";
      case "\n":
        return "newline";
      case '"':
        return "quote";
      case "\r":
        if (text[start + 1] !== "\n") break;
        this.end++;
        return "newline";
      case "#":
      case "/":
        if (this.matches(LINE_COMMENT) || this.scanBlockComment()) return "comment";
        break;
      case "<":
        if (this.matches(HEREDOC_OPENING)) return "heredoc";
    }
    for (const symbol of SYMBOLS_BY_CODE[text.charCodeAt(start)] ?? []) {
      if (!text.startsWith(symbol, start)) continue;
      this.end = start + symbol.length;
      return symbol;
    }
    if (this.matches(NAME)) return "name";
    if (this.matches(NUMBER)) return "number";
    return this.refuseCharacter(text.charAt(start));
  }

  private refuseCharacter(character: string): never {
    if (INVISIBLE.test(character)) {
      const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
      this.fail("Invisible character", `This is U+${code}. Delete it, or put a plain space in its place.`);
    }
    const hint = STRAY_HINTS.get(character);
    return this.fail("Invalid character", hint ?? "This character has no meaning outside a string or a comment.");
  }

  private scanBlockComment(): boolean {
    if (this.text[this.start + 1] !== "*") return false;
    const closing = this.text.indexOf("*/", this.start + 2);
    if (closing < 0) this.fail("Unterminated comment", "This comment is never closed with */.");
    this.end = closing + 2;
    return true;
  }
}
