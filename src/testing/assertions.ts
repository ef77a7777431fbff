// Evaluates a run block's assertions over what it planned or applied.
import {
  formatResource,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../addresses/instance.js";
import { fail, problem, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, NO_ERRORS, settleAll } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { suggestion } from "../base/suggest.js";
import type { Condition, Module, Resource } from "../config/model.js";
import type { Values } from "../config/tests/model.js";
import { evaluateAs, messageText } from "../evaluate/conditions.js";
import { collect } from "../evaluate/instances/expansion.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { declaredMarks } from "../evaluate/named-values.js";
import type { EvalContext, Evaluated, ResourceValues } from "../evaluate/resource-values.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { Reference } from "../lang/reference.js";
import { referencesIn } from "../lang/references.js";
import type { Plan } from "../plan/plan.js";
import { ConfigGraph } from "../references/graph.js";
import { conditionExpressions } from "../references/uses.js";
import { withMarks } from "../values/marks.js";
import { BOOL, STRING } from "../values/types.js";
import { EPHEMERAL, nullValue, unknownValue, type Value } from "../values/value.js";
import { withTestNames } from "./configuration.js";
import type { StateAfterRun } from "./results.js";
import type { TestVariables } from "./variables.js";

/** What a run block came to. Values carry their marks. */
export type Outcome = Readonly<{
  phase: "plan" | "apply";
  objects: Iterable<readonly [InstanceAddress, Value]>;
  outputs: Values;
}>;

function markedOutputs(module: Module, valueOf: (name: string) => Value): Values {
  return new Map([...module.outputs].map(([name, output]) => [name, withMarks(valueOf(name), declaredMarks(output))]));
}

export function plannedOutcome({ config, priorState, priorValues, changes, outputs }: Plan): Outcome {
  const objects = new Map<string, readonly [InstanceAddress, Value]>();
  for (const [key, { address, deposed }] of priorState.objects) {
    if (!deposed) objects.set(key, [address, priorValues.get(key) ?? unknownValue()]);
  }
  for (const { key, address, action, after } of changes) {
    if (action === "delete" || action === "forget") objects.delete(key);
    else objects.set(key, [address, after]);
  }
  const planned = new Map(outputs.map(({ name, after }) => [name, after]));
  const valueOf = (name: string): Value => planned.get(name) ?? priorState.outputs.get(name)?.value ?? nullValue();
  return { phase: "plan", objects: objects.values(), outputs: markedOutputs(config.root.module, valueOf) };
}

export function appliedOutcome(module: Module, { state, values }: StateAfterRun): Outcome {
  const objects = [...state.objects].flatMap(([key, { address, deposed }]) =>
    deposed ? [] : [[address, values.get(key) ?? unknownValue()] as const],
  );
  const outputs = markedOutputs(module, (name) => state.outputs.get(name)?.value ?? nullValue());
  return { phase: "apply", objects, outputs };
}

export class OutcomeValues implements ResourceValues {
  readonly salvages = false;
  readonly functions: FunctionContext;
  readonly #resources = new Map<string, Map<InstanceKey, Value>>();

  constructor(
    readonly context: EvalContext,
    { phase, objects }: Outcome,
  ) {
    this.functions = { ...context.functions, phase };
    for (const [address, value] of objects)
      getOrCreate(this.#resources, formatResource(address), () => new Map<InstanceKey, Value>()).set(
        address.key,
        value,
      );
  }

  resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const values = this.#resources.get(within(module.text, formatResourceName(resource)));
    const value = withMarks(
      collect(resource.repetition, values ?? new Map()),
      resource.mode === "ephemeral" ? EPHEMERAL : 0,
    );
    return Promise.resolve({ value, errors: NO_ERRORS });
  }
}

function outputIn({ outputs }: Outcome, reference: Reference): Value | undefined {
  if (reference.kind !== "resource" || formatResourceName({ ...reference.resource, name: "" }) !== "output.")
    return undefined;
  const { name } = reference.resource;
  const detail = `The module under test has no output "${name}".${suggestion(name, [...outputs.keys()])}`;
  return (
    outputs.get(name) ?? fail("invalid-reference", "Reference to undeclared output value", detail, reference.range)
  );
}

async function check(root: ModuleInstance, { condition, message }: Condition): Promise<Diagnostic[]> {
  const [result, text] = await settleAll([evaluateAs(root, condition, BOOL), evaluateAs(root, message, STRING)]);
  if (result?.kind === "bool" && result.value) return [];
  const unknown = "It depends on a value that is not known until apply. Use command = apply, or mock the value.";
  const failure =
    result?.kind === "bool" && text
      ? problem("assertion-failed", "Test assertion failed", messageText(text), condition.range)
      : problem("value-not-available", "Unknown condition value", unknown, condition.range);
  return [{ ...failure, values: root.valuesIn(condition) }];
}

/** Gives a diagnostic for each assertion that is false, or that cannot be evaluated. */
export async function checkAssertions(
  assertions: readonly Condition[],
  context: EvalContext,
  variables: TestVariables,
  outcome: Outcome,
): Promise<Diagnostic[]> {
  if (assertions.length === 0) return [];
  const references = conditionExpressions(assertions).flatMap((part) => referencesIn(part));
  const resolve = (reference: Reference): Value | undefined => {
    const value = outputIn(outcome, reference) ?? variables.resolve(reference);
    if (value) context.secrets.learn(value);
    return value;
  };
  const graph = new ConfigGraph(withTestNames(context.graph.root, references, resolve));
  const root = new ModuleInstance(new OutcomeValues({ ...context, graph }, outcome));
  return (await Promise.all(assertions.map((assertion) => check(root, assertion).catch(errorsOf)))).flat();
}
