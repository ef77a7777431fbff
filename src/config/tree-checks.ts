// The checks that need to see a module together with its caller.
import { formatActionName } from "../addresses/action.js";
import { formatModulePath, formatResourceName, modulePath, within } from "../addresses/instance.js";
import { shortSource } from "../addresses/provider.js";
import { describePlace, type SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Expression } from "../hcl/ast.js";
import { referencesIn, type Reference } from "../lang/references.js";
import { providerKey } from "./blocks/arguments.js";
import { sameText } from "./blocks/top-level.js";
import type { ConfigProblems } from "./blocks/unreadable.js";
import type { ModuleCall, ModuleNode, ProviderReference } from "./model.js";
import { isEmptyBlock, resolveProvider, sourceOf } from "./provider-resolution.js";
import { sameProvider } from "./sources/provider-source.js";
import { moduleAt } from "./tree.js";

/** Terraform takes it as a meta-argument that only silences warnings. */
const HARMLESS_ARGUMENT = "ignore_nested_deprecations";

function checkArguments({ module }: ModuleNode, call: ModuleCall, problems: ConfigProblems): void {
  for (const [name, { range }] of call.arguments) {
    if (module.variables.has(name) || name === HARMLESS_ARGUMENT) continue;
    const hint = suggestion(name, [...module.variables.keys()]);
    problems.defer("Unsupported argument", `An argument named "${name}" is not expected here.${hint}`, range);
  }
  for (const { name, default: fallback } of module.variables.values()) {
    if (fallback || call.arguments.has(name) || call.inDoubt?.includes(name)) continue;
    problems.defer("Missing required argument", `The argument "${name}" is required, but it is not set.`, call.range);
  }
}

/** The first reference behind a variable's value that needs state or a provider. */
function dynamicSource(start: ModuleNode, variable: string): Reference | undefined {
  const pending = new Map<Expression, ModuleNode>();
  const followVariable = ({ call, parent }: ModuleNode, name: string): void => {
    const argument = call?.arguments.get(name);
    if (argument && parent) pending.set(argument, parent);
  };
  followVariable(start, variable);
  for (const [expression, node] of pending) {
    for (const reference of referencesIn(expression)) {
      if (reference.kind === "variable") {
        if (node.module.variables.get(reference.name)?.constant === false) return reference;
        followVariable(node, reference.name);
      } else if (reference.kind === "local") {
        const local = node.module.locals.get(reference.name);
        if (local) pending.set(local.value, node);
      } else if (reference.kind !== "path" && reference.kind !== "terraform") return reference;
    }
  }
  return undefined;
}

function checkConstants(node: ModuleNode, problems: ConfigProblems): void {
  for (const { name, constant } of node.module.variables.values()) {
    const source = constant && dynamicSource(node, name);
    if (!source) continue;
    const detail = `var.${name} of ${formatModulePath(node.path)} has const = true, so its value cannot come from this.`;
    problems.defer("Dynamic value for a constant variable", detail, source.range);
  }
}

/** The nearest call above that repeats the module or makes it wait, neither of which a provider block can follow. */
function restrictingCall(node: ModuleNode): ModuleCall | undefined {
  for (let at: ModuleNode | undefined = node; at?.call; at = at.parent) {
    if (at.call.repetition || at.call.dependsOn.length > 0) return at.call;
  }
  return undefined;
}

function checkOwnProviders(node: ModuleNode, call: ModuleCall, problems: ConfigProblems): void {
  const name = formatModulePath(node.path);
  for (const [key, block] of node.module.providers) {
    if (isEmptyBlock(block)) {
      const detail = `To say that ${name} takes ${key} from its caller, list it in required_providers and remove this block.`;
      problems.warn("invalid-configuration", "Redundant empty provider block", detail, block.range);
      continue;
    }
    const own = `${name} configures ${key} itself, at ${describePlace(block.range)}`;
    const restricting = restrictingCall(node);
    if (restricting) {
      problems.invalid(
        "Module is incompatible with count, for_each, enabled and depends_on",
        `${own}. Move that block to the root module and pass the provider in.`,
        restricting.repetition?.expression.range ?? restricting.range,
      );
    }
    const passed = call.providers?.get(key);
    if (passed)
      problems.invalid("Cannot override provider configuration", `${own}, so none can be passed.`, passed.range);
  }
  for (const [local, { aliases }] of node.module.requiredProviders) {
    for (const key of aliases.map((alias) => `${local}.${alias}`)) {
      if (node.module.providers.has(key) || call.providers?.has(key)) continue;
      const detail = `${name} needs the provider ${key}. Pass one under that name in "providers".`;
      problems.invalid("Missing required provider configuration", detail, call.range);
    }
  }
}

