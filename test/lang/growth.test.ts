// Work on a shared value is done once, which shows in that the result is the same object. What would fill memory is refused.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseExpression } from "../../src/hcl/parse.js";
import { Budget } from "../../src/lang/budget.js";
import { evaluate } from "../../src/lang/evaluate.js";
import { conform, parseTypeConstraint } from "../../src/lang/type-constraint.js";
import { withMarks } from "../../src/values/marks.js";
import { entryOf, objectValue, SENSITIVE, stringValue, type Value } from "../../src/values/value.js";
import { oneLine, run, scopeOf } from "./harness.js";

const parsed = (text: string) => parseExpression({ name: "test", text }, new Diagnostics())!;
const big = run('{ for i in range(1000) : "k${i}" => { size = i } }').value;

/** Evaluates one expression for several instances, which differ in their locals. */
function instances(text: string, ...locals: Record<string, Value>[]) {
  const [expression, { functions }] = [parsed(text), scopeOf()];
  return locals.map((own) => evaluate(expression, { ...scopeOf({ big, ...own }), functions }, new Diagnostics()));
}

test.each([
  "keys(local.big)",
  "sort(keys(merge(local.big, { more = { size = 0 } })))",
  "chunklist(values(local.big), 10)",
  "[for k, v in local.big : upper(k) if try(v.size, 0) > 1]",
  "true ? local.big : {}",
])("%s is worked out once for all instances", (text) => {
  const [first, second] = instances(text, {}, {});
  expect(first!.kind).not.toBe("unknown");
  expect(second === first).toBe(true);
});

test.each([
  ['merge(local.big, { x = local.own })["x"]', '"a"', '"b"'],
  ["[for k, v in local.big : local.own][0]", '"a"', '"b"'],
  ["[for o in [local.own] : [for k, v in local.big : o]][0][0]", '"a"', '"b"'],
  ["concat(keys(local.big), [local.own])[1000]", "1", '"1"'],
  ["concat(keys(local.big), [local.own])[1000]", '"a"', 'sensitive("a")'],
  ["concat(keys(local.big), [local.own])[1000]", "{ a = 1 }", "{ b = 1 }"],
  ["concat(keys(local.big), [local.own])[1000]", "[1]", "tolist([1])"],
])("%s follows its input from %s to %s", (text, ...given) => {
  const values = given.map((own) => run(own).value);
  expect(instances(text, ...values.map((own) => ({ own })))).toEqual(values);
});

test("a loop that reads the world, or fails, runs again", () => {
  const scope = { ...scopeOf({ big }), functions: { dir: ".", env: {}, phase: "apply" as const } };
  const ids = parsed("[for k, v in local.big : uuid()][0]");
  expect(evaluate(ids, scope, new Diagnostics())).not.toEqual(evaluate(ids, scope, new Diagnostics()));
  const failing = parsed("can([for k, v in local.big : v.missing])");
  expect([1, 2].map(() => oneLine(evaluate(failing, scope, new Diagnostics())))).toEqual(["false", "false"]);
});

test.each([
  ['index(keys(local.big), "k1")', "1"],
  ["index(concat(range(500), range(500)), 7)", "7"],
  ['contains(range(500), "7")', "false"],
  ["contains(concat(range(500), [0.5]), 0.5)", "true"],
  ['can(index(keys(local.big), "none"))', "false"],
])("%s is %s", (text, expected) => {
  expect(oneLine(run(text, scopeOf({ big })).value)).toBe(expected);
});

test.each([0, SENSITIVE])("a typed map is converted once, inside any object (marks %i)", (marks) => {
  const type = 'object({ name = string, all = map(object({ size = string, tier = optional(string, "low") })) })';
  const constraint = parseTypeConstraint(parsed(type), new Diagnostics());
  const [first, second] = ["a", "b"].map((name) => {
    const given = objectValue(Object.entries({ name: stringValue(name), all: withMarks(big, marks) }));
    return entryOf(conform(given, constraint) as Value, "all")!;
  });
  expect(second === first).toBe(true);
  expect(first!.marks).toBe(marks);
  expect(oneLine(entryOf(first, "k7")!)).toBe('{ "size" = "7" "tier" = "low" }');
});

test.each([
  "[local.x, local.x]",
  "{ a = local.x, b = local.x }",
  "[for i in [1, 2] : local.x]",
  "try([local.x, local.x], [])",
  "concat([for i in range(300) : local.x]...)",
])("locals that grow as %s are refused", (text) => {
  let result = run("[1]");
  for (let step = 0; step < 40 && result.errors.length === 0; step++) result = run(text, scopeOf({ x: result.value }));
  expect(result.errors.map(({ code }) => code)).toEqual(["limit-exceeded"]);
});

test.each([
  "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : a]]]",
  '[for text in [format("%1000000s", "")] : [for i in range(1000) : text]]',
  'jsonencode([for text in [format("%1000000s", "")] : [for i in range(101) : text]])',
  'split("", join("", [for i in range(6) : format("%1000000s", "")]))',
])("%s is refused", (text) => {
  expect(run(text).errors.map(({ code }) => code)).toEqual(["limit-exceeded"]);
});

test("what a loop makes and drops does not count, but its rounds do", () => {
  expect(oneLine(run("sum([for i in range(1000) : length(concat([i], local.x))])", wide()).value)).toBe("6001000");
  const budget = new Budget();
  expect(() => {
    for (let round = 0; round <= 30_000_000; round++) budget.countRound();
  }).toThrow();
});

const wide = () => scopeOf({ x: run("flatten([for i in range(6) : range(1000)])").value });

test.each([
  [`${"*a".repeat(30)}*b`, 0],
  [`${"*a".repeat(30)}*`, 1],
  [`${"**/*/".repeat(15)}none`, 0],
  [`${"**/".repeat(30)}?`, 1],
  ["**/d/**/d/**", 1],
])("the fileset pattern %s ends", (pattern, count) => {
  const dir = mkdtempSync(join(tmpdir(), "rewild-fileset-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const deep = join(dir, ...Array(40).fill("d"));
  mkdirSync(deep, { recursive: true });
  for (const file of [join(dir, "a".repeat(100)), join(deep, "f")]) writeFileSync(file, "");
  expect(oneLine(run(`length(fileset(".", "${pattern}"))`, scopeOf({}, dir)).value)).toBe(String(count));
});
