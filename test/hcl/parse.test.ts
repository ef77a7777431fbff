import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { describePlace, textOf } from "../../src/base/source.js";
import type { Block } from "../../src/hcl/body.js";
import { parseFile } from "../../src/hcl/parse.js";

function outline({ type, labels, body, damaged }: Block): string {
  const { attributes, blocks } = body.survey();
  return `${damaged ? "!" : ""}${[type, ...labels].join(".")}(${[...attributes.keys(), ...blocks.map(outline)]})`;
}

function parse(text: string, name = "main.tf") {
  const diagnostics = new Diagnostics();
  const { body, unreadable } = parseFile({ name, text }, diagnostics);
  return {
    blocks: body.survey().blocks.map(outline),
    unreadable: unreadable.map(textOf),
    errors: diagnostics.all.map(({ summary, range }) => `${describePlace(range)} ${summary}`),
  };
}

const BEFORE = 'provider "aws" {\n  region = "x"\n}\n';
const AFTER = '# about the next block\nresource "c" "d" {\n  z = 1\n}\n';

test.each([
  ["plain", 'a "b" c {\n  x = 1\n  d { y = 2 }\n  e {}\n}\n'],
  ["a byte order mark and CRLF", '\uFEFFa "b" c {\r\n  x = 1 # one\r\n  d { y = 2 }\r\n  e {}\r\n}\r\n'],
  ["odd spacing and no last line break", '\n\t a"b"c{// one\nx=1\nd{y=2}/* two */\ne{ }\n}'],
])("reads a file: %s", (_name, text) => {
  expect(parse(text)).toEqual({ blocks: ["a.b.c(x,d(y),e())"], unreadable: [], errors: [] });
});

test.each([
  ["a = 1 b = 2", "1 Missing newline after argument"],
  ["a = 1\na = 2", "2 Attribute redefined"],
  ["a { b = 1, c = 2 }", "1 Invalid single-argument block definition"],
  ["a { b {} }", "1 Invalid single-argument block definition"],
  ["a {\n b = 1 }", "2 Missing newline after argument"],
  ["a {} b {}", "1 Missing newline after block definition"],
  ["a\n{\n}", "1 Invalid block definition"],
  ['a "${b}" {}', "1 Invalid string literal"],
  ['"a" = 1', "1 Argument or block definition required"],
  ["\na {\n b = 1\n", "2 Unclosed configuration block"],
  ["a = 'b'", "1 Invalid character"],
  ["a = <<EOT\nb\nEOT", "1 Unterminated template string"],
  ["a = 1\n/* b", "2 Unterminated comment"],
])("refuses %j", (text, error) => {
  expect(parse(text).errors).toEqual([`main.tf:${error}`]);
});

