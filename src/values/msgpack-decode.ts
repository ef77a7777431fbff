// The byte codes are those of the MessagePack specification.
import { bigFloatValue, integerValue } from "./arithmetic.js";
import { BigFloat } from "./big-float.js";
import { MAX_NESTING, tooDeep, ValueError } from "./error.js";
import { typeFromJson } from "./json.js";
import { layoutOf, type Field, type Layout } from "./layout.js";
import { REFINED_UNKNOWN, REFINEMENT } from "./msgpack-codes.js";
import { numberToFloat, parseNumber } from "./number.js";
import { refinedUnknown } from "./refinements.js";
import { compareText, sortedByKey } from "./text.js";
import { STRING, type Type } from "./types.js";
import { FALSE, numberValue, TRUE, type Bound, type NumberValue, type Refinements, type Value } from "./value.js";

const EMPTY_TEXT: Value = { kind: "string", type: STRING, marks: 0, value: "" };

class Reader {
  private at = 0;

  constructor(private readonly buffer: Buffer) {}

  /** Steps over `size` bytes and returns where they start. */
  private advance(size: number): number {
    if (this.at + size > this.buffer.length) throw new ValueError("the encoded value ends too early");
    return (this.at += size) - size;
  }

  private byte(): number {
    return this.buffer[this.advance(1)] ?? 0;
  }

  private unsigned(size: number): number {
    return this.buffer.readUIntBE(this.advance(size), size);
  }

  /** The size of an array or a map: in the low bits of `short`, or after `code16` or the code that follows it. */
  private count(short: number, code16: number, expected: string): number {
    const code = this.byte();
    if ((code & 0xf0) === short) return code & 0x0f;
    if (code === code16 || code === code16 + 1) return this.unsigned(code === code16 ? 2 : 4);
    throw new ValueError(`${expected} is required`);
  }

  private text(): string {
    const code = this.byte();
    let size: number;
    if ((code & 0xe0) === 0xa0) size = code & 0x1f;
    else if (code >= 0xd9 && code <= 0xdb) size = this.unsigned(1 << (code - 0xd9));
    else if (code >= 0xc4 && code <= 0xc6) size = this.unsigned(1 << (code - 0xc4));
    else throw new ValueError("a string is required");
    const text = this.buffer.toString("utf8", this.advance(size), this.at);
    // Only ASCII has as many characters as bytes, and it needs no normalising.
    return text.length === size ? text : text.normalize("NFC");
  }

  private bool(): boolean {
    const code = this.byte();
    if (code !== 0xc2 && code !== 0xc3) throw new ValueError("a bool is required");
    return code === 0xc3;
  }

  private number(): NumberValue {
    const { buffer } = this;
    const code = this.byte();
    if (code < 0x80 || code >= 0xe0) return integerValue((code << 24) >> 24);
    if (code >= 0xcc && code <= 0xce) return integerValue(this.unsigned(1 << (code - 0xcc)));
    if (code >= 0xd0 && code <= 0xd2) {
      const size = 1 << (code - 0xd0);
      return integerValue(buffer.readIntBE(this.advance(size), size));
    }
    if (code === 0xcf || code === 0xd3) {
      const signed = buffer.readBigInt64BE(this.advance(8));
      return bigFloatValue(BigFloat.fromInteger(code === 0xcf ? BigInt.asUintN(64, signed) : signed, 64));
    }
    if (code === 0xca || code === 0xcb) {
      const float = code === 0xca ? buffer.readFloatBE(this.advance(4)) : buffer.readDoubleBE(this.advance(8));
      if (!Number.isNaN(float)) return bigFloatValue(BigFloat.fromFloat(float, 53));
    } else {
      this.at--;
      const number = parseNumber(this.text());
      if (number !== undefined) return numberValue(number);
    }
    throw new ValueError("a number is required");
  }

  private bound(): Bound {
    this.count(0x90, 0xdc, "a bound");
    return { value: this.number().value, inclusive: this.bool() };
  }

