import { expect, test } from "vitest";
import { problem, warning, withNext } from "../../src/base/diagnostic.js";
import { renderDiagnostics } from "../../src/render/diagnostics.js";

const plain = { color: false };

function at(text: string, word: string) {
  const start = text.indexOf(word);
  return { file: { name: "main.tf", text }, start, end: start + word.length };
}

test.each(["\n", "\r\n"])("an error shows its block and line, with the line end %j", (end) => {
  const range = at(["locals {}", 'resource "a" "b" {', "  x = bad", "}", ""].join(end), "bad");
  expect(
    renderDiagnostics([{ ...problem("invalid-configuration", "Wrong", "Why.", range), address: "a.b" }], plain),
  ).toBe(
    '\nError: Wrong\n\n  with a.b,\n  on main.tf line 3, in resource "a" "b":\n   3:   x = bad\n\nWhy.\n\nCode: invalid-configuration\n',
  );
});

test.each(["locals {}\nbad", "locals {\n}\n\nbad", "\nbad", "bad"])("%j is in no block", (text) => {
  expect(renderDiagnostics([problem("invalid-configuration", "Wrong", "", at(text, "bad"))], plain)).not.toContain(
    ", in ",
  );
});

test("a huge line is cut down to the place at fault", () => {
  const text = renderDiagnostics(
    [problem("invalid-configuration", "Wrong", "", at(`${"[".repeat(1e5)}bad${"]".repeat(1e5)}`, "bad"))],
    plain,
  );
  expect(text).toContain("[bad]");
  expect(text.length).toBeLessThan(600);
});

test("a provider's text cannot drive the terminal", () => {
  const text = renderDiagnostics([problem("invalid-configuration", "a\x1b]0;b\x07", "c\rd\u202e")], plain);
  expect(text).toBe("\nError: a\\u001b]0;b\\u0007\n\nc\\u000dd\\u202e\n\nCode: invalid-configuration\n");
});

test("similar warnings are counted, unless they have no place", () => {
  const details = ["a", "b", "c", "d", "e"];
  const placed = details.map((detail) => warning("invalid-configuration", "Old", detail, at("abcde", detail)));
  expect(renderDiagnostics(placed, plain)).toContain("(and 2 similar warnings elsewhere)");
  expect(renderDiagnostics(placed, { ...plain, compactWarnings: true })).toContain("- Old (main.tf:1), and 4 more");
  expect(
    renderDiagnostics(
      details.map((detail) => warning("invalid-configuration", "Lost", detail)),
      plain,
    ).match(/Lost/g),
  ).toHaveLength(5);
});

test("the values of references follow the source line", () => {
  const values = [{ traversal: "var.x", statement: 'is "a\x1b"' }];
  expect(
    renderDiagnostics([{ ...problem("invalid-configuration", "Wrong", "Why.", at("var.x", "var.x")), values }], plain),
  ).toBe(
    '\nError: Wrong\n\n  on main.tf line 1:\n   1: var.x\n    ├────────────────\n    │ var.x is "a\\u001b"\n\nWhy.\n\nCode: invalid-configuration\n',
  );
});

test("a suggested command is completed by the selector, and quoted", () => {
  const diagnostic = withNext(problem("not-proved", "Wrong", "Why."), "To forget it, run", "state", "rm", 'a.b["c"]');
  const selector = (words: readonly string[]) => ({ env: { TF_WORKSPACE: "a&b" }, words, variables: [], withheld: [] });
  expect(renderDiagnostics([diagnostic], { ...plain, selector })).toBe(
    `\nError: Wrong\n\nWhy.\n\nTo forget it, run:\n    TF_WORKSPACE='a&b' rewild state rm 'a.b["c"]'\n\nCode: not-proved\n`,
  );
});
