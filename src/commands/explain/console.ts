// Evaluates expressions against the configuration, and the state as it stands or as a plan would leave it.
import { formatResourceName, within } from "../../addresses/instance.js";
import { NO_ERRORS, orThrow, throwErrors } from "../../base/errors.js";
import { storedValue } from "../../clients/records.js";
import type { Resource } from "../../config/model.js";
import { collect } from "../../evaluate/instances/expansion.js";
import { ModuleInstance } from "../../evaluate/module-instance.js";
import type { EvalContext, Evaluated, ResourceValues } from "../../evaluate/resource-values.js";
import type { Expression } from "../../hcl/ast.js";
import { isUnfinished, parseExpression } from "../../hcl/parse.js";
import type { FunctionContext } from "../../lang/functions/function.js";
import { parseModuleAddress } from "../../lang/parse-address.js";
import { staticErrors } from "../../plan/changes/validation.js";
import { StateIndex } from "../../prior/state-index.js";
import { moduleInstanceAt } from "../../prior/values.js";
import { readState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { withPlanOf } from "../../run/pipeline.js";
import { requireSoundConfig, requireSoundInputs } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import { openEngine } from "../../run/run.js";
import { openStack, type Stack } from "../../run/stack.js";
import { OutcomeValues, plannedOutcome } from "../../testing/assertions.js";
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

export type ConsoleOptions = StackOptions &
  Readonly<{
    /** The address of the module instance whose names expressions see. Default: the root module. */
    scope?: string;
    /** Makes a plan first, and gives each object the value that it plans. */
    plan?: boolean;
  }>;

async function valuesFor(stack: Stack, context: EvalContext, plans = false): Promise<ResourceValues> {
  if (!plans)
    return new RecordedValues(context, new StateIndex(context, (await readState(stack))?.objects.values() ?? []));
  const request = { ...stack.request, lock: false };
  const planning = { ...stack, request, secrets: context.secrets };
  return new OutcomeValues(context, await withPlanOf(planning, request, "explain", ({ plan }) => plannedOutcome(plan)));
}

export async function openConsole(request: Request<ConsoleOptions>): Promise<Console> {
  const stack = openStack(request);
  const { context, pool } = openEngine(stack);
  requireSoundConfig(stack, context.schemas.catalog);
  requireSoundInputs(stack);
  throwErrors(staticErrors(context));
  const root = new ModuleInstance(await valuesFor(stack, context, request.plan));
  const module = await moduleInstanceAt(root, parseModuleAddress(request.scope ?? "")).catch(async (error: unknown) => {
    await pool.close();
    throw error;
  });
  return {
    evaluate: (text) =>
      toResult<Partial<Answer>>(async () => {
        const expression = orThrow((found) => parseExpression({ name: "<console-input>", text }, found));
        const subject = expression && subjectOfType(expression);
        if (subject) return { type: (await module.value(subject)).type };
        return { value: expression ? await module.value(expression) : unknownValue() };
      }),
    isUnfinished,
    close: () => pool.close(),
  };
}
