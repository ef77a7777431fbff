import { expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { textOf } from "../../src/base/source.js";
import { parseFile } from "../../src/hcl/parse.js";
import { decodeBody, rangeOfPath } from "../../src/lang/decode.js";
import { referencesInBody } from "../../src/lang/references.js";
import { identical } from "../../src/values/equality.js";
import { MAX_NESTING } from "../../src/values/error.js";
import { impliedValueFromJson, valueFromJson, valueToJson } from "../../src/values/json.js";
import { blockSchema } from "../../src/values/schema.js";
import { DYNAMIC, listType, NUMBER, objectType, STRING } from "../../src/values/types.js";
import { numberValue } from "../../src/values/value.js";
import { oneLine, scopeOf } from "./harness.js";

const bodyOf = (text: string) =>
  parseFile({ name: text.startsWith("{") ? "a.json" : "a.tf", text: text.replaceAll(";", "\n") }, new Diagnostics())
    .body;

const holding = (type) => blockSchema({ attributes: { a: { type, optional: true } } });
const blocks = (nesting, block = holding(STRING), minItems = 0, maxItems = 0) =>
  blockSchema({ blocks: { b: { nesting, block, minItems, maxItems } } });
const rules = { type: listType(objectType(Object.entries({ a: STRING, c: NUMBER }))), optional: true };
const parts = blockSchema({ attributes: { a: { type: STRING, required: true }, c: { type: NUMBER, optional: true } } });

const SCHEMAS = {
  single: blocks("single"),
  required: blocks("single", holding(STRING), 1, 1),
  group: blocks("group"),
  list: blocks("list"),
  bounded: blocks("list", holding(STRING), 1, 2),
  set: blocks("set"),
  map: blocks("map"),
  anyList: blocks("list", holding(DYNAMIC)),
  anyMap: blocks("map", holding(DYNAMIC)),
  twice: blocks("list", blocks("list")),
  legacy: blockSchema({ attributes: { b: rules } }),
  modern: blockSchema({ attributes: { b: rules, o: { type: parts.type, optional: true } } }),
  nested: blockSchema({ attributes: { b: { ...rules, nested: { nesting: "list", block: parts } } } }),
};

const dynamic = (forEach: string, content: string, more = "") =>
  `dynamic "b" {;for_each = ${forEach};${more};content {;${content};};};`;

test.each([
  ["single", "", "null /* object */"],
  ["single", "b { a = 1 }", '{ "a" = "1" }'],
  ["single", "b {};b {}", "Duplicate b block"],
  ["single", dynamic("local.d", "a = 1"), '{ "a" = (known after apply) }'],
  ["required", "", "Missing b block"],
  ["group", "", '{ "a" = tostring(null) }'],
  ["list", "", "tolist([])"],
  ["list", "b { a = [] }", "Incorrect attribute value type"],
  ["list", "b { z = 1 }", "Unsupported argument"],
  ["list", "b { a = nope }", "Invalid reference"],
  [
    "list",
    `b { a = 0 };${dynamic("{ k = 1 }", 'a = "${b.key}${b.value}"')}`,
    'tolist([ { "a" = "0" }, { "a" = "k1" }, ])',
  ],
  ["list", dynamic('toset(["x"])', "a = it.key", "iterator = it"), 'tolist([ { "a" = "x" }, ])'],
  ["list", `b {};${dynamic("local.d", "a = b.value.x")}`, "(known after apply)"],
  ["list", dynamic("local.d", "z = 1"), "Unsupported argument"],
  ["list", dynamic("sensitive([1])", "a = 1"), 'tolist([ { "a" = (sensitive value) }, ])'],
  [
    "twice",
    dynamic("sensitive([1])", "b { a = b.value }"),
    'tolist([ { "b" = tolist([ { "a" = (sensitive value) }, ]) }, ])',
  ],
  ["list", dynamic("null", ""), "Invalid dynamic for_each value"],
  ["list", dynamic('"a"', ""), "Invalid dynamic for_each value"],
  ["list", dynamic("[]", "", "iterator = a.b"), "Invalid dynamic iterator name"],
  ["list", dynamic("[]", "", 'labels = ["a"]'), "Unsupported argument"],
  ["list", 'dynamic "b" { for_each = [] }', "Missing dynamic content block"],
  ["list", 'dynamic "c" {}', "Unsupported block type"],
  [
    "list",
    '{"dynamic": {"b": {"for_each": [1], "iterator": "i", "content": {"a": "${i.value}"}}}}',
    'tolist([ { "a" = "1" }, ])',
  ],
  ["bounded", dynamic("[]", ""), "Insufficient b blocks"],
  ["bounded", dynamic("[1, 2, 3]", ""), "Too many b blocks"],
  ["bounded", `b {};b {};${dynamic("local.d", "")}`, "(known after apply)"],
  ["set", "b { a = 1 };b { a = 1 }", 'toset([ { "a" = "1" }, ])'],
  [
    "map",
    `b "x" { a = 1 };${dynamic('["y"]', "a = 2", "labels = [b.value]")}`,
    'tomap({ "x" = { "a" = "1" } "y" = { "a" = "2" } })',
  ],
  ["map", 'b "x" {};b "x" {}', "Duplicate b block"],
  ["map", dynamic("[1]", "", 'labels = [sensitive("a")]'), "Invalid dynamic block label"],
  ["anyList", "b { a = 1 };b { a = true }", '[ { "a" = 1 }, { "a" = true }, ]'],
  ["anyMap", 'b "x" { a = 1 }', '{ "x" = { "a" = 1 } }'],
  ["twice", dynamic("[[7]]", dynamic("b.value", "a = b.value")), 'tolist([ { "b" = tolist([ { "a" = "7" }, ]) }, ])'],
  ["legacy", "b { a = 1 }", 'tolist([ { "a" = "1" "c" = tonumber(null) }, ])'],
  ["legacy", dynamic("[2]", "c = b.value"), 'tolist([ { "a" = tostring(null) "c" = 2 }, ])'],
  ["legacy", dynamic("[]", ""), "tolist(null) /* of object */"],
  ["legacy", "b = []", "tolist([])"],
  ["legacy", "b = [{ a = 1 }]", "Incorrect attribute value type"],
  ["legacy", "b = [];b {}", "Unsupported block type"],
  ["modern", "b {}", "Unsupported block type"],
  ["nested", "b = [{ a = 1 }]", 'tolist([ { "a" = "1" "c" = tonumber(null) }, ])'],
  ["nested", "b = [{ c = 1 }]", "Incorrect attribute value type"],
])("%s: %s", (schema, text, expected) => {
  const diagnostics = new Diagnostics();
  const value = decodeBody(bodyOf(text), SCHEMAS[schema], scopeOf(), diagnostics);
  expect(diagnostics.all.map(({ summary }) => summary).join() || oneLine(value.entries.get("b"))).toBe(expected);
});

test.each([
  [MAX_NESTING - 1, []],
  [MAX_NESTING, ["Nesting is too deep"]],
])("an argument %i levels deep is accepted only if state can hold its object", (depth, errors) => {
  const deep = impliedValueFromJson("[".repeat(depth) + "]".repeat(depth));
  const diagnostics = new Diagnostics();
  const schema = holding(DYNAMIC);
  const value = decodeBody(bodyOf("a = local.deep"), schema, scopeOf({ deep }), diagnostics);
  expect(diagnostics.all.map(({ summary }) => summary)).toEqual(errors);
  if (errors.length === 0)
    expect(identical(valueFromJson(valueToJson(value, schema.type), schema.type), value)).toBe(true);
});

test("finds references with a schema and without, but not iterators or loop variables", () => {
  const content = "a = [for x in var.list : false ? data.t.n[0].id : x.y[b.key]][provider::p::f(module.m.out)]";
  const body = bodyOf(dynamic("b.outer", content));
  const expected = ["b.outer", "var.list", "data.t.n[0].id", "module.m.out"];
  for (const schema of [SCHEMAS.list, undefined]) {
    expect(referencesInBody(body, schema).map(({ range }) => textOf(range))).toEqual(expected);
  }
  expect(referencesInBody(body)[2]).toMatchObject({ resource: { mode: "data" }, rest: [{ key: { value: 0 } }, "id"] });
});

test.each([
  [["b", { key: numberValue(0) }, "a"], "1"],
  [["b", { key: numberValue(1) }, "a"], "2"],
  [["b", { key: numberValue(0) }, "unset"], "b"],
  [["other"], undefined],
])("finds where %j was written", (path, expected) => {
  const range = rangeOfPath(bodyOf(`b { a = 1 };${dynamic("[]", "a = 2")}`), path);
  expect(range && textOf(range)).toBe(expected);
});
