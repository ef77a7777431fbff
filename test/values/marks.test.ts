import { expect, test } from "vitest";
import { ConversionError, convert } from "../../src/values/convert.js";
import { transform } from "../../src/values/inspect.js";
import { valueToJson } from "../../src/values/json.js";
import { markedPaths, markPaths, unmarkDeep, withMarks } from "../../src/values/marks.js";
import { formatPath, pathsEqual, valueAt } from "../../src/values/path.js";
import { fromPlain } from "../../src/values/plain.js";
import { blockSchema, coerceToSchema, emptyValue, markBySchema, withoutWriteOnly } from "../../src/values/schema.js";
import { typesEqual } from "../../src/values/type-operations.js";
import { mapType, NUMBER, STRING } from "../../src/values/types.js";
import { EPHEMERAL, numberValue, SENSITIVE, stringValue, type Value } from "../../src/values/value.js";

const index = (at: number) => ({ key: numberValue(at) });
const sensitivePaths = (value: Value) => markedPaths(value, SENSITIVE).map(formatPath);

const rule = blockSchema({
  attributes: {
    port: { type: NUMBER, required: true },
    token: { type: STRING, optional: true, sensitive: true },
    once: { type: STRING, optional: true, writeOnly: true },
  },
});
const nested = (nesting) => ({ nesting, block: rule, minItems: 0, maxItems: 0 });
const schema = blockSchema({
  attributes: { inline: { type: mapType(rule.type), nested: { nesting: "map", block: rule }, optional: true } },
  blocks: { group: nested("group"), list: nested("list"), set: nested("set"), single: nested("single") },
});
const object = coerceToSchema(
  fromPlain({ inline: { k: { port: "1" } }, list: [{ port: 2, once: "x" }], set: [{ port: 3 }] }),
  schema,
) as Value;

test("marks go to paths and come back, and paths to nowhere are ignored", () => {
  const value = fromPlain({ a: [1, { b: 2 }], c: 3 });
  const marked = markPaths(
    value,
    [["a", index(1), "b"], [{ key: stringValue("c") }], ["a", index(9)], ["z"]],
    SENSITIVE,
  );
  expect(sensitivePaths(marked)).toEqual(["a[1].b", "c"]);
  expect(marked.type).toBe(value.type);
  expect(unmarkDeep(marked)).toEqual(value);
  expect(valueAt(withMarks(marked, EPHEMERAL), ["c"])?.marks).toBe(SENSITIVE | EPHEMERAL);
  expect(pathsEqual(["c"], [{ key: stringValue("c") }])).toBe(true);
});

test("any path into a set marks the set", () => {
  expect(sensitivePaths(markPaths(object, [["set", index(0), "port"]], SENSITIVE))).toEqual(["set"]);
});

test("what changes nothing returns the same object", () => {
  const unchanged = [
    unmarkDeep(object),
    markPaths(object, [["z"]], SENSITIVE),
    transform(object, (part) => part),
    convert(object, schema.type),
  ];
  for (const result of unchanged) expect(result).toBe(object);
});

test("a schema fills in, marks and clears its attributes at any depth", () => {
  expect(typesEqual(object.type, schema.type)).toBe(true);
  expect(valueToJson(emptyValue(schema))).toBe(
    '{"group":{"once":null,"port":null,"token":null},"inline":null,"list":[],"set":[],"single":null}',
  );
  expect(sensitivePaths(markBySchema(object, schema))).toEqual([
    "group.token",
    'inline["k"].token',
    "list[0].token",
    "set",
  ]);
  expect(valueAt(withoutWriteOnly(object, schema), ["list", index(0), "once"])?.kind).toBe("null");
});

test.each([
  [{ nope: 1 }, 'unexpected attribute "nope"'],
  [{ list: [{}] }, 'at list[0]: attribute "port" is required'],
  [{ inline: { k: { port: "x" } } }, "at inline.k.port: a number is required"],
  [{ set: {} }, "at set: a set is required"],
])("%j does not fit the schema", (data, message) => {
  expect(String(coerceToSchema(fromPlain(data), schema))).toBe(message);
});

test.each([[{ hush: "x" }], [{ hush: [] }]])("a conversion error does not name the keys of sensitive %j", (data) => {
  const error = convert(markPaths(fromPlain({ outer: data }), [["outer"]], SENSITIVE), mapType(mapType(NUMBER)));
  expect(error).toBeInstanceOf(ConversionError);
  expect(String(error)).toMatch(/^at outer: /);
});
