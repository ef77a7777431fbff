// `-target` and `-exclude`: which part of the stack a plan covers.
import {
  formatConfigResource,
  formatInstance,
  formatModule,
  formatResource,
  modulePath,
  type InstanceAddress,
} from "../addresses/instance.js";
import { targetContains, type Target } from "../addresses/target.js";
import { warning } from "../base/diagnostic.js";
import { suggestion } from "../base/suggest.js";
import type { ModuleNode } from "../config/model.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import type { ConfigNode } from "../references/graph.js";

export type Targeting = Readonly<{ targets: readonly Target[]; excludes: readonly Target[] }>;

export const WHOLE: Targeting = { targets: [], excludes: [] };

export function isWhole({ targets, excludes }: Targeting): boolean {
  return targets.length + excludes.length === 0;
}

export function matches(targets: readonly Target[], address: InstanceAddress): boolean {
  return targets.some((target) => targetContains(target, address));
}

/** For `-replace`, where an address without a key does not stand for all instances. */
export function namesInstance(target: Target, address: InstanceAddress): boolean {
  return target.key === address.key && targetContains(target, address);
}

export function formatTarget({ module, resource, key }: Target): string {
  return resource ? formatInstance({ ...resource, module, key }) : formatModule(module);
}

/** Whether a target names some instance of a declaration. */
function touches({ module, resource }: Target, node: ConfigNode): boolean {
  const path = node.kind === "call" ? [...node.module.path, node.call.name] : node.module.path;
  if (!modulePath(module).every((name, depth) => path[depth] === name)) return false;
  if (!resource) return true;
  if (node.kind !== "resource" || module.length !== path.length) return false;
  const { mode, type, name } = node.resource;
  return resource.mode === mode && resource.type === type && resource.name === name;
}

const namesAllInstances = ({ module, key }: Target): boolean =>
  key === undefined && module.every((step) => step.key === undefined);

/** Whether the target names a block whole, which it does even when that has no instances. */
export function namesDeclaration({ graph }: EvalContext, target: Target): boolean {
  return namesAllInstances(target) && graph.all().some((node) => touches(target, node));
}

/**
 * A slip in `-exclude` would delete what it was meant to keep, so an address that names none of the instances is
 * pointed out. The stock engines pass over it, which is why this is no error.
 */
export function warnOfUnmatched(
  context: EvalContext,
  targeting: Targeting,
  instances: readonly InstanceAddress[],
): void {
  const flag = targeting.excludes.length > 0 ? "-exclude" : "-target";
  const effect = targeting.excludes.length > 0 ? "keeps nothing out of the plan" : "adds nothing to the plan";
  for (const target of [...targeting.targets, ...targeting.excludes]) {
    if (instances.some((address) => targetContains(target, address))) continue;
    const text = formatTarget(target);
    const alike = instances.flatMap((address) =>
      target.resource ? [formatResource(address), formatInstance(address)] : formatModule(address.module),
    );
    const keyless = instances.find((address) => formatConfigResource(address) === text);
    const hint = keyless
      ? ` A module with several instances needs its key, as in ${formatResource(keyless)}.`
      : suggestion(text, new Set(alike));
    context.diagnostics.warnOnce(
      warning("no-such-object", `An address in ${flag} names nothing`, `${flag}=${text} ${effect}.${hint}`),
    );
  }
}

/** For a plan that builds: a target brings what it needs, and an exclusion takes along what needs it. */
export class Selection {
  /** Declarations that some target names. */
  readonly #named = new Set<ConfigNode>();
  /** Declarations that are in, or out, with all their instances. */
  readonly #needed = new Set<ConfigNode>();
  readonly #dropped = new Set<ConfigNode>();
  /** The modules that hold, at any depth, something that is named or needed. */
  readonly #entered = new Set<ModuleNode>();

  constructor(
    private readonly context: EvalContext,
    private readonly targeting: Targeting,
  ) {
    if (isWhole(targeting)) return;
    const { graph } = context;
    const all = graph.all();
    for (const node of all) {
      const named = [...targeting.targets, ...targeting.excludes].filter((target) => touches(target, node));
      if (named.length > 0) this.#named.add(node);
      if (targeting.excludes.length > 0 && named.some(namesAllInstances)) this.#dropped.add(node);
    }
    if (targeting.targets.length > 0) {
      for (const node of this.#named) for (const need of graph.needs.of(node)) this.#needed.add(need.node);
      for (const { module } of [...this.#named, ...this.#needed]) this.#entered.add(module);
      for (const { parent } of this.#entered) if (parent) this.#entered.add(parent);
      return;
    }
    const users = all.filter(
      (node) => node.kind !== "output" && graph.needs.of(node).some((need) => this.#named.has(need.node)),
    );
    for (const node of users) this.#dropped.add(node);
  }

  /** Whether the plan asks for a declaration of its own accord. */
  wants(node: ConfigNode): boolean {
    if (isWhole(this.targeting)) return true;
    if (node.kind === "resource") return this.#covers(node);
    if (node.kind === "call") {
      if (this.targeting.excludes.length > 0) return this.#covers(node);
      const called = node.module.children.get(node.call.name);
      return called !== undefined && this.#entered.has(called);
    }
    if (node.kind !== "output" || node.module.parent) return false;
    const needs = this.context.graph.needs.of(node);
    return needs.length > 0 && needs.every((need) => this.#covers(need.node));
  }

  includes(address: InstanceAddress): boolean {
    const { targets, excludes } = this.targeting;
    if (isWhole(this.targeting)) return true;
    const node = this.context.graph.declarationOf(address)?.node;
    if (excludes.length > 0) return !matches(excludes, address) && !(node && this.#dropped.has(node));
    return matches(targets, address) || (node !== undefined && this.#needed.has(node) && !this.#named.has(node));
  }

  #covers(node: ConfigNode): boolean {
    if (this.targeting.excludes.length > 0) return !this.#dropped.has(node);
    return this.#named.has(node) || this.#needed.has(node);
  }
}
