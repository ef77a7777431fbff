import fc from "fast-check";
import { expect, test } from "vitest";
import { identical } from "../../src/values/equality.js";
import { MAX_NESTING, ValueError } from "../../src/values/error.js";
import { unknownAsNull } from "../../src/values/inspect.js";
import { parseJson, writeJson } from "../../src/values/json-text.js";
import { impliedValueFromJson, typeFromJson, typeToJson, valueFromJson, valueToJson } from "../../src/values/json.js";
import { formatValue } from "../../src/values/literal.js";
import { decodeMsgpack } from "../../src/values/msgpack-decode.js";
import { encodeMsgpack } from "../../src/values/msgpack-encode.js";
import { formatNumber, numberToFloat, parseNumber } from "../../src/values/number.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { setValue } from "../../src/values/set.js";
import { typesEqual } from "../../src/values/type-operations.js";
import {
  BOOL,
  DYNAMIC,
  listType,
  mapType,
  NUMBER,
  objectType,
  setType,
  STRING,
  tupleType,
  type Type,
} from "../../src/values/types.js";
import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../src/values/value.js";

const SEEDED = { seed: 1, numRuns: 400 };
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const bytes = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const number = (text: string) => numberValue(parseNumber(text)!);
const key = fc.constantFrom("a", "b", "", "__proto__", "é", "😀", "\uff5e", "k".repeat(40), "k".repeat(300));

const { type: anyType } = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(STRING, NUMBER, BOOL),
    fc.tuple(fc.constantFrom(listType, setType, mapType), tie("type")).map(([of, element]) => of(element)),
    fc.array(tie("type"), { maxLength: 3 }).map(tupleType),
    fc.array(fc.tuple(key, tie("type")), { maxLength: 4 }).map((attributes) => objectType(attributes)),
  ),
}));

function knownOf(type: Type): fc.Arbitrary<Value> {
  if (type.kind === "string") return fc.string({ unit: "binary", maxLength: 40 }).map(stringValue);
  if (type.kind === "number")
    return fc.oneof(fc.integer(), fc.bigInt(), fc.double({ noNaN: true, min: -1e20, max: 1e20 })).map(fromPlain);
  if (type.kind === "tuple") return fc.tuple(...type.elements.map(valueOf)).map(tupleValue);
  if (type.kind === "object")
    return fc
      .tuple(...[...type.attributes].map(([name, part]) => fc.tuple(fc.constant(name), valueOf(part))))
      .map(objectValue);
  if (!("element" in type)) return fc.boolean().map(boolValue);
  const { element } = type;
  if (type.kind === "map")
    return fc.array(fc.tuple(key, valueOf(element)), { maxLength: 3 }).map((entries) => mapValue(element, entries));
  return fc
    .array(valueOf(element), { maxLength: 4 })
    .map((items) => (type.kind === "set" ? setValue : listValue)(element, items));
}
const valueOf = (type: Type): fc.Arbitrary<Value> =>
  fc.oneof({ weight: 5, arbitrary: knownOf(type) }, fc.constantFrom(nullValue(type), unknownValue(type)));
const anyValue = anyType.chain(valueOf);
const same = (a: Value, b: Value) => identical(a, b) && typesEqual(a.type, b.type);

test("values survive msgpack and JSON, typed or as any", () => {
  fc.assert(
    fc.property(anyValue, fc.boolean(), (value, asAny) => {
      const type = asAny ? DYNAMIC : typeFromJson(typeToJson(value.type));
      const known = unknownAsNull(value);
      return (
        same(decodeMsgpack(encodeMsgpack(value, type), type), value) &&
        same(valueFromJson(valueToJson(known, type), type), known)
      );
    }),
    SEEDED,
  );
});

test("damaged msgpack is a ValueError or another value, never a crash", () => {
  fc.assert(
    fc.property(anyValue, fc.nat(), fc.nat(255), (value, at, byte) => {
      const encoded = encodeMsgpack(value, DYNAMIC);
      expect(() => decodeMsgpack(encoded.subarray(0, at % encoded.length), DYNAMIC)).toThrow(ValueError);
      encoded[at % encoded.length] = byte;
      try {
        decodeMsgpack(encoded, DYNAMIC);
      } catch (error) {
        expect(error).toBeInstanceOf(ValueError);
      }
    }),
    SEEDED,
  );
});

