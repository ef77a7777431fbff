import { expect, test } from "vitest";
import { assertObjectCompatible } from "../../src/providers/contract/compatible.js";
import { applyIgnoreChanges } from "../../src/providers/contract/ignore-changes.js";
import { normalizeLegacyObject } from "../../src/providers/contract/legacy.js";
import { assertPlanValid } from "../../src/providers/contract/plan-valid.js";
import { plannedDataValue, proposedNew } from "../../src/providers/contract/proposed.js";
import { transform } from "../../src/values/inspect.js";
import { formatValue } from "../../src/values/literal.js";
import { blockSchema } from "../../src/values/schema.js";
import { listType, mapType, setType, STRING } from "../../src/values/types.js";
import {
  entryOf,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  unknownValue,
  type Value,
} from "../../src/values/value.js";
import { object } from "./support.js";

const item = blockSchema({
  attributes: { name: { type: STRING, optional: true }, id: { type: STRING, computed: true } },
});
const blocks = (nesting) => ({ nesting, block: item, minItems: 0, maxItems: 0 });
const block = blockSchema({
  attributes: {
    id: { type: STRING, computed: true },
    name: { type: STRING, optional: true },
    zone: { type: STRING, optional: true, computed: true },
    tags: { type: mapType(STRING), optional: true },
    ips: { type: listType(STRING), optional: true },
    groups: { type: setType(STRING), optional: true },
    token: { type: STRING, optional: true, writeOnly: true },
    keys: { type: mapType(STRING), optional: true, sensitive: true },
    nested: { type: item.type, nested: { nesting: "single", block: item }, optional: true, computed: true },
    rows: { type: listType(item.type), nested: { nesting: "list", block: item }, optional: true },
  },
  blocks: { one: blocks("single"), list: blocks("list"), set: blocks("set"), map: blocks("map") },
});

/** "?" stands for unknown. */
const value = (plain: object | null): Value =>
  plain === null
    ? nullValue(block.type)
    : transform(object(block, plain), (part) =>
        part.kind === "string" && part.value === "?" ? unknownValue(STRING) : part,
      );
const withPart = (base: Value, name: string, part: Value) => objectValue([...base.entries, [name, part]]);
const same = (actual: Value, expected: object | null) => expect(formatValue(actual)).toBe(formatValue(value(expected)));
const places = (messages: string[]) => messages.map((message) => message.slice(0, message.indexOf(":")));

test.each([
  ["a create", null, { name: "a" }, { name: "a" }],
  ["computed values stay", { id: "1", zone: "z", name: "a" }, {}, { id: "1", zone: "z" }],
  ["the configuration wins", { zone: "z" }, { zone: "?" }, { zone: "?" }],
  ["a removed block goes", { one: { id: "1" } }, {}, {}],
  [
    "lists match by index",
    { list: [{ name: "a", id: "1" }] },
    { list: [{ name: "b" }, {}] },
    { list: [{ name: "b", id: "1" }, {}] },
  ],
  ["maps match by key", { map: { a: { id: "1" } } }, { map: { a: {}, b: {} } }, { map: { a: { id: "1" }, b: {} } }],
  [
    "sets match by what is configured",
    {
      set: [
        { name: "a", id: "1" },
        { name: "b", id: "2" },
      ],
    },
    { set: [{ name: "b" }, { name: "c" }] },
    { set: [{ name: "b", id: "2" }, { name: "c" }] },
  ],
  ["a computed nested attribute stays", { nested: { id: "1" } }, {}, { nested: { id: "1" } }],
  ["a once configured nested attribute goes", { nested: { name: "a", id: "1" } }, {}, {}],
  ["nested attributes merge", { rows: [{ id: "1" }] }, { rows: [{ name: "a" }] }, { rows: [{ name: "a", id: "1" }] }],
])("proposed: %s", (_name, prior, config, expected) => {
  same(proposedNew(block, value(prior), value(config)), expected);
});

test("a data source's computed attributes are unknown until it is read", () => {
  const planned = plannedDataValue(block, value({ zone: "z", list: [{}] }));
  same(withPart(planned, "nested", nullValue(item.type)), { id: "?", zone: "z", list: [{ id: "?" }] });
  expect(entryOf(planned, "nested")?.kind).toBe("unknown");
});

