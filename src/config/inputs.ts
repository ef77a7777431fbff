// The values that the user gives for the root module's variables.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Diagnostics, isError, messageOf, problem, warning, type Diagnostic } from "../base/diagnostic.js";
import { describePlace, textOf, type SourceFile } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Attribute } from "../hcl/body.js";
import { parseExpression, parseFile } from "../hcl/parse.js";
import { evaluateConstant } from "../lang/evaluate.js";
import { ValueError } from "../values/error.js";
import { fromPlain } from "../values/plain.js";
import { stringValue, unknownValue, type Value } from "../values/value.js";
import { wordsIn } from "./blocks/unreadable.js";
import { decodeFile } from "./encoding.js";
import { isAbsent, type Environment } from "./files.js";
import type { Module, ModuleNode, Variable } from "./model.js";
import { deprecation } from "./tree.js";

const ENVIRONMENT_PREFIX = "TF_VAR_";

type Input =
  | Readonly<{ kind: "environment" | "argument"; text: string }>
  | Readonly<{ kind: "file"; attribute: Attribute }>
  | Readonly<{ kind: "data"; data: unknown }>
  | Readonly<{ kind: "test"; value: Value }>;

/** A test may use a variable that no module declares. */
type Named = Pick<Variable, "name"> & Partial<Variable>;

/** One source of values. Of a file with errors, `damage.names` are those that it might set; undefined means any. */
type InputLayer = Readonly<{
  values: ReadonlyMap<string, Input>;
  damage?: Readonly<{ errors: readonly Diagnostic[]; names?: ReadonlySet<string> }>;
}>;

/** No file is read until one of these is asked for. */
export type Inputs = Readonly<{
  /** A later one wins. */
  layers: readonly InputLayer[];
  problems: readonly Diagnostic[];
}>;

export type InputOptions = Readonly<{
  dir: string;
  env: Environment;
  variables?: Readonly<Record<string, unknown>>;
  variableArguments?: readonly Readonly<{ name: string; text: string } | { file: string }>[];
}>;

/** For files in which any line may hold a secret: the error names the place and shows nothing of it. */
export function withoutText({ summary, detail, range }: Diagnostic, file: string): Diagnostic {
  const place = range ? describePlace(range) : file;
  // This one detail quotes no value, and it has the name that was probably meant.
  const explanation = summary === "Unsupported argument" ? `${detail} ` : "";
  return problem(
    "invalid-variable",
    summary,
    `${explanation}The error is at ${place}. The line is not shown, since it may hold a secret.`,
  );
}

function readVariablesFile(dir: string, name: string): InputLayer {
  const values = new Map<string, Input>();
  const found = new Diagnostics();
  let file: SourceFile;
  try {
    file = decodeFile(name, readFileSync(resolve(dir, name)), found);
  } catch (error) {
    const why = isAbsent(error) ? "does not exist" : `cannot be read: ${messageOf(error)}`;
    return {
      values,
      damage: { errors: [problem("invalid-variable", "Failed to read variables file", `${name} ${why}.`)] },
    };
  }
  const garbled = found.hasErrors;
  // A secrets tool or a process substitution gives a name that says nothing, and no native file starts with a brace.
  const isJson = name.endsWith(".json") || (!name.endsWith(".tfvars") && /^\s*\{/.test(file.text));
  const { body, unreadable } = parseFile(file, found, isJson);
  for (const [key, attribute] of body.justAttributes(found)) values.set(key, { kind: "file", attribute });
  if (!found.hasErrors) return { values };
  const errors = found.all.filter(isError).map((error) => withoutText(error, name));
  const lost = [...unreadable, ...body.survey().blocks.map(({ extent }) => extent)];
  const doubtful = lost.length > 0 && !garbled ? lost.map(textOf).join("\n") : file.text;
  return { values, damage: { errors, names: wordsIn(doubtful) } };
}

export function automaticFiles(dir: string): string[] {
  let names: string[];
  try {
    names = readdirSync(dir).sort();
  } catch {
    // Loading the configuration reports a directory that cannot be listed.
    return [];
  }
  const fixed = ["terraform.tfvars", "terraform.tfvars.json"].filter((name) => names.includes(name));
  return [...fixed, ...names.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name))];
}

function readLayers({ dir, env, variables = {}, variableArguments = [] }: InputOptions): InputLayer[] {
  const environment = new Map<string, Input>();
  for (const [name, text] of Object.entries(env)) {
    if (!name.startsWith(ENVIRONMENT_PREFIX) || text === undefined) continue;
    environment.set(name.slice(ENVIRONMENT_PREFIX.length), { kind: "environment", text });
  }
  const data = Object.entries(variables).filter(([, value]) => value !== undefined);
  return [
    { values: environment },
    ...automaticFiles(dir).map((name) => readVariablesFile(dir, name)),
    ...variableArguments.map((argument): InputLayer => {
      if ("file" in argument) return readVariablesFile(dir, argument.file);
      return { values: new Map([[argument.name, { kind: "argument", text: argument.text }]]) };
    }),
    { values: new Map(data.map(([name, value]) => [name, { kind: "data", data: value }])) },
  ];
}

