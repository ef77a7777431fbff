import { expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { textOf } from "../../src/base/source.js";
import type { Body } from "../../src/hcl/body.js";
import { mergeBodies } from "../../src/hcl/merge.js";
import { parseFile } from "../../src/hcl/parse.js";

const SCHEMA = { attributes: ["size"], required: ["name"], blocks: { disk: ["label"], dynamic: ["type"], tag: [] } };

const bodyOf = (text: string) =>
  parseFile({ name: /^[{[]/.test(text) ? "a.tf.json" : "a.tf", text }, new Diagnostics()).body;

function read(body: Body) {
  const diagnostics = new Diagnostics();
  const { attributes, blocks } = body.content(SCHEMA, diagnostics);
  if (diagnostics.hasErrors) return diagnostics.all.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n");
  return [
    ...[...attributes.values()].map(({ name, expression }) => `${name}=${textOf(expression.range)}`),
    ...blocks.map(({ type, labels }) => [type, ...labels].join(".")),
  ].join(" ");
}

test.each([
  ['name = 1\ndisk "a" {}\ntag {}', /^name=1 disk.a tag$/],
  ['{"//": "note", "name": 1, "disk": {"a": {}}, "tag": {}}', /^name=1 disk.a tag$/],
  ['[{"name": 1}, {"disk": [{"a": [{}, {}]}, {"b": null}], "tag": {}, "tag": [{}]}]', /^name=1 disk.a disk.a tag tag$/],
  ["", /^Missing required argument/],
  ["name = 1\nsise = 1", /^Unsupported argument.*Did you mean "size"/],
  ["name = 1\ntag = {}", /^Unsupported argument.*It is a block/],
  ["name = 1\nsize {}", /^Unsupported block type.*It is an argument/],
  ["name = 1\nconstructor {}", /^Unsupported block type/],
  ["name = 1\ndisk {}", /^Missing label for disk/],
  ['name = 1\ntag "a" {}', /^Extraneous label for tag/],
  ['{"name": 1, "name": 2}', /^Duplicate argument/],
  ['{"name": 1, "tags": {}}', /^Extraneous JSON object property.*Did you mean "tag"/],
  ['{"name": 1, "tag": 1}', /^Incorrect JSON value type/],
  ['{"name": 1, "disk": {}}', /^Missing block label/],
])("content of %j", (text, expected) => {
  expect(read(bodyOf(text))).toMatch(expected);
});

test.each(["count = 2\nname = 1\nlifecycle {}", '{"count": 2, "name": 1, "lifecycle": {}}'])(
  "a partial read leaves the rest: %j",
  (text) => {
    const meta = { attributes: ["count"], blocks: { lifecycle: [] } };
    expect(read(bodyOf(text).partialContent(meta, new Diagnostics()).remainder)).toBe("name=1");
  },
);

test("an override replaces attributes, and all blocks of a type, dynamic ones included", () => {
  const base = bodyOf('name = 1\nsize = 1\ndisk "a" {}\ndynamic "disk" {}\ntag {}');
  expect(read(mergeBodies(base, bodyOf('{"size": 2, "disk": {"b": {}}}')))).toBe("name=1 size=2 tag disk.b");
});
