// JSON text, read and written without loss: numbers keep their digits and objects their order.
import { MAX_NESTING, ValueError } from "./error.js";
import { sortedByKey, wellFormed } from "./text.js";

/** Text that is JSON already, and is written as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

export class JsonNumber extends RawJson {}

export type JsonObject = Map<string, Json>;
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

/** What can be written: also plain numbers and objects. Members that are undefined are left out. */
export type WritableJson =
  | null
  | boolean
  | number
  | string
  | RawJson
  | readonly WritableJson[]
  | ReadonlyMap<string, WritableJson | undefined>
  | { readonly [name: string]: WritableJson | undefined };

export class JsonSyntaxError extends ValueError {
  constructor(
    problem: string,
    text: string,
    readonly offset: number,
  ) {
    const lines = text.slice(0, offset).split("\n");
    super(`${problem} at line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}`);
  }
}

type JsonKind = "null" | "bool" | "number" | "string" | "array" | "object";

/** The JSON form of a type takes two levels for each of the value's, and documents wrap both. */
const MAX_DEPTH = 2 * MAX_NESTING + 32;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** A cursor over JSON text, for readers that build their own result. Its methods throw JsonSyntaxError. */
export class JsonReader {
  position = 0;
  private depth = 0;

  constructor(readonly text: string) {}

  private fail(expected: string): never {
    const problem = this.position < this.text.length ? `expected ${expected}` : "the text ends too early";
    throw new JsonSyntaxError(problem, this.text, this.position);
  }

  private next(): number {
    let code = this.text.charCodeAt(this.position);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09)
      code = this.text.charCodeAt(++this.position);
    return code;
  }

  private take(code: number): boolean {
    if (this.next() !== code) return false;
    this.position++;
    return true;
  }

  private word(word: string): boolean {
    this.next();
    if (!this.text.startsWith(word, this.position)) return false;
    this.position += word.length;
    return true;
  }

  /** What comes next, without consuming it. */
  peek(): JsonKind {
    const code = this.next();
    if (code === 0x22) return "string";
    if (code === 0x6e) return "null";
    if (code === 0x7b) return "object";
    if (code === 0x5b) return "array";
    if (code === 0x74 || code === 0x66) return "bool";
    return code === 0x2d || (code >= 0x30 && code <= 0x39) ? "number" : this.fail("a value");
  }

  readNull(): null {
    return this.word("null") ? null : this.fail("a value");
  }

  readBool(): boolean {
    if (this.word("true")) return true;
    return this.word("false") ? false : this.fail("true or false");
  }

  /** The digits as written. */
  readNumber(): string {
    this.next();
    const start = (NUMBER.lastIndex = this.position);
    if (!NUMBER.test(this.text)) this.fail("a number");
    return this.text.slice(start, (this.position = NUMBER.lastIndex));
  }

  readString(): string {
    if (!this.take(0x22)) this.fail("a string");
    const { text, position: start } = this;
    let escaped = false;
    let at = start;
    for (let code = text.charCodeAt(at); code !== 0x22; code = text.charCodeAt(++at)) {
      if (code === 0x5c) {
        escaped = true;
        at++;
      } else if (!(code >= 0x20)) {
        this.position = Math.min(at, text.length);
        this.fail("a closing quote");
      }
    }
    this.position = at + 1;
    if (!escaped) return text.slice(start, at);
    try {
      return wellFormed(String(JSON.parse(text.slice(start - 1, at + 1))));
    } catch {
      throw new JsonSyntaxError("a string has an invalid escape", text, start - 1);
    }
  }

  private enter(code: number, expected: string): void {
    if (!this.take(code)) this.fail(expected);
    if (++this.depth > MAX_DEPTH) throw new JsonSyntaxError("the text is nested too deeply", this.text, this.position);
  }

  /** `readItem` must consume one value. */
  readArray(readItem: () => void): void {
    this.enter(0x5b, "an array");
    if (!this.take(0x5d)) {
      do readItem();
      while (this.take(0x2c));
      if (!this.take(0x5d)) this.fail("a comma or a closing bracket");
    }
    this.depth--;
  }

  /** `readMember` must consume one value. */
  readObject(readMember: (name: string) => void): void {
    this.enter(0x7b, "an object");
    if (!this.take(0x7d)) {
      do {
        const name = this.readString();
        if (!this.take(0x3a)) this.fail("a colon");
        readMember(name);
      } while (this.take(0x2c));
      if (!this.take(0x7d)) this.fail("a comma or a closing brace");
    }
    this.depth--;
  }

  read(): Json {
    switch (this.peek()) {
      case "null":
        return this.readNull();
      case "bool":
        return this.readBool();
      case "number":
        return new JsonNumber(this.readNumber());
      case "string":
        return this.readString();
      case "array": {
        const items: Json[] = [];
        this.readArray(() => items.push(this.read()));
        return items;
      }
      case "object": {
        const members: JsonObject = new Map();
        this.readObject((name) => members.set(name, this.read()));
        return members;
      }
    }
  }

  private readonly skip = (): void => {
    const kind = this.peek();
    if (kind === "object") this.readObject(this.skip);
    else if (kind === "array") this.readArray(this.skip);
    else this.read();
  };

  /** Checks the next value and returns its text as written. */
  readRaw(): string {
    this.next();
    const start = this.position;
    this.skip();
    return this.text.slice(start, this.position);
  }

  expectEnd(): void {
    if (!Number.isNaN(this.next())) this.fail("nothing more");
  }
}

export function parseJson(text: string): Json {
  const reader = new JsonReader(text);
  const json = reader.read();
  reader.expectEnd();
  return json;
}

/** Printable ASCII, less what is escaped: `"`, `\`, `<`, `>` and `&`. */
const PLAIN_TEXT = /^[ !#-%'-;=?-[\]-~]*$/;
const UNSAFE_IN_PAGES = /[<>&\u2028\u2029]/g;

/** A JSON string, escaped as the stock engines escape it. */
export function quoteJson(text: string): string {
  if (PLAIN_TEXT.test(text)) return `"${text}"`;
  return JSON.stringify(text).replace(UNSAFE_IN_PAGES, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const isList = (json: WritableJson): json is readonly WritableJson[] => Array.isArray(json);
const isMap = (json: WritableJson): json is ReadonlyMap<string, WritableJson | undefined> => json instanceof Map;

/** `margin` is the line break and indentation before this level. Both it and `indent` are empty for one line. */
function write(json: WritableJson, indent: string, margin: string): string {
  if (typeof json === "string") return quoteJson(json);
  if (json === null || typeof json !== "object") return JSON.stringify(json);
  if (json instanceof RawJson) return json.text;
  const inner = margin + indent;
  let body = "";
  if (isList(json)) {
    for (const item of json) body += (body && ",") + inner + write(item, indent, inner);
    return `[${body}${body && margin}]`;
  }
  for (const [name, member] of isMap(json) ? json : Object.entries(json)) {
    if (member === undefined) continue;
    body += `${body && ","}${inner}${quoteJson(name)}:${indent && " "}${write(member, indent, inner)}`;
  }
  return `{${body}${body && margin}}`;
}

/** On one line, or with each level indented by `indent`. */
export function writeJson(json: WritableJson, indent: string = ""): string {
  return write(json, indent, indent && "\n");
}

/** An object in key order, whose members `write` turns into JSON text. */
export function sortedObjectJson<T>(entries: Iterable<readonly [string, T]>, write: (value: T) => string): string {
  return `{${[...sortedByKey(entries)].map(([key, value]) => `${quoteJson(key)}:${write(value)}`).join(",")}}`;
}
