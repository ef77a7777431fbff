import { fail } from "../../base/diagnostic.js";

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const MAX_STATE_NESTING = 10_000;

const PLAIN_RUN = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const LITERAL = /null|true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

export function unreadableState(detail: string): never {
  fail("unreadable-state", "Unreadable state", detail);
}

/** A cursor over JSON that can hand out a value as its text. Its errors never quote the text, which holds secrets. */
export class Scanner {
  at = 0;
  /** Where the value that `raw` is passing over has white space, as start and end offsets. */
  private gaps: number[] | undefined;

  constructor(
    private readonly text: string,
    private readonly name: string,
  ) {}

  refuse(cause: string, at = this.at): never {
    let line = 1;
    let lineStart = 0;
    for (let end = this.text.indexOf("\n"); end >= 0 && end < at; end = this.text.indexOf("\n", end + 1)) {
      line++;
      lineStart = end + 1;
    }
    return unreadableState(
      `${this.name}, line ${line}, column ${at - lineStart + 1}: ${cause}.\n\n` +
        "Nothing was changed. Repair the state, or restore it from a backup.",
    );
  }

  /** The next character that is not white space, which is not consumed. NaN at the end. */
  peek(): number {
    let code = this.text.charCodeAt(this.at);
    if (code > 0x20) return code;
    const start = this.at;
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.text.charCodeAt(++this.at);
    if (this.at > start) this.gaps?.push(start, this.at);
    return code;
  }

  /** Consumes a `null`, if that is what comes next. */
  isNull(): boolean {
    if (this.peek() !== 0x6e || !this.text.startsWith("null", this.at)) return false;
    this.at += 4;
    return true;
  }

  isString(): boolean {
    return this.peek() === QUOTE;
  }

  /** Calls `each` with the cursor on each field's value, which it must consume. Null counts as empty. */
  fields(what: string, each: (name: string) => void): void {
    if (this.isNull()) return;
    this.expect(OPEN_OBJECT, `${what} must be an object`);
    if (this.take(CLOSE_OBJECT)) return;
    do {
      const name = this.string("a field's name");
      this.expect(COLON, "a colon must follow a field's name");
      each(name);
    } while (this.take(COMMA));
    this.expect(CLOSE_OBJECT, "a comma or a closing brace is missing");
  }

  /** Calls `each` with the cursor on each item, which it must consume. Null counts as empty. */
  items<T>(what: string, each: () => T): T[] {
    const items: T[] = [];
    if (this.isNull()) return items;
    this.expect(OPEN_LIST, `${what} must be a list`);
    if (this.take(CLOSE_LIST)) return items;
    do items.push(each());
    while (this.take(COMMA));
    this.expect(CLOSE_LIST, "a comma or a closing bracket is missing");
    return items;
  }

  string(what: string): string {
    if (!this.isString()) this.unexpected(`${what} must be a string`);
    const start = this.at;
    const escaped = this.skipString();
    return escaped ? (JSON.parse(this.text.slice(start, this.at)) as string) : this.text.slice(start + 1, this.at - 1);
  }

  /** A string, where null counts as empty. */
  optionalString(what: string): string {
    return this.isNull() ? "" : this.string(what);
  }

  wholeNumber(what: string): number {
    this.peek();
    const start = this.at;
    const number = Number(this.raw());
    if (!Number.isSafeInteger(number) || number < 0) this.refuse(`${what} must be a whole number`, start);
    return number;
  }

  boolean(what: string): boolean {
    this.peek();
    const start = this.at;
    const text = this.raw();
    if (text !== "true" && text !== "false" && text !== "null") this.refuse(`${what} must be true or false`, start);
    return text === "true";
  }

  /** Any value, checked, as its text without white space. */
  raw(): string {
    this.peek();
    let start = this.at;
    const gaps: number[] = [];
    this.gaps = gaps;
    this.skipValue();
    this.gaps = undefined;
    if (gaps.length === 0) return this.text.slice(start, this.at);
    const pieces: string[] = [];
    for (let index = 0; index < gaps.length; index += 2) {
      pieces.push(this.text.slice(start, gaps[index]));
      start = gaps[index + 1] ?? start;
    }
    pieces.push(this.text.slice(start, this.at));
    return pieces.join("");
  }

  /** Reads a value that many objects repeat, so that all share one result. */
  shared<T>(known: Map<string, T>, read: () => T): T {
    const start = this.at;
    const text = this.raw();
    let value = known.get(text);
    if (value === undefined) {
      this.at = start;
      value = read();
      known.set(text, value);
    }
    return value;
  }

  end(): void {
    if (!Number.isNaN(this.peek())) this.refuse("there is more text after the end of the state");
  }

  private unexpected(cause: string): never {
    if (this.at >= this.text.length) this.refuse("the text ends too soon, so it was probably truncated");
    if (/^(<{7}|={7}|>{7})/.test(this.text.slice(this.at, this.at + 7))) this.refuse("it holds a merge conflict");
    return this.refuse(cause);
  }

  private take(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private expect(code: number, cause: string): void {
    if (!this.take(code)) this.unexpected(cause);
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  /** Says whether the string had escapes. */
  private skipString(): boolean {
    this.at++;
    for (let escaped = false; ; escaped = true) {
      this.match(PLAIN_RUN);
      const code = this.text.charCodeAt(this.at);
      if (code === QUOTE) {
        this.at++;
        return escaped;
      }
      if (code !== BACKSLASH) this.unexpected("a string holds a line break or a control character");
      if (!this.match(ESCAPE)) this.unexpected("a string holds an invalid escape");
    }
  }

  private skipName(): void {
    if (!this.isString()) this.unexpected("a field's name must be a string");
    this.skipString();
    this.expect(COLON, "a colon must follow a field's name");
  }

  private skipValue(): void {
    const closers: number[] = [];
    for (;;) {
      const code = this.peek();
      if (code === OPEN_OBJECT || code === OPEN_LIST) {
        this.at++;
        const closer = code === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_LIST;
        if (!this.take(closer)) {
          if (closers.push(closer) > MAX_STATE_NESTING) this.refuse(`values nest more than ${MAX_STATE_NESTING} deep`);
          if (code === OPEN_OBJECT) this.skipName();
          continue;
        }
      } else if (code === QUOTE) {
        this.skipString();
      } else if (!this.match(LITERAL)) {
        this.unexpected("this is not a JSON value");
      }
      for (;;) {
        const closer = closers[closers.length - 1];
        if (closer === undefined) return;
        if (this.take(COMMA)) {
          if (closer === CLOSE_OBJECT) this.skipName();
          break;
        }
        this.expect(closer, "a comma or a closing bracket is missing");
        closers.pop();
      }
    }
  }
}
