// The byte codes are those of the MessagePack specification.
import { ValueError } from "./error.js";
import { typeToJson } from "./json.js";
import { layoutOf, type Layout } from "./layout.js";
import { REFINED_UNKNOWN, REFINEMENT } from "./msgpack-codes.js";
import { formatNumber, toBigInt, widen, type Num } from "./number.js";
import { safePrefix } from "./refinements.js";
import type { Type } from "./types.js";
import type { Refinements, Value } from "./value.js";

/** Providers refuse long refinements. */
const MAX_PREFIX_BYTES = 256;

class Writer {
  private buffer: Buffer;
  private at = 0;

  constructor(size: number) {
    this.buffer = Buffer.allocUnsafeSlow(size);
  }

  /** A copy of what `write` produces. */
  capture(write: () => void): Uint8Array {
    this.at = 0;
    write();
    return Buffer.from(this.buffer.subarray(0, this.at));
  }

  private reserve(size: number): void {
    if (this.at + size <= this.buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.at + size));
    this.buffer.copy(larger, 0, 0, this.at);
    this.buffer = larger;
  }

  private byte(code: number): void {
    // With room for the widest number, which may follow.
    this.reserve(9);
    this.buffer[this.at++] = code;
  }

  private sized(code: number, size: 1 | 2 | 4, number: number): void {
    this.byte(code);
    this.at =
      number < 0 ? this.buffer.writeIntBE(number, this.at, size) : this.buffer.writeUIntBE(number, this.at, size);
  }

  /** For the families whose 8, 16 and 32-bit forms have consecutive codes. */
  private counted(code8: number, count: number): void {
    if (count < 0x100) this.sized(code8, 1, count);
    else if (count < 0x10000) this.sized(code8 + 1, 2, count);
    else this.sized(code8 + 2, 4, count);
  }

  private container(short: number, code16: number, count: number): void {
    if (count < 16) this.byte(short | count);
    else if (count < 0x10000) this.sized(code16, 2, count);
    else this.sized(code16 + 1, 4, count);
  }

  private raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    const { buffer, at } = this;
    // Copying by hand beats a native call for short keys.
    for (let index = 0; index < bytes.length; index++) buffer[at + index] = bytes[index] ?? 0;
    this.at += bytes.length;
  }

  private textHeader(size: number): void {
    if (size < 32) this.byte(0xa0 | size);
    else this.counted(0xd9, size);
  }

  private text(text: string): void {
    // A short text is copied as if it were ASCII, and written again below if it was not.
    if (text.length < 32) {
      this.reserve(32);
      const { buffer, at } = this;
      let all = 0;
      for (let index = 0; index < text.length; index++) all |= buffer[at + 1 + index] = text.charCodeAt(index);
      if (all < 0x80) {
        buffer[at] = 0xa0 | text.length;
        this.at += 1 + text.length;
        return;
      }
    }
    const size = Buffer.byteLength(text);
    this.textHeader(size);
    this.reserve(size);
    this.at += this.buffer.write(text, this.at);
  }

  private number(number: Num): void {
    if (typeof number === "number" && number >= -0x80000000 && number <= 0xffffffff) {
      if (number >= -32 && number < 0x80) this.byte(number & 0xff);
      else if (number > 0) this.counted(0xcc, number);
      else if (number >= -0x80) this.sized(0xd0, 1, number);
      else if (number >= -0x8000) this.sized(0xd1, 2, number);
      else this.sized(0xd2, 4, number);
      return;
    }
    const integer = toBigInt(number);
    const exact = widen(number);
    const float = exact.toFloat();
    if (integer !== undefined && BigInt.asIntN(64, integer) === integer) {
      this.byte(integer < 0n ? 0xd3 : 0xcf);
      this.at = this.buffer.writeBigInt64BE(integer, this.at);
    } else if (integer === undefined && widen(float).compare(exact) === 0) {
      this.byte(0xcb);
      this.at = this.buffer.writeDoubleBE(float, this.at);
    } else this.text(formatNumber(number));
  }

  private bool(value: boolean): void {
    this.byte(value ? 0xc3 : 0xc2);
  }

  private refinements({ notNull, prefix, min, max, minLength, maxLength }: Refinements): void {
    let count = 0;
    // The map's header is the buffer's first byte, and grows with each key.
    const key = (code: number): void => {
      this.byte(code);
      this.buffer[0] = 0x80 | ++count;
    };
    this.byte(0x80);
    if (notNull) {
      key(REFINEMENT.isNull);
      this.bool(false);
    }
    if (prefix) {
      key(REFINEMENT.prefix);
      const bytes = Buffer.from(prefix);
      this.text(bytes.length > MAX_PREFIX_BYTES ? safePrefix(bytes.toString("utf8", 0, MAX_PREFIX_BYTES - 1)) : prefix);
    }
    for (const [code, bound] of [
      [REFINEMENT.min, min],
      [REFINEMENT.max, max],
    ] as const) {
      if (!bound) continue;
      key(code);
      this.byte(0x92);
      this.number(bound.value);
      this.bool(bound.inclusive);
    }
    for (const [code, length] of [
      [REFINEMENT.minLength, minLength || undefined],
      [REFINEMENT.maxLength, maxLength],
    ] as const) {
      if (length === undefined || length === Infinity) continue;
      key(code);
      this.number(length);
    }
  }

  private unknown(refinements: Refinements | undefined): void {
    const body = refinements && scratch.capture(() => scratch.refinements(refinements));
    if (!body || body.length === 1) return this.sized(0xd4, 2, 0);
    this.counted(0xc7, body.length);
    this.byte(REFINED_UNKNOWN);
    this.raw(body);
  }

  /** Without a layout, the value is written by its own type. */
  value(given: Value, layout: Layout | undefined): void {
    if (layout?.kind === "dynamic" && given.type.kind !== "dynamic") {
      const type = Buffer.from(typeToJson(given.type));
      this.byte(0x92);
      this.counted(0xc4, type.length);
      this.raw(type);
      return this.value(given, undefined);
    }
    const value = layout && given.kind !== "null" ? layout.fit(given) : given;
    switch (value.kind) {
      case "null":
        return this.byte(0xc0);
      case "unknown":
        return this.unknown(value.type.kind === (layout ?? value.type).kind ? value.refinements : undefined);
      case "string":
        return this.text(value.value);
      case "number":
        return this.number(value.value);
      case "bool":
        return this.bool(value.value);
      case "list":
      case "set":
      case "tuple":
        this.container(0x90, 0xdc, value.items.length);
        return value.items.forEach((item, at) => this.value(item, layout?.element(at)));
      case "map":
      case "object":
        this.container(0x80, 0xde, value.entries.size);
        if (layout?.kind === "object") return this.fields(value.entries, layout);
        for (const [name, entry] of value.entries) {
          this.text(name);
          this.value(entry, layout?.element(0));
        }
    }
  }

  private fields(entries: ReadonlyMap<string, Value>, layout: Layout): void {
    for (const field of layout.fields) {
      const entry = entries.get(field.name);
      if (!entry) throw new ValueError(`attribute "${field.name}" is required`);
      this.textHeader(field.utf8.length);
      this.raw(field.utf8);
      this.value(entry, field.layout);
    }
  }
}

const writer = new Writer(16 * 1024);
const scratch = new Writer(512);

export function encodeMsgpack(value: Value, type: Type): Uint8Array {
  return writer.capture(() => writer.value(value, layoutOf(type)));
}
