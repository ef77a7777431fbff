// `replace_triggered_by`.
import { formatResourceName, within } from "../addresses/instance.js";
import type { Resource } from "../config/model.js";
import { fail } from "../diagnostics/diagnostic.js";
import type { Expression, Step } from "../hcl/ast.js";
import { nativeForm } from "../hcl/static.js";
import { referencesIn } from "../lang/references.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { valueAt } from "../values/path.js";
import { nullValue, type PathStep } from "../values/value.js";
import type { Instance } from "./evaluation/expansion.js";
import type { ModuleInstance } from "./evaluation/module-instance.js";
import { throwFaults } from "./faults.js";
import { isReplace, type Change } from "./plan.js";

function refuse({ range }: Expression, detail: string): never {
  return fail("Invalid replace_triggered_by expression", detail, range);
}

async function pathStep(module: ModuleInstance, step: Step, instance: Instance, whole: Expression): Promise<PathStep> {
  if (step.kind === "splat") return refuse(whole, "A splat cannot be used here.");
  if (step.kind === "attribute") return step.name;
  return { key: step.kind === "key" ? step.key : await module.value(step.key, instance) };
}

async function fires(
  module: ModuleInstance,
  expression: Expression,
  instance: Instance,
  changesOf: (resource: string) => readonly Change[],
): Promise<boolean> {
  const [reference] = referencesIn(expression.kind === "access" ? expression.source : expression);
  const node = reference && module.target(reference);
  if (reference?.kind !== "resource" || !node) return refuse(expression, "This must refer to a managed resource.");
  throwFaults((await module.cell(node)).faults);

  const path = [...reference.rest];
  for (const step of expression.kind === "access" ? expression.steps : [])
    path.push(await pathStep(module, step, instance, expression));
  const [first] = path;
  const key = typeof first === "object" && "value" in first.key ? first.key.value : undefined;
  const inside = key === undefined ? path : path.slice(1);
  const changes = changesOf(within(module.text, formatResourceName(reference.resource))).filter(
    ({ address, deposed }) => !deposed && (key === undefined || address.key === key),
  );
  if (key !== undefined && changes.length === 0) {
    return refuse(expression, `The plan has no ${formatResourceName(reference.resource)}${JSON.stringify([key])}.`);
  }
  return changes.some(({ action, before, after }) => {
    if (action !== "update" && !isReplace(action)) return false;
    if (inside.length === 0) return true;
    const [old = nullValue(), next = nullValue()] = [before, after].map((value) => valueAt(value, inside));
    return !isWhollyKnown(next) || !identical(old, next);
  });
}

export async function isTriggered(
  module: ModuleInstance,
  { replaceTriggeredBy }: Resource,
  instance: Instance,
  changesOf: (resource: string) => readonly Change[],
): Promise<boolean> {
  for (const expression of replaceTriggeredBy) {
    if (await fires(module, nativeForm(expression), instance, changesOf)) return true;
  }
  return false;
}
