// Evaluates expressions against the configuration and the state as it stands. No provider is asked about an object.
import { formatResourceName, within } from "../../addresses/instance.js";
import { Diagnostics, fail } from "../../base/diagnostic.js";
import { NO_ERRORS, throwCollected, throwErrors } from "../../base/errors.js";
import { storedValue } from "../../clients/records.js";
import type { Resource } from "../../config/model.js";
import type { EvalContext } from "../../evaluate/context.js";
import { collect } from "../../evaluate/instances/expansion.js";
import { ModuleInstance } from "../../evaluate/module-instance.js";
import type { Evaluated, ResourceValues } from "../../evaluate/resource-values.js";
import type { Expression } from "../../hcl/ast.js";
import { isUnfinished, parseExpression } from "../../hcl/parse.js";
import type { FunctionContext } from "../../lang/functions/function.js";
import { parseModuleAddress } from "../../lang/parse-address.js";
import { staticErrors } from "../../plan/changes/validation.js";
import { StateIndex } from "../../prior/state-index.js";
import { readState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { requireSoundConfig, requireSoundInputs } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import { openEngine } from "../../run/run.js";
import { openStack } from "../../run/stack.js";
import type { Type } from "../../values/types.js";
import { unknownValue, type Value } from "../../values/value.js";

class RecordedValues implements ResourceValues {
  readonly salvages = false;
  readonly unsetIsUnknown = true;
  readonly functions: FunctionContext;

  constructor(
    readonly context: EvalContext,
    private readonly index: StateIndex,
  ) {
    this.functions = { ...context.functions, phase: "apply" };
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const objects = this.index
      .objectsOf(within(module.text, formatResourceName(resource)))
      .filter(({ deposed }) => !deposed);
    const [first] = objects;
    if (!first) return { value: unknownValue(), errors: NO_ERRORS };
    const schema = await this.context.schemas.resource(this.index.providerOf(first).source, resource);
    const values = new Map(objects.map((object) => [object.address.key, storedValue(object, schema)]));
    return { value: collect(resource.repetition, values), errors: NO_ERRORS };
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
  /** Whether a bracket or a heredoc is still open, so that the expression goes on in the next line. */
  isUnfinished: (text: string) => boolean;
  close: () => Promise<void>;
}>;

/** `scope` is the address of the module instance whose names expressions see. Default: the root module. */
export type ConsoleOptions = StackOptions & Readonly<{ scope?: string }>;

async function enter(root: ModuleInstance, scope = ""): Promise<ModuleInstance> {
  const module = await root.descend(parseModuleAddress(scope));
  const detail = `The configuration has no ${scope}. One of several instances is named with its key.`;
  return module ?? fail("no-such-object", "No such module instance", detail);
}

export async function openConsole(request: Request<ConsoleOptions>): Promise<Console> {
  const stack = openStack(request);
  const { context, pool } = openEngine(stack);
  requireSoundConfig(stack, context.schemas.catalog);
  requireSoundInputs(stack);
  throwErrors(staticErrors(context));
  const state = await readState(stack);
  const root = new ModuleInstance(new RecordedValues(context, new StateIndex(context, state?.objects.values() ?? [])));
  const module = await enter(root, request.scope).catch(async (error: unknown) => {
    await pool.close();
    throw error;
  });
  return {
    evaluate: (text) =>
      toResult<Partial<Answer>>(async () => {
        const found = new Diagnostics();
        const expression = parseExpression({ name: "<console-input>", text }, found);
        throwCollected(found);
        const subject = expression && subjectOfType(expression);
        if (subject) return { type: (await module.value(subject)).type };
        return { value: expression ? await module.value(expression) : unknownValue() };
      }),
    isUnfinished,
    close: () => pool.close(),
  };
}