  private refined(layout: Layout): Value {
    const found: { -readonly [Name in keyof Refinements]: Refinements[Name] } = {};
    for (let left = this.count(0x80, 0xde, "a map of refinements"); left > 0; left--) {
      const key = this.number().value;
      if (key === REFINEMENT.isNull) found.notNull = !this.bool();
      else if (key === REFINEMENT.prefix) found.prefix = this.text();
      else if (key === REFINEMENT.min) found.min = this.bound();
      else if (key === REFINEMENT.max) found.max = this.bound();
      else if (key === REFINEMENT.minLength) found.minLength = numberToFloat(this.number().value);
      else if (key === REFINEMENT.maxLength) found.maxLength = numberToFloat(this.number().value);
      // It is always safe to know less of an unknown value.
      else break;
    }
    return found.notNull === false ? layout.null : refinedUnknown(layout.type, found);
  }

  private unknown(layout: Layout): Value {
    const code = this.byte();
    const size = code >= 0xd4 ? 1 << (code - 0xd4) : this.unsigned(1 << (code - 0xc7));
    const extension = this.byte();
    const start = this.advance(size);
    if (extension !== REFINED_UNKNOWN || size <= 1) return layout.unknown;
    return new Reader(this.buffer.subarray(start, this.at)).refined(layout);
  }

  /** Steps over the next key if it is this field's, which saves making a string of it. */
  private takeKey({ utf8 }: Field): boolean {
    const { buffer } = this;
    let { at } = this;
    const size = utf8.length;
    if (size < 32 ? buffer[at++] !== (0xa0 | size) : buffer[at++] !== 0xd9 || buffer[at++] !== size) return false;
    for (let index = 0; index < size; index++) if (buffer[at + index] !== utf8[index]) return false;
    this.at = at + size;
    return true;
  }

  private object(layout: Layout, depth: number): Value {
    const { fields } = layout;
    const count = this.count(0x80, 0xde, "an object");
    if (count !== fields.length) throw new ValueError(`an object with ${fields.length} attributes is required`);
    const entries = new Map<string, Value>();
    let inOrder = true;
    for (const expected of fields) {
      const field = this.takeKey(expected) ? expected : layout.field(this.text());
      inOrder &&= field === expected;
      entries.set(field.name, this.value(field.layout, depth + 1));
    }
    return layout.object(entries, inOrder);
  }

  private map(layout: Layout, depth: number): Value {
    const entries = new Map<string, Value>();
    let inOrder = true;
    let previous = "";
    for (let left = this.count(0x80, 0xde, "a map"); left > 0; left--) {
      const name = this.text();
      inOrder &&= compareText(previous, name) <= 0;
      entries.set((previous = name), this.value(layout.element(0), depth + 1));
    }
    return layout.map(inOrder ? entries : sortedByKey(entries));
  }

  value(layout: Layout, depth: number): Value {
    const code = this.buffer[this.at] ?? 0;
    if (code === 0xc0) {
      this.at++;
      return layout.null;
    }
    if ((code >= 0xd4 && code <= 0xd8) || (code >= 0xc7 && code <= 0xc9)) return this.unknown(layout);
    if (depth > MAX_NESTING + 2) throw tooDeep();
    switch (layout.kind) {
      case "string": {
        const value = this.text();
        return value === "" ? EMPTY_TEXT : { kind: "string", type: STRING, marks: 0, value };
      }
      case "bool":
        return this.bool() ? TRUE : FALSE;
      case "number":
        return this.number();
      case "object":
        return this.object(layout, depth);
      case "map":
        return this.map(layout, depth);
      case "list":
      case "set":
      case "tuple": {
        const count = this.count(0x90, 0xdc, `a ${layout.kind}`);
        const items: Value[] = [];
        while (items.length < count) items.push(this.value(layout.element(items.length), depth + 1));
        return layout.sequence(items);
      }
      case "dynamic":
        if (this.count(0x90, 0xdc, "a type with a value") !== 2)
          throw new ValueError("a type with a value is required");
        return this.value(layoutOf(typeFromJson(this.text())), depth + 1);
    }
  }
}

export function decodeMsgpack(bytes: Uint8Array, type: Type): Value {
  return new Reader(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)).value(layoutOf(type), 0);
}
