// `replace_triggered_by`.
import { formatKey, within } from "../../../addresses/instance.js";
import { fail } from "../../../base/diagnostic.js";
import { throwErrors } from "../../../base/errors.js";
import { leadingKey, type Instance } from "../../../evaluate/instances/expansion.js";
import type { ModuleInstance } from "../../../evaluate/module-instance.js";
import type { ResourceInstance } from "../../../evaluate/instances/resource-instance.js";
import type { Expression, Step } from "../../../hcl/ast.js";
import { nativeForm } from "../../../hcl/static.js";
import { referencesIn } from "../../../lang/references.js";
import { identical } from "../../../values/equality.js";
import { isWhollyKnown } from "../../../values/inspect.js";
import { valueAt } from "../../../values/path.js";
import { nullValue, type Path, type PathStep } from "../../../values/value.js";
import type { Change } from "../../plan.js";
import { updatesObject, type ChangeSet } from "../change-set.js";

function refuse({ range }: Expression, detail: string): never {
  return fail("invalid-configuration", "Invalid replace_triggered_by expression", detail, range);
}

async function pathStep(module: ModuleInstance, step: Step, instance: Instance, whole: Expression): Promise<PathStep> {
  if (step.kind === "splat") return refuse(whole, "A splat cannot be used here.");
  if (step.kind === "attribute") return step.name;
  return { key: step.kind === "key" ? step.key : await module.value(step.key, instance) };
}

function changesAt(inside: Path, { before, after }: Change): boolean {
  if (inside.length === 0) return true;
  const [old = nullValue(), next = nullValue()] = [before, after].map((value) => valueAt(value, inside));
  return !isWhollyKnown(next) || !identical(old, next);
}

async function fires(
  { module, instance }: ResourceInstance,
  expression: Expression,
  changeSet: ChangeSet,
): Promise<boolean> {
  const [reference] = referencesIn(expression.kind === "access" ? expression.source : expression);
  const node = reference && module.target(reference);
  if (reference?.kind !== "resource" || !node) return refuse(expression, "This must refer to a managed resource.");
  throwErrors((await module.cell(node)).errors);

  const path = [...reference.rest];
  for (const step of expression.kind === "access" ? expression.steps : []) {
    path.push(await pathStep(module, step, instance, expression));
  }
  const resource = within(module.text, node.name);
  const key = leadingKey(path);
  if (key === undefined) return changeSet.updatesFor(resource).some((change) => changesAt(path, change));
  const change = changeSet.changes.get(resource + formatKey(key));
  return change
    ? updatesObject(change) && changesAt(path.slice(1), change)
    : refuse(expression, `The plan has no ${node.name}${formatKey(key)}.`);
}

export async function isTriggered(place: ResourceInstance, changeSet: ChangeSet): Promise<boolean> {
  for (const expression of place.resource.replaceTriggeredBy) {
    if (await fires(place, nativeForm(expression), changeSet)) return true;
  }
  return false;
}
