// Compares expressions with tofu's. Each has a file of its own, since it may not even parse.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { spawnSync } from "node:child_process";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseFile } from "../../src/hcl/parse.js";
import { evaluate } from "../../src/lang/evaluate.js";
import type { Value } from "../../src/values/value.js";
import { engineEnv, tofu } from "../support/tools.js";
import { consoleIn, directoryWith, typeText, valueText } from "./console.js";
import { run, scopeOf } from "./harness.js";

/** The unknown values that expressions may use, beside `local.d`. */
const UNKNOWNS = {
  s: "tostring(local.d)",
  n: "tonumber(local.d)",
  b: "tobool(local.d)",
  l: 'split(",", local.s)',
  o: "local.b ? { a = 1 } : { a = 2 }",
  t: 'local.b ? [1, "a"] : [2, "b"]',
  m: 'local.b ? tomap({ a = "x" }) : tomap({})',
  z: "local.b ? toset([{ a = 1 }]) : toset([{ a = 2 }, { a = 3 }])",
};

/** The value; it without its own mark; whether any of it is marked, even if unknown; and whether it may be null. */
const probe = (name: string) =>
  `[${name}, nonsensitive(${name}), issensitive(false && ${name} == null), ${name} == null]`;

const fileFor = (index: number, expression: string) => `locals {\n  e${index} = ${expression}\n}\n`;

function askRewild(expressions: readonly string[], dir: string): string[] {
  const locals: Record<string, Value> = {};
  for (const [name, text] of Object.entries(UNKNOWNS)) locals[name] = run(text, scopeOf(locals)).value;
  return expressions.map((text, index) => {
    const diagnostics = new Diagnostics();
    const { body } = parseFile({ name: "e.tf", text: fileFor(index, text) }, diagnostics);
    const [attribute] = body.survey().blocks[0].body.justAttributes(diagnostics).values();
    if (diagnostics.hasErrors) return "error";
    const e = evaluate(attribute.expression, scopeOf(locals, dir), diagnostics);
    if (diagnostics.hasErrors) return "error";
    return `${valueText(run(probe("local.e"), scopeOf({ e })).value)} as ${typeText(e.type)}`;
  });
}

function askTofu(expressions: readonly string[], dir: string): string[] {
  const options = { cwd: dir, env: engineEnv(dir), encoding: "utf8", maxBuffer: 2 ** 28 } as const;
  const validate = () => JSON.parse(spawnSync(tofu, ["validate", "-json"], options).stdout);
  const unknowns = Object.entries(UNKNOWNS).map(([name, text]) => `${name} = ${text}\n`);
  const main = `resource "terraform_data" "u" {}\nlocals {\nd = terraform_data.u.output\n${unknowns.join("")}}\n`;
  writeFileSync(join(dir, "main.tf"), main);
  expressions.forEach((text, index) => writeFileSync(join(dir, `${index}.tf`), fileFor(index, text)));

  // Errors of syntax hide those of evaluation, so it takes a few rounds to find them all.
  const valid = new Set(expressions.keys());
  for (let report = validate(); !report.valid; report = validate()) {
    const before = valid.size;
    for (const { severity, range } of report.diagnostics) {
      if (severity === "error" && valid.delete(parseInt(range?.filename))) rmSync(join(dir, range.filename));
    }
    if (valid.size === before) throw new Error(JSON.stringify(report.diagnostics));
  }

  const names = expressions.map((_, index) => (valid.has(index) ? `local.e${index}` : undefined));
  const engine = consoleIn(dir);
  const [values, types] = [engine.values(names.map((name) => name && probe(name))), engine.types(names)];
  return names.map((name, index) => (name ? `${values.get(index)} as ${types.get(index)}` : "error"));
}

export function compare(expressions: readonly string[], files: Record<string, string> = {}) {
  const dir = directoryWith(files);
  const [ours, theirs] = [askRewild(expressions, dir), askTofu(expressions, dir)];
  const outcomes = expressions.map((expression, at) => ({ expression, rewild: ours[at], tofu: theirs[at] }));
  return {
    differences: outcomes.filter((outcome) => outcome.rewild !== outcome.tofu),
    errors: theirs.filter((outcome) => outcome === "error").length,
  };
}
