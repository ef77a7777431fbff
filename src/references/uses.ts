// What each declaration refers to, as written.
import { formatActionName } from "../addresses/action.js";
import { formatModulePath, formatResourceName, within } from "../addresses/instance.js";
import { groupBy, memoised } from "../base/maps.js";
import { isDestroyEvent } from "../config/blocks/actions.js";
import type { Action, ActionTrigger, Condition, Import, ModuleNode, Resource } from "../config/model.js";
import { resolveProvider } from "../config/provider-resolution.js";
import type { Expression } from "../hcl/ast.js";
import { nativeForm } from "../hcl/static.js";
import { referencesIn, referencesInBody, type Reference } from "../lang/references.js";
import type { Declaration } from "./graph.js";

/**
 * - `value`: the declaration's own value is made from it.
 * - `shape`: it decides which instances exist, or through which provider.
 * - `depends_on`: order alone.
 * - `validation`: a variable's validation.
 * - `lifecycle`: conditions, provisioners, imports, and the actions of a create or an update.
 * - `action`: what runs when the object is deleted needs it, so it orders deletes as `depends_on` does.
 * - `trigger`: `replace_triggered_by`.
 * - `member`: the rest of a module that is referred to whole.
 */
export type Role = "value" | "shape" | "depends_on" | "validation" | "lifecycle" | "action" | "trigger" | "member";

/** `scope` is the module in which the references are written. */
export type Use = Readonly<{ role: Role; scope: ModuleNode; references: readonly Reference[] }>;

export function conditionExpressions(conditions: readonly Condition[]): Expression[] {
  return conditions.flatMap(({ condition, message }) => [condition, message]);
}

function importExpressions({ to, id, identity, forEach }: Import): Expression[] {
  return [...to.module.map(({ key }) => key), to.key, id, identity, forEach].filter((part) => part !== undefined);
}

const importsByResource = memoised((imports: readonly Import[]) =>
  groupBy(imports, ({ to }) => within(formatModulePath(to.module.map((step) => step.name)), `${to.type}.${to.name}`)),
);

/** `owner` is the module in which the block is written. */
export type PlacedImport = Readonly<{ block: Import; owner: ModuleNode }>;

/** The import blocks that name some instance of the resource, in its own module or in one above. */
export function importsOf(node: ModuleNode, resource: Resource): readonly PlacedImport[] {
  const found: PlacedImport[] = [];
  for (let owner = resource.mode === "managed" ? node : undefined; owner; owner = owner.parent) {
    const { imports } = owner.module;
    if (imports.length === 0) continue;

    const address = within(formatModulePath(node.path.slice(owner.path.length)), formatResourceName(resource));
    for (const block of importsByResource(imports).get(address) ?? []) found.push({ block, owner });
  }
  return found;
}

function use(role: Role, scope: ModuleNode, expressions: readonly (Expression | undefined)[]): Use {
  return { role, scope, references: expressions.flatMap((expression) => (expression ? referencesIn(expression) : [])) };
}

const roleOf = ({ events }: ActionTrigger): Role => (events.some(isDestroyEvent) ? "action" : "lifecycle");

/** An action runs within the step of the object that triggers it, so what it needs, that object needs. */
export function triggeredActions(
  { module }: ModuleNode,
  resource: Resource,
): Readonly<{ action: Action; role: Role }>[] {
  return resource.actionTriggers.flatMap((trigger) =>
    trigger.actions.flatMap((reference) => {
      const action = module.actions.get(formatActionName(reference));
      return action ? { action, role: roleOf(trigger) } : [];
    }),
  );
}

function actionUses(scope: ModuleNode, resource: Resource, isOther: (reference: Reference) => boolean): Use[] {
  const ofTriggers = resource.actionTriggers.map((trigger) => {
    const all = use(roleOf(trigger), scope, [trigger.condition, ...trigger.actions.map(({ key }) => key)]);
    return { ...all, references: all.references.filter(isOther) };
  });
  const ofActions = triggeredActions(scope, resource).flatMap(({ action, role }) => {
    const key = resolveProvider(scope, action.provider)?.key;
    return [
      { role, scope, references: referencesInBody(action.body).filter(isOther) },
      use(role, scope, [action.repetition?.expression]),
      use(role, key?.node ?? scope, [key?.expression]),
    ];
  });
  return [...ofTriggers, ...ofActions];
}

function resourceUses(scope: ModuleNode, resource: Resource): Use[] {
  const name = formatResourceName(resource);
  const isOther = (reference: Reference): boolean =>
    reference.kind !== "resource" || formatResourceName(reference.resource) !== name;
  const afterwards = [
    ...conditionExpressions(resource.postconditions).flatMap((expression) => referencesIn(expression)),
    ...resource.provisioners
      .flatMap(({ body, connections }) => [body, ...connections])
      .flatMap((body) => referencesInBody(body)),
  ].filter(isOther);
  const key = resolveProvider(scope, resource.provider)?.key;
  return [
    { role: "value", scope, references: referencesInBody(resource.body) },
    use("shape", scope, [resource.repetition?.expression]),
    use("shape", key?.node ?? scope, [key?.expression]),
    { role: "depends_on", scope, references: resource.dependsOn },
    { role: "lifecycle", scope, references: afterwards },
    use("lifecycle", scope, [...conditionExpressions(resource.preconditions), resource.preventDestroy]),
    ...actionUses(scope, resource, isOther),
    use("trigger", scope, resource.replaceTriggeredBy.map(nativeForm)),
    ...importsOf(scope, resource).map(({ block, owner }) => use("lifecycle", owner, importExpressions(block))),
  ];
}

export function usesOf(scope: ModuleNode, declaration: Declaration): Use[] {
  switch (declaration.kind) {
    case "variable": {
      const { name, validations } = declaration.variable;
      const { references } = use("validation", scope, conditionExpressions(validations));
      const others = references.filter((reference) => reference.kind !== "variable" || reference.name !== name);
      return [
        use("value", scope.parent ?? scope, [scope.call?.arguments.get(name)]),
        { role: "validation", scope, references: others },
      ];
    }
    case "local":
      return [use("value", scope, [declaration.local.value])];
    case "output":
      return [
        use("value", scope, [declaration.output.value]),
        use("lifecycle", scope, conditionExpressions(declaration.output.preconditions)),
        { role: "depends_on", scope, references: declaration.output.dependsOn },
      ];
    case "resource":
      return resourceUses(scope, declaration.resource);
    case "call":
      return [
        use("shape", scope, [declaration.call.repetition?.expression]),
        { role: "depends_on", scope, references: declaration.call.dependsOn },
      ];
    case "provider":
      return [
        { role: "value", scope, references: referencesInBody(declaration.block.body) },
        use("shape", scope, [declaration.block.forEach]),
      ];
    case "check":
      return [use("lifecycle", scope, conditionExpressions(declaration.check.assertions))];
    case "module":
      return [];
  }
}
