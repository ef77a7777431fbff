import { describe, expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { textOf } from "../../src/base/source.js";
import { MAX_SYNTAX_NESTING } from "../../src/hcl/ast.js";
import { parseFile } from "../../src/hcl/parse.js";
import { evaluate, evaluateConstant } from "../../src/lang/evaluate.js";
import { directoryWith } from "./console.js";
import { oneLine, run, scopeOf } from "./harness.js";

const firstError = (text: string, scope = scopeOf()) => {
  const [{ summary, detail, range }] = run(text, scope).errors;
  return `${summary} at ${textOf(range)}: ${detail}`;
};

describe("limits", () => {
  const SHAPES = [
    ["(", "1", ")"],
    ["-", "1", ""],
    ["!", "true", ""],
    ["abs(", "1", ")"],
    ["try(", "1", ")"],
    ["[", "1", "]"],
    ["{a=", "1", "}"],
    ['"a${', "1", '}"'],
    ["false ? 0 : ", "1", ""],
    ["[0][", "0", "]"],
    ["", "[[1]]", "[*]"],
    ["[for x in [1] : ", "x", "]"],
  ];
  const nest = ([open, middle, close]: string[], depth: number) => open.repeat(depth) + middle + close.repeat(depth);

  test.each(SHAPES)("%s%s%s nests to the limit, and is refused far past it", (...shape) => {
    expect(run(nest(shape, MAX_SYNTAX_NESTING - 4)).errors).toEqual([]);
    expect(run(nest(shape, 20_000)).errors).toMatchObject([{ summary: "Nesting is too deep" }]);
  });

  test("directives count towards the limit", () => {
    const directives = (depth: number) => `"${nest(["%{if true}", "a", "%{endif}"], depth)}"`;
    expect(oneLine(run(directives(200)).value)).toBe('"a"');
    expect(run(directives(20_000)).errors).toMatchObject([{ summary: "Nesting is too deep" }]);
  });

  test.each([
    ["0", " + 1", "20000"],
    ["false", " || false", "false"],
    ["local.d", ".a[0]", "(known after apply)"],
    ["local.d", "[local.d]", "(known after apply)"],
  ])("%s%s… has no limit", (start, link, expected) => {
    expect(oneLine(run(start + link.repeat(20_000)).value)).toBe(expected);
  });

  test("values built from one another stop at the limit for values", () => {
    const wrap = nest(["[", "local.a", "]"], 200);
    const twice = run(wrap, scopeOf({ a: run(wrap, scopeOf({ a: run("1").value })).value })).value;
    expect(firstError(wrap, scopeOf({ a: twice }))).toMatch(/^Nesting is too deep/);
  });

  test.each([0, 250])("a template that calls itself from %i levels down is refused", (depth) => {
    const dir = directoryWith({ t: `\${${nest(["upper(", 'templatefile("t", {})', ")"], depth)}}` });
    expect(firstError('templatefile("t", {})', scopeOf({}, dir))).toMatch(/^Error in function call.{0,200}deep/);
  });
});

test("convert takes a type, as in Terraform", () => {
  const { value, errors } = run("convert([{}], list(object({ a = optional(string, 1) })))");
  expect([oneLine(value), errors]).toEqual(['tolist([ { "a" = "1" }, ])', []]);
});

test("a splat of the same collection is worked out once, unless its steps vary", () => {
  const [first, second] = run("[for i in [0, 1] : local.a[*].b]", scopeOf({ a: run("[{ b = 1 }]").value })).value.items;
  expect(second).toBe(first);
  const varied = run("[for i in [0, 1] : local.a[*][i]]", scopeOf({ a: run("[[5, 6]]").value }));
  expect(oneLine(varied.value)).toBe("[ [ 5, ], [ 6, ], ]");
});

test.each([
  ['convert("a", number)', /^Invalid function argument at "a"/],
  ["uper(1)", /^Call to unknown function at uper: .*Did you mean "upper"/],
  ["tempaltefile(1)", /Did you mean "templatefile"/],
  ["{ name = 1 }.nmae", /^Unsupported attribute at .nmae: .*Did you mean "name"/],
  ["tolist([{ a = 1 }]).a", /write \[\*\]\.a/],
  ["[1, 2][2]", /^Invalid index at \[2\]: .*from 0 to 1/],
  ['{ a = 1 }["b"]', /^Invalid index at \["b"\]: .*"b"/],
  ['1 + 2 + "a"', /^Invalid operand at "a"/],
  ["upper([])", /^Invalid function argument at \[\]/],
  ["true ? { a = { b = 1 } } : { a = [1] }", /in the attribute "a", the true result is an object/],
  ['templatestring("\\n$${a.b}", { a = 1 })', /template:2: Unsupported attribute/],
  ["<<EOT \na\nEOT\n", /^Invalid expression at <: .*no space before the name or after it/],
  ["1\u00a0+ 1", /^Invisible character at .: This is U\+00A0/],
  ["var", /^Invalid reference at var/],
])("explains %s", (text, expected) => {
  expect(firstError(text)).toMatch(expected);
});

test.each([
  "{ a = 1 }[local.secret]",
  "tomap({ a = 1 })[local.secret]",
  "local.keyed.hunter",
  "[local.keyed][*].hunter",
  "sensitive([{ hunter2 = 1 }])[*].hunter",
  "local.secret + 1",
  "tonumber(local.secret)",
  "true ? local.keyed : { a = [1], b = 2 }",
  "true ? { a = local.keyed } : { a = { b = [1], c = 1 } }",
  "tolist([sensitive({ (local.plain) = [1], z = 1 }), tomap({})])",
  "convert([sensitive({ (local.plain) = [1], z = 1 }), tomap({})], list(any))",
  "coalesce(tomap({}), sensitive({ (local.plain) = [1], z = 1 }))",
  "[for each in [local.keyed] : each.nope]",
  "[for each in sensitive([{ (local.plain) = 1 }]) : transpose(each)]",
  "{ for x in [1, 2] : local.secret => x }",
  "{ for x in sensitive([1, 2]) : local.plain => x }",
  "[for key, _ in local.keyed : tonumber(key)]",
  "[for key, _ in local.keyed : { a = 1 }[key]]",
  "[for key, _ in local.keyed : templatefile(key, {})]",
  "try(tonumber(local.secret))",
  "templatefile(local.secret, {})",
  'templatestring("$${${local.secret}}", {})',
  'templatestring("$${${local.secret}()}", {})',
  'templatestring("$${tonumber(a)}", { a = local.secret })',
  'templatestring("$${tonumber(a)}", sensitive({ a = local.plain }))',
  'templatestring("a", { "${local.secret} " = 1 })',
])("the error in %s keeps the secret", (text) => {
  const [plain, secret, keyed] = ['"hunter2"', 'sensitive("hunter2")', "sensitive({ hunter2 = 1 })"].map(
    (source) => run(source).value,
  );
  const { errors } = run(text, scopeOf({ plain, secret, keyed }));
  expect(errors).not.toEqual([]);
  expect(errors.map(({ summary, detail }) => summary + detail).join()).not.toContain("hunter2");
});

test.each([
  "true ? sensitive([1, [2], 3, 4, 5, 6, 7]) : [1]",
  'upper(sensitive(["a", "b", "c", "d", "e", "f", "g"])...)',
  'jsondecode(sensitive("[1, 2,"))',
  "sensitive([1, 2, 3, 4, 5, 6, 7, 8])[9]",
])("the error in %s keeps the secret's length", (text) => {
  expect(run(text).errors.map(({ detail }) => detail.includes("7"))).toEqual([false]);
});

test.each([
  ['"${1 + 1}"', "2", '"${1 + 1}"'],
  ['{"${1}": ["a\\\\n${\\"b\\"}", null]}', '{ "1" = [ "a\\\\nb", null, ] }', expect.stringContaining('"${1}" =')],
  ["9007199254740993", "9007199254740993", "9007199254740993"],
  ['"\\ud800"', '"\ufffd"', '"\ufffd"'],
  ['{"a": 1, "a": 2}', "Duplicate object attribute", "Duplicate object attribute"],
  ['"${"', "Missing expression", '"${"'],
])("the JSON value %s, with a scope and as a constant", (json, inScope, constant) => {
  const { body } = parseFile({ name: "a.json", text: `{"x": ${json}}` }, new Diagnostics());
  const { expression } = body.survey().attributes.get("x");
  const [first, second] = [new Diagnostics(), new Diagnostics()];
  const values = [evaluate(expression, scopeOf(), first), evaluateConstant(expression, second)].map(oneLine);
  expect([first.all[0]?.summary ?? values[0], second.all[0]?.summary ?? values[1]]).toEqual([inScope, constant]);
});
