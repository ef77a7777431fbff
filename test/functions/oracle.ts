// Compares function calls with a stock engine's: value, type, marks and failure. All must parse, so one file holds them.
import { tmpdir } from "node:os";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseExpression } from "../../src/hcl/parse.js";
import type { FunctionContext } from "../../src/lang/functions/function.js";
import { parseTypeConstraint } from "../../src/lang/type-constraint.js";
import { unknownValue } from "../../src/values/value.js";
import { consoleIn, directoryWith, typeText, valueText } from "../lang/console.js";
import { run as runIn } from "../lang/harness.js";
import { engineEnv, tofu } from "../support/tools.js";

/** In the console, a variable that has no value is unknown. */
const VARIABLE_TYPES = {
  any: "any",
  string: "string",
  number: "number",
  bool: "bool",
  list: "list(string)",
  set: "set(string)",
  map: "map(string)",
  object: "object({ a = string })",
  tuple: "tuple([string, number])",
};

function unknownOf(text: string) {
  const diagnostics = new Diagnostics();
  return unknownValue(parseTypeConstraint(parseExpression({ name: "type", text }, diagnostics), diagnostics).type);
}

export function run(text: string, context: Partial<FunctionContext> = {}) {
  const { value, errors } = runIn(text, {
    functions: { dir: tmpdir(), env: {}, phase: "apply", ...context },
    resolve: ({ name }) => unknownOf(VARIABLE_TYPES[name]),
  });
  return { value, error: errors.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n") };
}

export function differences(
  expressions: readonly string[],
  files: Record<string, string | Buffer> = {},
  program = tofu,
): string[] {
  const variables = Object.entries(VARIABLE_TYPES).map(([name, type]) => `variable "${name}" { type = ${type} }\n`);
  const dir = directoryWith({ ...files, "main.tf": variables.join("") });
  const engine = consoleIn(dir, program);
  const verdicts = engine.values(expressions.map((text) => `can(${text})`));
  const valid = expressions.map((text, at) => (verdicts.get(at) === "false" ? undefined : text));
  // Comparing with null shows whether an unknown result is known not to be null.
  const probe = (text: string, at: number) => (verdicts.get(at) === "true" ? text : `[${text}, (${text}) == null]`);
  const values = engine.values(valid.map((text, at) => text && probe(text, at)));
  const types = engine.types(valid);

  const context = { dir, env: engineEnv(dir) };
  const brief = (outcome: string) => outcome.replace(/\n\s*/g, " ").slice(0, 400);
  return expressions.flatMap((text, at) => {
    const { value, error } = run(text, context);
    const theirs = valid[at] ? `${values.get(at)} as ${types.get(at)}` : "an error";
    const ours = error ? "an error" : `${valueText(run(probe(text, at), context).value)} as ${typeText(value.type)}`;
    return ours === theirs ? [] : [`${text.slice(0, 300)} gives ${brief(error || ours)}, not ${brief(theirs)}`];
  });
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