function checkPassedProviders(node: ModuleNode, parent: ModuleNode, call: ModuleCall, problems: ConfigProblems): void {
  const { module } = node;
  const name = formatModulePath(node.path);
  for (const [key, passed] of call.providers ?? []) {
    const [local = "", alias] = key.split(".");
    const requirement = module.requiredProviders.get(local);
    const [wanted, given] = [sourceOf(module, local), sourceOf(parent.module, passed.name)];
    const declared = alias === undefined ? !!requirement?.range : requirement?.aliases.includes(alias);
    if (!declared && !module.providers.has(key)) {
      const where = alias === undefined ? "required_providers" : "configuration_aliases";
      const detail = `${name} does not declare the provider ${key}. Add it to that module's ${where}.`;
      problems.warn("invalid-configuration", "Reference to undefined provider", detail, passed.range);
    }
    if (!sameProvider(wanted, given)) {
      const detail =
        `In ${name}, ${local} means ${shortSource(wanted)}, but ${providerKey(passed)} is ${shortSource(given)}. ` +
        "Both modules must name the same source in required_providers.";
      problems.invalid("Provider type mismatch", detail, passed.range);
    }
  }
}

/** `user` is the resource or call that holds the reference. */
function checkProviderUse(
  node: ModuleNode,
  reference: ProviderReference,
  user: Pick<ModuleCall, "range" | "repetition">,
  problems: ConfigProblems,
): void {
  if (reference.alias === undefined) return;
  const key = providerKey(reference);
  const range = reference.range ?? user.range;
  const forEach = node.module.providers.get(key)?.forEach;
  if (reference.key && !forEach) {
    const detail = `${key} has no for_each in this module, so it takes no instance key.`;
    problems.invalid("Invalid provider configuration reference", detail, range);
  } else if (forEach && !reference.key) {
    const detail = `${key} has for_each, so choose one of its instances, as in ${key}["name"].`;
    problems.invalid("Invalid provider configuration reference", detail, range);
  } else if (
    forEach &&
    user.repetition?.kind === "for_each" &&
    sameText(forEach.range, user.repetition.expression.range)
  ) {
    const detail = "A provider instance must outlive the objects that it manages, so removing a key would strand them.";
    problems.warn("invalid-configuration", "Provider configuration for_each matches its user's", detail, forEach.range);
  }
  const declared = node.module.requiredProviders.get(reference.name)?.aliases.includes(reference.alias);
  if (declared || node.call?.providers?.has(key) || resolveProvider(node, reference)) return;
  const detail = `No provider ${key} is configured in this module or passed to it.`;
  const hint = suggestion(key, [...node.module.providers.keys()]);
  problems.defer("Provider configuration not present", detail + hint, range);
}

function checkRequirements({ module }: ModuleNode, problems: ConfigProblems): void {
  const seen = new Map<string, Readonly<{ name: string; range?: SourceRange }>>();
  for (const [name, { source, range }] of module.requiredProviders) {
    const first = seen.get(source);
    if (!first) seen.set(source, { name, range });
    else {
      const detail = `${shortSource(source)} goes by both "${first.name}" and "${name}" here. Use one name for it.`;
      problems.warn("invalid-configuration", "Duplicate required provider", detail, range ?? first.range);
    }
  }
}

function checkRemoved(node: ModuleNode, problems: ConfigProblems): void {
  for (const { from, range } of node.module.removed) {
    const path = modulePath(from.module);
    const target = moduleAt(node, path);
    const resource = from.resource && formatResourceName(from.resource);
    if (!target || (resource && !target.module.resources.has(resource))) continue;
    const address = resource ? within(formatModulePath(path), resource) : formatModulePath(path);
    const detail = `${address} is still in the configuration. Delete either its block or this one.`;
    problems.defer(`Removed ${resource ? "resource" : "module"} block still exists`, detail, range, "invalid-move");
  }
}

function checkTriggers({ module }: ModuleNode, problems: ConfigProblems): void {
  const triggers = [...module.resources.values()].flatMap(({ actionTriggers }) => actionTriggers);
  for (const reference of triggers.flatMap(({ actions }) => actions)) {
    const name = formatActionName(reference);
    if (module.actions.has(name)) continue;
    const detail = `This module has no sound block for ${name}.${suggestion(name, [...module.actions.keys()])}`;
    problems.defer("Reference to undeclared action", detail, reference.range, "invalid-reference");
  }
}

function checkChildOnly({ module }: ModuleNode, problems: ConfigProblems): void {
  if (module.backend) {
    const detail = "Only the root module chooses the backend, so this block has no effect.";
    problems.warn("invalid-configuration", "Backend configuration ignored", detail, module.backend.range);
  }
}

export function checkModule(node: ModuleNode, problems: ConfigProblems): void {
  const { module, parent, call } = node;
  checkRequirements(node, problems);
  checkRemoved(node, problems);
  for (const resource of module.resources.values()) checkProviderUse(node, resource.provider, resource, problems);
  for (const action of module.actions.values()) checkProviderUse(node, action.provider, action, problems);
  checkTriggers(node, problems);
  for (const inner of module.calls.values()) {
    for (const passed of inner.providers?.values() ?? []) checkProviderUse(node, passed, inner, problems);
  }
  if (!parent || !call) return;
  checkChildOnly(node, problems);
  checkArguments(node, call, problems);
  checkConstants(node, problems);
  checkOwnProviders(node, call, problems);
  checkPassedProviders(node, parent, call, problems);
}
