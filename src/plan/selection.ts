// `-target` and `-exclude`: which part of the stack a plan covers.
import { formatConfigResource, formatModule, modulePath, type InstanceAddress } from "../addresses/instance.js";
import { targetContains, type Target } from "../addresses/target.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { providerDeclaration } from "./access/settings.js";
import type { RunContext } from "./context.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { remember } from "./remember.js";
import { declarationOf, type StateIndex } from "./state-index.js";

export type Scoping = Readonly<{ targets: readonly Target[]; excludes: readonly Target[] }>;

export function isWhole({ targets, excludes }: Scoping): boolean {
  return targets.length + excludes.length === 0;
}

const matches = (list: readonly Target[], address: InstanceAddress): boolean =>
  list.some((target) => targetContains(target, address));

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

/** For a plan that builds: a target brings what it needs, and an exclusion takes along what needs it. */
export class Selection {
  /** Declarations that some target names. */
  readonly #named = new Set<ConfigNode>();
  /** Declarations that are in, or out, with all their instances. */
  readonly #needed = new Set<ConfigNode>();
  readonly #dropped = new Set<ConfigNode>();

  constructor(
    private readonly context: RunContext,
    private readonly scoping: Scoping,
  ) {
    if (isWhole(scoping)) return;
    const { graph, needs } = context;
    const all = graph.all();
    for (const node of all) {
      const named = [...scoping.targets, ...scoping.excludes].filter((target) => touches(target, node));
      if (named.length > 0) this.#named.add(node);
      if (scoping.excludes.length > 0 && named.some(namesAllInstances)) this.#dropped.add(node);
    }
    if (scoping.targets.length > 0) {
      for (const node of this.#named) for (const need of needs.of(node)) this.#needed.add(need.node);
      return;
    }
    const users = all.filter(
      (node) => node.kind !== "output" && needs.of(node).some((need) => this.#named.has(need.node)),
    );
    for (const node of users) this.#dropped.add(node);
  }

  /** Whether the plan asks for a declaration of its own accord. */
  wants(node: ConfigNode): boolean {
    if (isWhole(this.scoping)) return true;
    if (node.kind === "resource") return this.#covers(node);
    if (node.kind === "call") {
      if (this.scoping.excludes.length > 0) return this.#covers(node);
      const prefix = `${node.address.replace(/ .*/, "")}.`;
      return [...this.#named, ...this.#needed].some(({ address }) => address.startsWith(prefix));
    }
    if (node.kind !== "output" || node.module.parent) return false;
    const needs = this.context.needs.of(node);
    return needs.length > 0 && needs.every((need) => this.#covers(need.node));
  }

  includes(address: InstanceAddress): boolean {
    const { targets, excludes } = this.scoping;
    if (isWhole(this.scoping)) return true;
    const node = declarationOf(this.context, address)?.node;
    if (excludes.length > 0) return !matches(excludes, address) && !(node && this.#dropped.has(node));
    return matches(targets, address) || (node !== undefined && this.#needed.has(node) && !this.#named.has(node));
  }

  #covers(node: ConfigNode): boolean {
    if (this.scoping.excludes.length > 0) return !this.#dropped.has(node);
    return this.#named.has(node) || this.#needed.has(node);
  }
}

/** For a destroy: a target takes along what depends on it, and an exclusion keeps what it depends on. Gives keys. */
export function selectForDestroy(
  context: RunContext,
  index: StateIndex,
  objects: readonly StoredObject[],
  scoping: Scoping,
): Set<string> {
  if (isWhole(scoping)) return new Set(objects.map(keyOf));
  const { needs } = context;
  const byResource = new Map<string, StoredObject[]>();
  const byDependency = new Map<string, StoredObject[]>();
  const dependencies = new Map<StoredObject, Set<string>>();
  for (const object of objects) {
    const nodes = [declarationOf(context, object.address), providerDeclaration(context, index.providerOf(object))];
    const all = new Set([...object.dependencies, ...nodes.flatMap((one) => (one ? needs.addresses(one.node) : []))]);
    dependencies.set(object, all);
    remember(byResource, formatConfigResource(object.address), () => []).push(object);
    for (const dependency of all) remember(byDependency, dependency, () => []).push(object);
  }

  const targeting = scoping.targets.length > 0;
  const reached = new Set(
    objects.filter(({ address }) => matches(targeting ? scoping.targets : scoping.excludes, address)),
  );
  const followed = new Set<string>();
  for (const from of reached) {
    const module = formatModule(from.address.module);
    const path = modulePath(from.address.module).join();
    for (const resource of targeting ? [formatConfigResource(from.address)] : (dependencies.get(from) ?? [])) {
      if (followed.has(`${module} ${resource}`)) continue;
      followed.add(`${module} ${resource}`);
      for (const other of (targeting ? byDependency : byResource).get(resource) ?? []) {
        const inSibling =
          modulePath(other.address.module).join() === path && formatModule(other.address.module) !== module;
        if (!inSibling) reached.add(other);
      }
    }
  }
  return new Set(objects.filter((object) => reached.has(object) === targeting).map(keyOf));
}