describe("an error stays within its top-level block", () => {
  test.each([
    ["an open bracket", "  x = [1,\n  y = 2\n}", "y"],
    ["an open string", '  x = "a\n  y = 2\n}', "y"],
    ["an open interpolation", '  x = "${a\n  y = 2\n}', "y"],
    ["an open heredoc", "  w = 1\n  x = <<EOT\n  text\n}", "w"],
    ["a missing brace", "  x = 1\n  n {\n    y = 2\n}", "x,n(y)"],
    ["a surplus brace", "  x = 1\n  }\n  lifecycle {\n    prevent_destroy = true\n  }\n}", "x"],
    ["a stray character", "  @\n  y = 2\n}", "y"],
    ["a nested error", "  n {\n    x = = 1\n    y = 2\n  }\n  z = 3\n}", "z,!n(y)"],
    ["a repeated argument", "  x = 1\n  x = 2\n}", "x"],
    ["no indentation", "x = (\nlifecycle {\nprevent_destroy = true\n}\n}", "lifecycle(prevent_destroy)"],
    ["a block in a heredoc", '  x = ?\n  y = <<EOT\nprovider "fake" {}\nEOT\n}', "y"],
    ["a block in a comment", '  x = ?\n/*\nprovider "fake" {}\n*/\n}', ""],
  ])("%s", (_name, inside, kept) => {
    const damaged = `resource "a" "b" {\n${inside}`;
    const { blocks, unreadable, errors } = parse(`${BEFORE}${damaged}\n${AFTER}`);
    expect(blocks).toEqual(["provider.aws(region)", `!resource.a.b(${kept})`, "resource.c.d(z)"]);
    expect(unreadable).toEqual([damaged]);
    expect(errors).toHaveLength(1);
  });

  test("text that is no block damages none", () => {
    const { blocks, unreadable } = parse(`${BEFORE}%% not a block {{\n${AFTER}`);
    expect(blocks).toEqual(["provider.aws(region)", "resource.c.d(z)"]);
    expect(unreadable).toEqual(["%% not a block {{"]);
  });

  test("what follows an open comment is not believed", () => {
    expect(parse(`/*\n${BEFORE}`)).toMatchObject({ blocks: [], unreadable: [`/*\n${BEFORE}`] });
  });

  test("after any damage, a protection is either read in its place or reported as unreadable", () => {
    const head = 'resource "a" "b" {\n  x = { k = ["${f(1)}", 2] }\n  n {\n    y = <<E\n  t\n  E\n  }\n';
    const tail = "  lifecycle {\n    prevent_destroy = true\n  }\n}\n";
    const junk = fc.constantFrom("", "{", "}", "\n}\n", "[", "(", '"', "${", "/*", "<<Z\n", "\n", "=", "\\");
    const property = fc.property(fc.nat(head.length - 1), fc.nat(3), junk, (at, cut, inserted) => {
      const text = head.slice(0, at) + inserted + head.slice(at + cut, -1) + "\n" + tail + AFTER;
      const { blocks, unreadable } = parse(text);
      const read = blocks.some((block) => block.endsWith("lifecycle(prevent_destroy))"));
      expect(read || unreadable.some((part) => part.includes("prevent_destroy")), text).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

test.each([
  ["blocks", "main.tf", "a {\n".repeat(20_000)],
  ["JSON", "main.tf.json", "[".repeat(20_000)],
])("refuses 20,000 nested %s", (_name, name, text) => {
  expect(parse(text, name).errors[0]).toMatch(/Nesting is too deep/);
});

test("gives up on a file after 100 errors", () => {
  const { errors, unreadable } = parse("locals {\n  a = \n}\n".repeat(500));
  expect(errors).toHaveLength(100);
  expect(unreadable.join("").match(/locals/g)).toHaveLength(500);
});

test.each(['{"a": 1,}', '{"a" 1}', '{"a": 01}', '{"a": "\\x"}', '{"a": "b', "{} {}", "1", "", "{'a': 1}"])(
  "a JSON file is unreadable as a whole: %j",
  (text) => {
    expect(parse(text, "main.tf.json")).toMatchObject({ unreadable: [text], errors: [expect.any(String)] });
  },
);

test("a file whose lines end in CR alone is refused, not read as one comment", () => {
  const text = AFTER.replaceAll("\n", "\r");
  expect(parse(text)).toEqual({ blocks: [], unreadable: [text], errors: ["main.tf:1 Lines end in CR alone"] });
});

test.each(["main.tf", "main.tf.json"])("%s saved as UTF-16 is refused as that", (name) => {
  const text = Buffer.from("\ufeff{}", "utf16le").toString();
  expect(parse(text, name)).toEqual({ blocks: [], unreadable: [text], errors: [`${name}:1 File is saved as UTF-16`] });
});

test("recovery gets past twenty thousand heredocs that are never closed", () => {
  const heredocs = Array.from({ length: 20_000 }, (_, at) => `  b = <<A${at}\n`).join("");
  expect(parse(`locals {\n  a = ?\n${heredocs}}\n${AFTER}`).blocks).toEqual(["!locals()", "resource.c.d(z)"]);
});