test.each([
  [number("-33"), "d0 df"],
  [number("65536"), "ce 00010000"],
  [number("-9223372036854775808"), "d3 8000000000000000"],
  [number("9223372036854775808"), `b3 ${hex(Buffer.from("9223372036854775808"))}`],
  [number("0.5"), "cb 3fe0000000000000"],
  [number("0.1"), "a3 302e31"],
  [number("-Inf"), "cb fff0000000000000"],
  [unknownValue(STRING), "d4 00 00"],
  [unknownValue(STRING, { notNull: true, prefix: "a-" }), "c7 07 0c 82 01c2 02a2612d"],
  [
    unknownValue(NUMBER, { min: { value: 1, inclusive: true }, max: { value: 5, inclusive: false } }),
    "c7 09 0c 82 039201c3 049205c2",
  ],
  [unknownValue(listType(STRING), { minLength: 1, maxLength: 2 }), "c7 05 0c 82 0501 0602"],
])("wire form %#", (value, wire) => {
  expect(hex(encodeMsgpack(value, value.type))).toBe(hex(bytes(wire)));
  const decoded = decodeMsgpack(bytes(wire), value.type);
  expect(identical(decoded, value)).toBe(true);
  expect(decoded.refinements).toEqual(value.refinements);
});

test("a long prefix is cut on the wire, and a large value outgrows the buffer", () => {
  const { refinements } = decodeMsgpack(
    encodeMsgpack(unknownValue(STRING, { prefix: "é".repeat(500) }), STRING),
    STRING,
  );
  expect(refinements.prefix).toBe("é".repeat(127));
  const large = listValue(STRING, Array(70_000).fill(stringValue("item")));
  expect(same(decodeMsgpack(encodeMsgpack(large, large.type), large.type), large)).toBe(true);
});

test("decoded objects are in key order and share the schema's type", () => {
  const type = objectType([
    ["a", NUMBER],
    ["b", mapType(NUMBER)],
  ]);
  const decoded = [
    decodeMsgpack(bytes("82 a162 82 a17a01 a17902 a16103"), type),
    valueFromJson('{"b":{"z":1,"y":2},"a":"3"}', type),
  ];
  for (const value of decoded) {
    expect(valueToJson(value)).toBe('{"a":3,"b":{"y":2,"z":1}}');
    expect(value.type).toBe(type);
  }
});

test("JSON text keeps digits and order", () => {
  const text = '{"2":1.50,"1":[123456789012345678901234567890,{}],"__proto__":"\\u003c\\n"}';
  expect(writeJson(parseJson(text))).toBe(text);
  const data = { a: [1, { b: null }, []], c: undefined };
  expect(writeJson(data, "  ")).toBe(JSON.stringify(data, null, 2));
});

test.each([
  ['{\n "a": hush}', "line 2, column 7"],
  ['{"a": "hush', "ends too early"],
  ['{"a": ["hush"]}', "string required"],
  ['{"b": 1}', 'unsupported attribute "b"'],
])("bad JSON %j is explained without its data", (text, reason) => {
  const read = () => valueFromJson(text, objectType([["a", STRING]]));
  expect(read).toThrow(reason);
  expect(read).not.toThrow("hush");
});

test("nesting works up to the limit and is refused past it", () => {
  const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;
  const value = impliedValueFromJson(nested(MAX_NESTING));
  expect(same(decodeMsgpack(encodeMsgpack(value, DYNAMIC), DYNAMIC), value)).toBe(true);
  expect(same(valueFromJson(valueToJson(value, DYNAMIC), DYNAMIC), value)).toBe(true);
  expect(formatValue(fromPlain(toPlain(value)))).toContain('"a" = 1');
  expect(() => impliedValueFromJson(nested(MAX_NESTING + 1))).toThrow("nested");
  expect(() => decodeMsgpack(bytes(`92a9${hex(Buffer.from('"dynamic"'))}`.repeat(50_000)), DYNAMIC)).toThrow("nested");
  const loop = [];
  loop.push(loop);
  expect(() => fromPlain(loop)).toThrow("nested");
});

test.each([
  [Promise.resolve(1), "class Promise"],
  [Buffer.from("a"), "class Uint8Array"],
  [() => 1, "a function"],
  [NaN, "NaN"],
])("%s is not data", (data, reason) => {
  expect(() => fromPlain({ a: data })).toThrow(reason);
});

test("half a surrogate pair is replaced on the way in, as it would be on the way to state", () => {
  expect(toPlain(fromPlain({ "\ud800": "a\udc00" }))).toEqual({ "\ufffd": "a\ufffd" });
});

test("floats convert both ways exactly", () => {
  const float = fc.double({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(float, (x) => numberToFloat(parseNumber(String(x))!) === x),
    SEEDED,
  );
});

test.each(["1.5e+100000000", "-2e-100000000"])("%s is too long to spell out, and keeps its exponent", (text) => {
  expect(formatNumber(parseNumber(text)!)).toBe(text);
});
