import fc from "fast-check";
import { expect, test } from "vitest";
import { alignInOrder } from "../../src/render/diff/align.js";
import { compareBlock } from "../../src/render/diff/compare.js";
import { printBlock } from "../../src/render/diff/print.js";
import { valueFromJson } from "../../src/values/json.js";
import { markPaths } from "../../src/values/marks.js";
import { blockSchema } from "../../src/values/schema.js";
import { DYNAMIC, listType, NUMBER, setType, STRING } from "../../src/values/types.js";
import { numberValue, SENSITIVE, type Path } from "../../src/values/value.js";

const rule = blockSchema({ attributes: { port: { type: NUMBER }, note: { type: STRING } } });
const schema = blockSchema({
  attributes: {
    text: { type: STRING },
    any: { type: DYNAMIC },
    list: { type: listType(STRING) },
    set: { type: setType(STRING) },
    password: { type: STRING, writeOnly: true },
    routes: { type: listType(rule.type), nested: { nesting: "list", block: rule } },
  },
  blocks: {
    rule: { nesting: "set", block: rule, minItems: 0, maxItems: 0 },
    named: { nesting: "map", block: rule, minItems: 0, maxItems: 0 },
  },
});

function diff(
  before: object,
  after: object,
  { secret = [], forcing = [] }: { secret?: Path[]; forcing?: Path[] } = {},
) {
  const [old, next] = [before, after].map((side) => valueFromJson(JSON.stringify(side), schema.type));
  const sides = { before: old, after: markPaths(next!, secret, SENSITIVE), forcing, showSensitive: false };
  const text = printBlock(compareBlock(sides, schema), {
    style: { color: false },
    indent: "",
    symbols: true,
    whole: false,
  });
  return text.replace(/\s+/g, " ");
}

test.each([
  ["an empty string is unset", { text: "" }, { list: [] }, "{ + list = [] ~ password = (write-only attribute) }"],
  ["a write-only attribute goes with any change", { text: "a" }, { text: "b" }, "~ password = (write-only attribute)"],
  ["a set", { set: ["a", "b"] }, { set: ["b", "c"] }, '~ set = [ - "a", + "c", # (1 unchanged element hidden) ]'],
  [
    "a set of blocks",
    { rule: [{ port: 1 }, { port: 2 }] },
    { rule: [{ port: 2 }, { port: 3 }] },
    "- rule { - port = 1 -> null } + rule { + port = 3 } # (1 unchanged block hidden)",
  ],
  ["a map of blocks", { named: { a: { port: 1 } } }, { named: { a: { port: 2 } } }, '~ named "a" { ~ port = 1 -> 2 }'],
  [
    "nested attributes",
    { routes: [{ port: 1, note: "x" }] },
    { routes: [{ port: 1 }] },
    '~ { - note = "x" -> null # (1 unchanged',
  ],
  ["control characters", {}, { text: "\x1b[2J\u009b" }, '"\\u001b[2J\\u009b"'],
  ["control characters in a heredoc", {}, { text: "a\r\n\x1b[2J\rb" }, "<<-EOT a \\u001b[2J\\u000db EOT"],
])("%s", (_name, before, after, expected) => expect(diff(before, after)).toContain(expected));

test.each<[string, object, object, Path]>([
  ["an attribute", { text: "hush1" }, { text: "hush2" }, ["text"]],
  ["an item of a list", { list: ["a", "hush1"] }, { list: ["a", "hush2"] }, ["list", { key: numberValue(1) }]],
  ["blocks", { rule: [{ note: "hush1" }] }, { rule: [{ note: "hush2" }] }, ["rule"]],
  ["a write-only attribute", {}, { password: "hush" }, ["text"]],
])("neither side of %s shows once it is secret", (_name, before, after, path) => {
  expect(diff(before, after, { secret: [path] })).not.toContain("hush");
});

test("a hidden value still says that it forces replacement", () => {
  const forcing = [["list", { key: numberValue(0) }]];
  expect(diff({ list: ["a"] }, { list: ["b"] }, { secret: [["list"]], forcing })).toContain(
    "(sensitive value) # forces replacement",
  );
});

test("an alignment holds both sides in order, and pairs only what is equal", () => {
  const side = fc.array(fc.constantFrom("a", "b", "c"));
  const holds = (before: string[], after: string[]) => {
    const pairs = alignInOrder(before, after);
    expect(pairs.flatMap((pair) => pair.before ?? [])).toEqual([...before.keys()]);
    expect(pairs.flatMap((pair) => pair.after ?? [])).toEqual([...after.keys()]);
    for (const pair of pairs)
      if (pair.before !== undefined && pair.after !== undefined) expect(before[pair.before]).toBe(after[pair.after]);
  };
  fc.assert(fc.property(side, side, holds), { seed: 1 });
  const long = Array.from({ length: 20_000 }, (_, index) => String(index));
  holds(long, long.toReversed());
});