export function collectInputs(options: InputOptions): Inputs {
  let layers: InputLayer[] | undefined;
  return {
    get layers() {
      return (layers ??= readLayers(options));
    },
    get problems() {
      return this.layers.flatMap(({ damage }) => damage?.errors ?? []);
    },
  };
}

/** The values that a test has worked out. `damage` is for those that it could not. */
export function fixedInputs(values: ReadonlyMap<string, Value>, damage: InputLayer["damage"]): Inputs {
  const inputs = new Map([...values].map(([name, value]): [string, Input] => [name, { kind: "test", value }]));
  return { layers: [{ values: inputs, damage }], problems: [] };
}

function isSecret({ sensitive = true, ephemeral = false }: Named): boolean {
  return sensitive || ephemeral;
}

/** Text stands for itself when the variable has a primitive type or none, and is an expression otherwise. */
export function parseInputText(variable: Named, text: string, diagnostics: Diagnostics): Value {
  if (["string", "number", "bool"].includes(variable.constraint?.type.kind ?? "string")) return stringValue(text);
  const found = new Diagnostics();
  const name = `<value for var.${variable.name}>`;
  const expression = parseExpression({ name, text }, found);
  const value = expression && !found.hasErrors ? evaluateConstant(expression, found) : unknownValue();
  for (const error of found.all) diagnostics.add(isSecret(variable) ? withoutText(error, name) : error);
  return value;
}

function dataValue(data: unknown, { name }: Named, diagnostics: Diagnostics): Value {
  try {
    return fromPlain(data);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    diagnostics.error(
      "invalid-variable",
      "Invalid value for input variable",
      `The variables option gives "${name}" no usable value: ${error.message}.`,
    );
    return unknownValue();
  }
}

function valueOf(input: Input, variable: Named, diagnostics: Diagnostics): Value {
  if (input.kind === "test") return input.value;
  if (input.kind === "data") return dataValue(input.data, variable, diagnostics);
  if (input.kind !== "file") return parseInputText(variable, input.text, diagnostics);
  const found = new Diagnostics();
  const { expression, range } = input.attribute;
  const value = evaluateConstant(expression, found);
  for (const error of found.all) {
    const detail = `In the value for "${variable.name}" at ${describePlace(error.range ?? range)}: ${error.detail}`;
    diagnostics.add(
      isSecret(variable) ? withoutText(error, range.file.name) : problem("invalid-variable", error.summary, detail),
    );
  }
  return value;
}

/**
 * The value given for a root variable, not yet converted, defaulted or marked. Where a file that cannot be read might
 * have set it, that is an error: falling back on a default could point a provider at another account.
 */
export function inputValue(inputs: Inputs, variable: Named, diagnostics: Diagnostics): Value | undefined {
  for (const { values, damage } of inputs.layers.toReversed()) {
    if (damage && (damage.names?.has(variable.name) ?? true)) {
      diagnostics.addAll(damage.errors);
      return unknownValue();
    }
    const input = values.get(variable.name);
    if (input) return valueOf(input, variable, diagnostics);
  }
  return undefined;
}

/** Where a variable's value was given, for messages: `TF_VAR_region`, `-var` or `prod.tfvars:3`. */
export function inputOrigin(inputs: Inputs, name: string): string | undefined {
  const input = inputs.layers.findLast(({ values }) => values.has(name))?.values.get(name);
  if (input?.kind === "file") return describePlace(input.attribute.range);
  return (
    input &&
    { environment: ENVIRONMENT_PREFIX + name, argument: "-var", data: "the variables option", test: "the test" }[
      input.kind
    ]
  );
}

/** The environment and variables files are often shared between stacks, so a stray name there is no error. */
export function undeclaredInputs(inputs: Inputs, module: Module): Diagnostic[] {
  const summary = "Value for undeclared variable";
  return inputs.layers
    .flatMap(({ values }) => [...values])
    .filter(([name, { kind }]) => kind !== "environment" && !module.variables.has(name))
    .map(([name, input]) => {
      const missing = `but the root module declares no such variable.${suggestion(name, [...module.variables.keys()])}`;
      if (input.kind !== "file")
        return problem("invalid-variable", summary, `A value was given for "${name}", ${missing}`);
      return warning("invalid-variable", summary, `${describePlace(input.attribute.range)} sets "${name}", ${missing}`);
    });
}

export function deprecatedInputs({ layers }: Inputs, root: ModuleNode): Diagnostic[] {
  return [...root.module.variables.values()].flatMap(({ name, deprecated, range }) =>
    deprecated !== undefined && layers.some(({ values }) => values.has(name))
      ? deprecation(
          root,
          "Deprecated variable",
          `A value was given for "${name}", which is deprecated: ${deprecated}`,
          range,
        )
      : [],
  );
}
