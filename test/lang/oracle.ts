// Runs many expressions through tofu and through rewild, and describes each outcome in the same words.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Diagnostics } from "../../src/diagnostics/diagnostic.js";
import { parseFile } from "../../src/hcl/parse.js";
import { evaluate } from "../../src/lang/evaluate.js";
import type { Type } from "../../src/values/types.js";
import type { Value } from "../../src/values/value.js";
import { engineEnv, tofu } from "../support/tools.js";
import { oneLine, run, scopeOf } from "./harness.js";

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

function typeText(type: Type): string {
  if ("element" in type) return `${type.kind}(${typeText(type.element)})`;
  if (type.kind === "tuple") return `tuple([${type.elements.map((each) => `${typeText(each)},`).join("")}])`;
  if (type.kind !== "object") return type.kind;
  return `object({${[...type.attributes].map(([name, each]) => `${name}:${typeText(each)},`).join("")}})`;
}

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
    return `${oneLine(run(probe("local.e"), scopeOf({ e })).value)} ${typeText(e.type).replace(/\s/g, "")}`;
  });
}

function askTofu(expressions: readonly string[], dir: string): string[] {
  const call = (args: string[], input = "") =>
    spawnSync(tofu, args, { cwd: dir, env: engineEnv(dir), input, encoding: "utf8", maxBuffer: 2 ** 28 });
  const unknowns = Object.entries(UNKNOWNS).map(([name, text]) => `${name} = ${text}\n`);
  const main = `resource "terraform_data" "u" {}\nlocals {\nd = terraform_data.u.output\n${unknowns.join("")}}\n`;
  writeFileSync(join(dir, "main.tf"), main);
  expressions.forEach((text, index) => writeFileSync(join(dir, `${index}.tf`), fileFor(index, text)));

  // Errors of syntax hide those of evaluation, so it takes a few rounds to find them all.
  const valid = new Set(expressions.keys());
  for (let report; !(report = JSON.parse(call(["validate", "-json"]).stdout)).valid;) {
    const before = valid.size;
    for (const { severity, range } of report.diagnostics) {
      if (severity === "error" && valid.delete(parseInt(range?.filename))) rmSync(join(dir, range.filename));
    }
    if (valid.size === before) throw new Error(JSON.stringify(report.diagnostics));
  }

  const ask = (wrap: string, each: (name: string) => string, heading: RegExp) => {
    const items = [...valid].map((index) => `e${index} = ${each(`local.e${index}`)}`);
    writeFileSync(join(dir, "all.tf"), `locals {\n  all = { ${items.join(", ")} }\n}\n`);
    const { stdout, stderr, status } = call(["console", "-no-color"], `${wrap}(local.all)\n`);
    if (status !== 0) throw new Error(stderr);
    const parts = stdout.replace(/\n\}\)?\n$/, "").split(heading);
    return new Map(parts.flatMap((part, at) => (at % 2 ? [[Number(part), parts[at + 1]]] : [])));
  };
  const values = ask("", probe, /\n {2}"e(\d+)" = /);
  const types = ask("type", (name) => name, /\n {4}e(\d+): /);
  return expressions.map((_, index) =>
    valid.has(index)
      ? `${values.get(index).replace(/\n\s*/g, " ")} ${types
          .get(index)
          .replace(/\s/g, "")
          .replace(/,(?=\)|$)/g, "")}`
      : "error",
  );
}

export function compare(expressions: readonly string[], files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "rewild-oracle-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
    const [ours, theirs] = [askRewild(expressions, dir), askTofu(expressions, dir)];
    const outcomes = expressions.map((expression, at) => ({ expression, rewild: ours[at], tofu: theirs[at] }));
    return {
      differences: outcomes.filter((outcome) => outcome.rewild !== outcome.tofu),
      errors: theirs.filter((outcome) => outcome === "error").length,
    };
  } finally {
    rmSync(dir, { recursive: true });
  }
}
