// Evaluates expressions against the configuration and the state as it stands. No provider is asked about an object.
import { formatResourceName, within } from "../addresses/instance.js";
import type { Resource } from "../config/model.js";
import { Diagnostics } from "../diagnostics/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import { parseExpression } from "../hcl/parse.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { RunContext } from "../plan/context.js";
import { collect } from "../plan/evaluation/expansion.js";
import { ModuleInstance } from "../plan/evaluation/module-instance.js";
import type { Settled, World } from "../plan/evaluation/world.js";
import { NO_FAULTS, throwErrors, throwFaults } from "../plan/faults.js";
import { StateIndex } from "../plan/state-index.js";
import { resourceSchema, storedValue } from "../plan/stored-values.js";
import { staticFaults } from "../plan/validation.js";
import type { Type } from "../values/types.js";
import { unknownValue, type Value } from "../values/value.js";
import { guarded } from "./guarded.js";
import { readState } from "./open-state.js";
import type { Result, StackOptions } from "./options.js";
import { openContext, requireSoundConfig, requireSoundInputs } from "./run.js";
import { openStack } from "./stack.js";

class RecordedWorld implements World {
  readonly tolerant = false;
  readonly unsetIsUnknown = true;
  readonly functions: FunctionContext;

  constructor(
    readonly context: RunContext,
    private readonly index: StateIndex,
  ) {
    this.functions = context.functions("apply");
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Settled> {
    const objects = this.index
      .objectsOf(within(module.text, formatResourceName(resource)))
      .filter(({ deposed }) => !deposed);
    const [first] = objects;
    if (!first) return { value: unknownValue(), faults: NO_FAULTS };
    const schema = await resourceSchema(this.context, this.index.providerOf(first).source, resource);
    const values = new Map(objects.map((object) => [object.address.key, storedValue(object, schema)]));
    return { value: collect(resource.repetition, values), faults: NO_FAULTS };
  }
}

/** `type(…)` is no function of the language: it stands only round a whole input of the console. */
function subjectOfType(expression: Expression): Expression | undefined {
  const isAsked = expression.kind === "call" && expression.name === "type";
  return isAsked && expression.args.length === 1 && !expression.expandsLast ? expression.args[0] : undefined;
}

/** `type(…)` gives a type, and any other expression a value. */
type Answer = Readonly<{ value: Value; type: Type }>;

export type Console = Readonly<{
  evaluate: (text: string) => Promise<Result<Answer>>;
  close: () => Promise<void>;
}>;

export function openConsole(options: StackOptions): Promise<Result<Console>> {
  return guarded(async (diagnostics) => {
    const stack = openStack(options);
    const context = openContext(stack, options, diagnostics);
    requireSoundConfig(stack, context);
    requireSoundInputs(stack, diagnostics);
    throwFaults(staticFaults(context));
    const state = await readState(stack, { diagnostics });
    const root = new ModuleInstance(new RecordedWorld(context, new StateIndex(context, state?.objects.values() ?? [])));
    return {
      evaluate: (text) =>
        guarded<Partial<Answer>>(async () => {
          const found = new Diagnostics();
          const expression = parseExpression({ name: "<console-input>", text }, found);
          throwErrors(found);
          const subject = expression && subjectOfType(expression);
          if (subject) return { type: (await root.value(subject)).type };
          return { value: expression ? await root.value(expression) : unknownValue() };
        }),
      close: () => context.catalog.close(),
    };
  });
}