test.each([
  ["computed values", null, {}, { id: "?", zone: "z" }, []],
  ["the prior spelling", { name: "A" }, { name: "a" }, { name: "A" }, []],
  ["a write-only value left out", null, { token: "hunter2" }, {}, []],
  ["a changed value", null, { zone: "hunter2" }, { zone: "b" }, ["zone"]],
  ["an invented value", { name: "a" }, {}, { name: "a" }, ["name"]],
  ["a value for an unknown", null, { name: "?" }, { name: "a" }, ["name"]],
  ["no object", null, {}, null, ["the object"]],
  ["an extra block", null, {}, { list: [{}], one: {} }, ["list", "one"]],
  ["inside a block", null, { list: [{ name: "a" }] }, { list: [{ name: "b", id: "?" }] }, ["list[0].name"]],
  ["another key", null, { map: { a: {} } }, { map: { b: {} } }, ['map["b"]']],
  ["inside a nested attribute", null, { rows: [{ name: "a" }] }, { rows: [{ id: "?" }] }, ["rows[0].name"]],
  ["a set of blocks", null, { set: [{ name: "a" }] }, { set: [{ name: "a", id: "?" }] }, []],
])("a plan with %s", (_name, prior, config, planned, expected) => {
  const messages = assertPlanValid(block, value(prior), value(config), value(planned));
  expect(places(messages)).toEqual(expected);
  expect(messages.join()).not.toContain("hunter2");
});

test.each([
  ["unknowns filled in", { id: "?", zone: "?", ips: ["?"] }, { id: "1", ips: ["a"] }, []],
  ["a changed value", { tags: { a: "1" } }, { tags: { a: "2" } }, ['tags["a"]']],
  ["a secret key", { keys: { hunter2: "1" } }, { keys: { hunter2: "2" } }, ["keys"]],
  ["null for a value, and the reverse", { name: "a" }, { zone: "a" }, ["name", "zone"]],
  ["unknown for a value", { name: "a" }, { name: "?" }, ["name"]],
  ["a set that merged", { groups: ["a", "?"] }, { groups: ["a"] }, []],
  ["a set that grew", { groups: ["?"] }, { groups: ["a", "b"] }, ["groups"]],
  ["another block in a set", { set: [{ name: "a", id: "?" }] }, { set: [{ name: "b", id: "1" }] }, ["set"]],
  ["a block gone", { list: [{}] }, {}, ["list"]],
  ["no object", {}, null, ["the object"]],
])("a result with %s", (_name, planned, actual, expected) => {
  expect(places(assertObjectCompatible(block, value(planned), value(actual)))).toEqual(expected);
});

test("a result must keep to what was known of an unknown", () => {
  const planned = withPart(value({}), "id", unknownValue(STRING, { notNull: true, prefix: "i-" }));
  const outcomes = [{ id: "i-1" }, { id: "x" }, {}].map((actual) =>
    assertObjectCompatible(block, planned, value(actual)),
  );
  expect(outcomes.map(places)).toEqual([[], ["id"], ["id"]]);
});

const at = (key: string | number) => ({ key: typeof key === "string" ? stringValue(key) : numberValue(key) });

test.each([
  ["nothing on a create", null, { name: "b" }, [["name"]], { name: "b" }],
  ["an attribute", { name: "a", zone: "a" }, { name: "?", zone: "b" }, [["name"]], { name: "a", zone: "b" }],
  ["a key that was there", { tags: { a: "1", b: "1" } }, {}, [["tags", at("a")]], { tags: { a: "1" } }],
  ["a key that was not", {}, { tags: { a: "1", b: "2" } }, [["tags", at("a")]], { tags: { b: "2" } }],
  ["a key on neither side", { tags: { b: "1" } }, {}, [["tags", at("a")]], {}],
  ["a key written as an attribute", { tags: { a: "1" } }, { tags: { a: "2" } }, [["tags", "a"]], { tags: { a: "2" } }],
  ["an index", { ips: ["a", "b"] }, { ips: ["c", "d"] }, [["ips", at(1)]], { ips: ["c", "b"] }],
  ["an index past the end", { ips: ["a"] }, { ips: ["c", "d"] }, [["ips", at(1)]], { ips: ["c", "d"] }],
  ["inside a block", { list: [{ name: "a" }] }, { list: [{}] }, [["list", at(0), "name"]], { list: [{ name: "a" }] }],
  ["all", { id: "1", zone: "z", list: [{ id: "2" }] }, { name: "b" }, "all", { zone: "z", list: [{}] }],
])("ignore_changes: %s", (_name, prior, config, ignore, expected) => {
  same(applyIgnoreChanges(block, value(prior), value(config), ignore), expected);
});

test("the old SDK's null and unknown blocks are put right", () => {
  const sound = value({ name: "a", list: [{}] });
  expect(normalizeLegacyObject(block, sound)).toBe(sound);
  const odd = withPart(
    withPart(value({}), "set", nullValue(setType(item.type))),
    "list",
    unknownValue(listType(item.type)),
  );
  same(normalizeLegacyObject(block, odd), { list: [{ id: "?", name: "?" }] });
});
