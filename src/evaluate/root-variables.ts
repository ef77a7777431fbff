import { ignoreErrors, orThrow } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { inputOrigin, inputValue, parseInputText, type Inputs } from "../config/inputs.js";
import type { Module, Variable } from "../config/model.js";
import { withMarks } from "../values/marks.js";
import type { Value } from "../values/value.js";
import { declaredMarks, finishVariable } from "./named-values.js";

export type AskForVariable = (
  variable: Readonly<{ name: string; description?: string; secret: boolean }>,
) => Promise<string>;

/** The root module's variables. One that is not set is asked for only when something needs it. */
export class RootVariables {
  /** Of those that have been asked for, the values as they were given. */
  readonly given = new Map<string, Value>();
  readonly #values = new Map<string, Promise<Value>>();
  #lastQuestion: Promise<unknown> = Promise.resolve();

  /** `fixed` holds the values that a saved plan was made with. */
  constructor(
    private readonly inputs: Inputs,
    private readonly ask?: AskForVariable,
    private readonly fixed?: ReadonlyMap<string, Value>,
  ) {}

  value(variable: Variable): Promise<Value> {
    return getOrCreate(this.#values, variable.name, async () => {
      const fixed = this.fixed?.get(variable.name);
      if (fixed) return fixed;
      const given = this.#given(variable) ?? (variable.default ? undefined : await this.#asked(variable));
      const value = finishVariable(variable, given);
      if (given) this.given.set(variable.name, withMarks(given, declaredMarks(variable)));
      return value;
    });
  }

  /** Where the variable's value was given, if it was. */
  origin({ name }: Variable): string | undefined {
    return this.fixed?.has(name) ? "the saved plan" : inputOrigin(this.inputs, name);
  }

  /** Every variable that has a usable value, without asking for any more. */
  async known(root: Module): Promise<Map<string, Value>> {
    const values = new Map<string, Value>();
    for (const [name, variable] of root.variables) {
      if (!this.#values.has(name) && !variable.default && !this.origin(variable)) continue;
      await this.value(variable).then((value) => values.set(name, value), ignoreErrors);
    }
    return values;
  }

  #given(variable: Variable): Value | undefined {
    return orThrow((found) => inputValue(this.inputs, variable, found));
  }

  async #asked(variable: Variable): Promise<Value | undefined> {
    const { ask } = this;
    if (!ask) return undefined;
    const { name, description, sensitive, ephemeral } = variable;
    const answer = this.#lastQuestion.then(() => ask({ name, description, secret: sensitive || ephemeral }));
    this.#lastQuestion = answer;
    const text = await answer;
    return orThrow((found) => parseInputText(variable, text, found));
  }
}
