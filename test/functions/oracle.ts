// Evaluates many expressions here and in OpenTofu, and lists those whose value, type, marks or failure differ.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Diagnostics } from "../../src/diagnostics/diagnostic.js";
import { parseExpression } from "../../src/hcl/parse.js";
import { evaluate } from "../../src/lang/evaluate.js";
import type { FunctionContext } from "../../src/lang/functions/function.js";
import { formatValue } from "../../src/values/literal.js";
import {
  BOOL,
  DYNAMIC,
  NUMBER,
  STRING,
  listType,
  mapType,
  objectType,
  setType,
  tupleType,
  type Type,
} from "../../src/values/types.js";
import { objectValue, unknownValue, type Value } from "../../src/values/value.js";
import { engineEnv, tofu } from "../support/tools.js";

/** In the console, a variable that has no value is unknown. */
const UNKNOWNS: Record<string, [string, Type]> = {
  any: ["any", DYNAMIC],
  string: ["string", STRING],
  number: ["number", NUMBER],
  bool: ["bool", BOOL],
  list: ["list(string)", listType(STRING)],
  set: ["set(string)", setType(STRING)],
  map: ["map(string)", mapType(STRING)],
  object: ["object({ a = string })", objectType([["a", STRING]])],
  tuple: ["tuple([string, number])", tupleType([STRING, NUMBER])],
};

export function run(text: string, context: Partial<FunctionContext> = {}) {
  const diagnostics = new Diagnostics();
  const expression = parseExpression({ name: "test", text }, diagnostics);
  if (!expression) throw new Error(`${text} does not parse`);
  const scope = {
    functions: { dir: tmpdir(), env: {}, phase: "apply" as const, ...context },
    resolve: (reference) => unknownValue(UNKNOWNS[reference.name][1]),
  };
  const value = evaluate(expression, scope, diagnostics);
  return { value, error: diagnostics.all.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n") };
}

/** As the console's `type` prints it, without the spacing. */
function typeText(type: Type): string {
  if ("element" in type) return `${type.kind}(${typeText(type.element)})`;
  if (type.kind === "tuple") return `tuple([${type.elements.map((element) => `${typeText(element)},`).join("")}])`;
  if (type.kind !== "object") return type.kind;
  return `object({${[...type.attributes].map(([name, part]) => `${name}:${typeText(part)},`).join("")}})`.replace(
    /\s/g,
    "",
  );
}

/** The entries of a printed object whose keys are `case1`, `case2` and so on. */
function entries(printed: string): Map<number, string> {
  const parts = printed
    .replace(/\n\}\)?\s*$/, "")
    .split(/\n +"?case(\d+)"?(?: =|:) /)
    .slice(1);
  return new Map(parts.flatMap((part, at) => (at % 2 ? [] : [[Number(part), parts[at + 1]] as const])));
}

export function differences(
  expressions: readonly string[],
  files: Record<string, string | Buffer> = {},
  engine = tofu,
): string[] {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rewild-functions-")));
  const env = engineEnv(dir);
  const ask = (question: string, sources: (string | undefined)[]) => {
    const variables = Object.entries(UNKNOWNS).map(([name, [type]]) => `variable "${name}" { type = ${type} }\n`);
    const cases = sources.map((source, at) => (source ? `case${at} = ${source}\n` : ""));
    writeFileSync(join(dir, "main.tf"), `${variables.join("")}locals {\nall = {\n${cases.join("")}}\n}\n`);
    const options = { cwd: dir, env, input: question, encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" } as const;
    return entries(execFileSync(engine, ["console", "-no-color"], options));
  };
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), content);
    }
    const verdicts = ask(
      "local.all",
      expressions.map((text) => `can(${text})`),
    );
    const valid = expressions.map((text, at) => (verdicts.get(at) === "false" ? undefined : text));
    // Comparing with null shows whether an unknown result is known not to be null.
    const probe = (text: string, at: number) => (verdicts.get(at) === "true" ? text : `[${text}, (${text}) == null]`);
    const values = ask(
      "local.all",
      valid.map((text, at) => text && probe(text, at)),
    );
    const types = ask("type(local.all)", valid);
    const printed = (value: Value) => entries(formatValue(objectValue([["case0", value]]))).get(0);
    return expressions.flatMap((text, at) => {
      const { value, error } = run(text, { dir, env });
      const theirs = valid[at]
        ? `${values.get(at)} as ${types.get(at)?.replace(/\s|,(?=\s*($|\)))/g, "")}`
        : "an error";
      const ours = error
        ? "an error"
        : `${printed(run(probe(text, at), { dir, env }).value)} as ${typeText(value.type)}`;
      const brief = (outcome: string) => outcome.replace(/\n\s*/g, " ").slice(0, 400);
      return ours === theirs ? [] : [`${text.slice(0, 300)} gives ${brief(error || ours)}, not ${brief(theirs)}`];
    });
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** An HCL string literal. */
export const literal = (text: string) =>
  JSON.stringify(text)
    .replace(/\\(.)/g, (escape, letter) => ({ b: "\\u0008", f: "\\u000c" })[letter] ?? escape)
    .replace(/([$%])\{/g, "$1$1{");

/** Every call that takes one argument from each list. */
export const calls = (name: string, ...choices: (readonly (string | number)[])[]): string[] =>
  choices
    .reduce<(string | number)[][]>(
      (rows, options) => rows.flatMap((row) => options.map((option) => [...row, option])),
      [[]],
    )
    .map((row) => `${name}(${row.join(", ")})`);

export const SEED = Number(process.env.TEST_SEED ?? 1);
