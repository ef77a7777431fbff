// What `var.NAME` and `run.NAME` mean in a test file.
import { fail } from "../base/diagnostic.js";
import { orThrow } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { suggestion } from "../base/suggest.js";
import { inputValue, type Inputs } from "../config/inputs.js";
import type { Variable } from "../config/model.js";
import type { RunBlock, TestFile, Values } from "../config/tests/model.js";
import { declaredMarks } from "../evaluate/named-values.js";
import type { Expression } from "../hcl/ast.js";
import { applyDefaults } from "../lang/defaults.js";
import { evaluate } from "../lang/evaluate.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { Reference } from "../lang/reference.js";
import { conform } from "../lang/type-constraint.js";
import { ConversionError } from "../values/convert.js";
import { isWhollyKnown } from "../values/inspect.js";
import { withMarks } from "../values/marks.js";
import type { Value } from "../values/value.js";

/** The outputs of the run blocks that have run, each as one object. */
export type RunOutputs = ReadonlyMap<string, Value>;

export type VariableSources = Readonly<{
  file: TestFile;
  run: RunBlock;
  /** The variables of the module under test. */
  declared: ReadonlyMap<string, Variable>;
  /** From the environment, variables files and the command line. */
  inputs: Inputs;
  outputs: RunOutputs;
  functions: FunctionContext;
  /** The values that an earlier process worked out, for its clean-up. */
  recorded?: Values;
}>;

/** The run block that a reference names, if it names one. */
export function runNamedBy(reference: Reference): string | undefined {
  const isRun =
    reference.kind === "resource" && reference.resource.mode === "managed" && reference.resource.type === "run";
  return isRun ? reference.resource.name : undefined;
}

/** A variable is worked out only when it is needed, since it may use the outputs of a block that has yet to run. */
export class TestVariables {
  /** Those that have been asked for and have a value. They carry their marks, and are not converted. */
  readonly used = new Map<string, Value>();
  readonly usedOutputs = new Map<string, Value>();
  readonly #ofFile = new Map<string, Value>();
  /** The file's variables that are being worked out, which cannot see themselves. */
  readonly #pending = new Set<string>();

  constructor(private readonly sources: VariableSources) {}

  /** The value that the test gives a variable, if it gives one. */
  given(name: string): Value | undefined {
    const { run, recorded } = this.sources;
    const own = run.variables.get(name);
    const value =
      this.used.get(name) ??
      recorded?.get(name) ??
      (own ? this.#evaluate(own, (other) => this.#seen(other)) : undefined) ??
      this.#fromFile(name) ??
      this.#input(name);
    if (value) this.used.set(name, this.#marked(name, value));
    return this.used.get(name);
  }

  /** What a reference in an assertion or a provider block gives, where the test and not the module answers it. */
  resolve(reference: Reference): Value | undefined {
    if (reference.kind !== "variable") return this.#output(reference);
    const value = this.given(reference.name);
    return value && applyDefaults(value, this.sources.declared.get(reference.name)?.constraint?.defaults);
  }

  #marked(name: string, value: Value): Value {
    const declarations = [this.sources.declared, this.sources.file.declared].flatMap((all) => all.get(name) ?? []);
    return declarations.reduce((marked, variable) => withMarks(marked, declaredMarks(variable)), value);
  }

  #fromFile(name: string): Value | undefined {
    const expression = this.sources.file.variables.get(name);
    if (!expression || this.#pending.has(name)) return undefined;
    this.#pending.add(name);
    try {
      return getOrCreate(this.#ofFile, name, () => this.#evaluate(expression, (other) => this.#seen(other)));
    } finally {
      this.#pending.delete(name);
    }
  }

  /** The file's own `variable` block, if it has one, gives the type and a default. */
  #input(name: string): Value | undefined {
    const { inputs, declared, file } = this.sources;
    const own = file.declared.get(name);
    const given = orThrow((found) => inputValue(inputs, own ?? declared.get(name) ?? { name }, found) ?? own?.default);
    const value = given && own?.constraint ? conform(given, own.constraint) : given;
    if (!(value instanceof ConversionError)) return value;
    const detail = `The value for "${name}" does not fit this type.`;
    return fail("invalid-variable", "Invalid value for input variable", detail, own?.range);
  }

  /** What `var.NAME` gives in a `variables` block. */
  #seen(name: string): Value | undefined {
    const variable = this.sources.declared.get(name);
    const value = this.#input(name) ?? variable?.default;
    return value ? applyDefaults(value, variable?.constraint?.defaults) : this.#fromFile(name);
  }

  #output(reference: Reference): Value | undefined {
    const { outputs } = this.sources;
    const name = runNamedBy(reference);
    if (name === undefined) return undefined;
    const detail = `No run block "${name}" has run before this one.${suggestion(name, [...outputs.keys()])}`;
    const value =
      outputs.get(name) ?? fail("invalid-reference", "Reference to unavailable run block", detail, reference.range);
    this.usedOutputs.set(name, value);
    return value;
  }

  #evaluate(expression: Expression, variable: (name: string) => Value | undefined): Value {
    const resolve = (reference: Reference): Value => {
      const { range } = reference;
      if (reference.kind !== "variable") {
        const detail = "A variables block can refer only to variables and to the outputs of earlier run blocks.";
        return this.#output(reference) ?? fail("invalid-reference", "Invalid reference", detail, range);
      }
      const detail = `The variable "${reference.name}" has no value that this block can see.`;
      const value =
        variable(reference.name) ?? fail("invalid-reference", "Reference to unavailable variable", detail, range);
      return this.#marked(reference.name, value);
    };
    const value = orThrow((found) => evaluate(expression, { functions: this.sources.functions, resolve }, found));
    if (isWhollyKnown(value)) return value;
    const detail = "It comes from a run block that only plans, where it is not known until apply.";
    return fail("invalid-variable", "Variable is not known", detail, expression.range);
  }
}
