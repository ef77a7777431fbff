// JSON.parse gives no positions, rounds numbers and drops repeated names, and the JSON syntax needs all three.
import { problem } from "../base/diagnostic.js";
import type { SourceFile, SourceRange } from "../base/source.js";
import { parseNumber } from "../values/number.js";
import { wellFormed } from "../values/text.js";
import { FALSE, nullValue, numberValue, TRUE, type Value } from "../values/value.js";
import { MAX_SYNTAX_NESTING, type Expression, type JsonString, type ObjectItem } from "./ast.js";
import { afterByteOrderMark } from "./file-parser.js";
import { SyntaxFailure } from "./scanner.js";

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const QUOTE_OR_ESCAPE = /"|\\./g;

function scalarValue(text: string): Value | undefined {
  if (text === "null") return nullValue();
  if (text === "true" || text === "false") return text === "true" ? TRUE : FALSE;
  const number = parseNumber(text);
  return number === undefined ? undefined : numberValue(number);
}

class JsonParser {
  private at: number;

  constructor(private readonly file: SourceFile) {
    this.at = afterByteOrderMark(file.text);
  }

  document(): Expression {
    const value = this.value(1);
    if (this.peek() !== undefined) this.fail("Extraneous data after value", "The file goes on after its JSON value.");
    return value;
  }

  private fail(summary: string, detail: string): never {
    const end = Math.min(this.at + 1, this.file.text.length);
    throw new SyntaxFailure(problem("syntax-error", summary, detail, { file: this.file, start: this.at, end }));
  }

  private since(start: number): SourceRange {
    return { file: this.file, start, end: this.at };
  }

  private peek(): string | undefined {
    SPACE.lastIndex = this.at;
    SPACE.test(this.file.text);
    this.at = SPACE.lastIndex;
    return this.file.text[this.at];
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private value(depth: number): Expression {
    const first = this.peek();
    const start = this.at;
    if (depth > MAX_SYNTAX_NESTING) this.fail("Nesting is too deep", `The limit is ${MAX_SYNTAX_NESTING} levels.`);
    if (first === '"') return this.string();
    if (first === "[") {
      return { kind: "tuple", items: this.series("]", () => this.value(depth + 1)), range: this.since(start) };
    }
    if (first === "{") {
      const items = this.series("}", () => this.property(depth + 1));
      return { kind: "object", items, json: true, range: this.since(start) };
    }
    SCALAR.lastIndex = start;
    const text = SCALAR.exec(this.file.text)?.[0] ?? "";
    const value = scalarValue(text) ?? this.fail("Invalid JSON value", "A JSON value is expected here.");
    this.at += text.length;
    return { kind: "literal", value, range: this.since(start) };
  }

  private series<T>(closing: string, read: () => T): T[] {
    const items: T[] = [];
    this.at++;
    if (this.take(closing)) return items;
    do items.push(read());
    while (this.take(","));
    if (!this.take(closing)) this.fail("Missing JSON separator", `A comma or "${closing}" is expected here.`);
    return items;
  }

  private property(depth: number): ObjectItem {
    if (this.peek() !== '"') {
      this.fail("Invalid object property name", "A quoted name is expected here. JSON allows no trailing comma.");
    }
    const key = this.string();
    if (!this.take(":")) this.fail("Missing property value colon", "A colon must follow the name.");
    return { key, value: this.value(depth) };
  }

  private string(): JsonString {
    const start = this.at;
    QUOTE_OR_ESCAPE.lastIndex = start + 1;
    let found = QUOTE_OR_ESCAPE.exec(this.file.text);
    while (found && found[0] !== '"') found = QUOTE_OR_ESCAPE.exec(this.file.text);
    const end = QUOTE_OR_ESCAPE.lastIndex;
    try {
      const text = wellFormed(String(JSON.parse(this.file.text.slice(start, end))));
      this.at = end;
      return { kind: "json-string", text, range: this.since(start) };
    } catch {
      return this.fail("Invalid JSON string", "This string is not closed, or holds a bad escape or a line break.");
    }
  }
}

/** Throws a SyntaxFailure. */
export function readJson(file: SourceFile): Expression {
  return new JsonParser(file).document();
}
