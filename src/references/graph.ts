// The configuration as a graph of declarations, joined by references as they are written.
import {
  formatModulePath,
  formatResourceName,
  modulePath,
  within,
  type InstanceAddress,
} from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { present } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import type {
  Check,
  Local,
  ModuleCall,
  ModuleNode,
  Output,
  ProviderBlock,
  Resource,
  Variable,
} from "../config/model.js";
import { findProviderBlock, resolveProvider } from "../config/provider-resolution.js";
import { allModules, moduleAt } from "../config/tree.js";
import { generatedType } from "../hcl/body.js";
import type { Reference } from "../lang/references.js";
import { findCycles, type CycleCheck } from "./cycles.js";
import { Dependencies } from "./dependencies.js";
import { triggeredActions, usesOf, type Role } from "./uses.js";

export type Declaration = Readonly<
  | { kind: "variable"; variable: Variable }
  | { kind: "local"; local: Local }
  | { kind: "output"; output: Output }
  | { kind: "resource"; resource: Resource }
  | { kind: "provider"; block: ProviderBlock }
  | { kind: "check"; check: Check }
  /** Which instances a module call has. */
  | { kind: "call"; call: ModuleCall }
  /** A called module, whole. */
  | { kind: "module"; call: ModuleCall }
>;

/** `name` is within the module, and `address` is from the root. */
export type ConfigNode = Declaration & Readonly<{ module: ModuleNode; name: string; address: string }>;

/** Only instances that share `depth` leading module steps are joined. */
export type Hop = Readonly<{ to: ConfigNode; role: Role; depth: number; range?: SourceRange }>;

export type ResourceDeclaration = Readonly<{ module: ModuleNode; resource: Resource; node: ConfigNode }>;

export type ProviderDeclaration = Readonly<{ block: ProviderBlock; node: ConfigNode }>;

export const callName = (name: string): string => `module.${name} (instances)`;

export function providerName({ name, alias }: ProviderBlock): string {
  return alias ? `provider.${name}.${alias}` : `provider.${name}`;
}

function declarationsIn({ module }: ModuleNode): Map<string, Declaration> {
  const all = new Map<string, Declaration>();
  for (const [name, variable] of module.variables) all.set(`var.${name}`, { kind: "variable", variable });
  for (const [name, local] of module.locals) all.set(`local.${name}`, { kind: "local", local });
  for (const [name, output] of module.outputs) all.set(`output.${name}`, { kind: "output", output });
  for (const [name, resource] of module.resources) all.set(name, { kind: "resource", resource });
  for (const block of module.providers.values()) all.set(providerName(block), { kind: "provider", block });
  for (const [name, check] of module.checks) all.set(`check.${name}`, { kind: "check", check });
  for (const [name, call] of module.calls) {
    all.set(callName(name), { kind: "call", call });
    all.set(`module.${name}`, { kind: "module", call });
  }
  return all;
}

/** The one output that a reference to a module names, if it names one. */
function outputNamedBy(scope: ModuleNode, name: string, { rest }: Reference): string | undefined {
  const repetition = scope.module.calls.get(name)?.repetition;
  const keyed = repetition !== undefined && repetition.kind !== "enabled";
  const step = rest[keyed ? 1 : 0];
  return typeof step === "string" && scope.children.get(name)?.module.outputs.has(step) ? step : undefined;
}

export class ConfigGraph {
  readonly #nodes = new Map<ModuleNode, Map<string, ConfigNode>>();
  readonly #hops = new Map<ConfigNode, readonly Hop[]>();
  readonly needs = new Dependencies(this);
  #cycles: CycleCheck | undefined;

  constructor(readonly root: ModuleNode) {}

  get cycles(): CycleCheck {
    return (this.#cycles ??= findCycles(this));
  }

  declarationOf(address: InstanceAddress): ResourceDeclaration | undefined {
    const module = moduleAt(this.root, modulePath(address.module));
    const resource = module?.module.resources.get(formatResourceName(address));
    return module && resource && { module, resource, node: this.resource(module, resource) };
  }

  providerDeclaration(address: ProviderAddress): ProviderDeclaration | undefined {
    const found = findProviderBlock(this.root, address);
    return found && { block: found.block, node: this.node(found.node, providerName(found.block)) };
  }

  /** Whether an object's block sets an argument; undefined when the block is gone. */
  givesArgument(address: InstanceAddress, name: string): boolean | undefined {
    const written = this.declarationOf(address)?.resource.body.survey();
    if (!written) return undefined;
    const isBlock = written.blocks.some((block) => generatedType(block) === name);
    return isBlock || written.attributes.has(name);
  }

  nodesIn(module: ModuleNode): ReadonlyMap<string, ConfigNode> {
    return getOrCreate(this.#nodes, module, () => {
      const prefix = formatModulePath(module.path);
      const nodes = new Map<string, ConfigNode>();
      for (const [name, declaration] of declarationsIn(module)) {
        nodes.set(name, { ...declaration, module, name, address: within(prefix, name) });
      }
      return nodes;
    });
  }

  all(): ConfigNode[] {
    return [...allModules(this.root)].flatMap((module) => [...this.nodesIn(module).values()]);
  }

  node(module: ModuleNode, name: string): ConfigNode {
    return present(this.nodesIn(module).get(name), name);
  }

  resource(module: ModuleNode, resource: Resource): ConfigNode {
    return this.node(module, formatResourceName(resource));
  }

  /** The declaration that a reference names, if there is one. */
  target(scope: ModuleNode, reference: Reference): ConfigNode | undefined {
    const nodes = this.nodesIn(scope);
    const testName = scope.module.testNames?.get(reference);
    if (testName !== undefined) return nodes.get(`local.${testName}`);
    if (reference.kind === "variable") return nodes.get(`var.${reference.name}`);
    if (reference.kind === "local") return nodes.get(`local.${reference.name}`);
    if (reference.kind === "resource") {
      const node = nodes.get(formatResourceName(reference.resource));
      return node?.kind === "resource" ? node : undefined;
    }
    if (reference.kind !== "module") return undefined;
    const child = scope.children.get(reference.name);
    const output = outputNamedBy(scope, reference.name, reference);
    return child && output ? this.node(child, `output.${output}`) : nodes.get(`module.${reference.name}`);
  }

  hops(node: ConfigNode): readonly Hop[] {
    return getOrCreate(this.#hops, node, () => this.#findHops(node));
  }

  #findHops(node: ConfigNode): Hop[] {
    const { module } = node;
    const hops: Hop[] = [];
    const add = (to: ConfigNode, role: Role, scope: ModuleNode, range?: SourceRange): void => {
      hops.push({ to, role, range, depth: Math.min(module.path.length, scope.path.length) });
    };
    for (const { role, scope, references } of usesOf(module, node)) {
      for (const reference of references) {
        const to = this.target(scope, reference);
        if (to) add(to, role, scope, reference.range);
      }
    }
    if (module.parent && module.call) {
      add(this.node(module.parent, callName(module.call.name)), "shape", module.parent, module.call.range);
    }
    if (node.kind === "resource") {
      const { provider, range } = node.resource;
      const { block, node: owner = module } = resolveProvider(module, provider) ?? {};
      if (block) add(this.node(owner, providerName(block)), "shape", owner, provider.range ?? range);
      for (const { action, role } of triggeredActions(module, node.resource)) {
        const used = resolveProvider(module, action.provider);
        if (used?.block) add(this.node(used.node, providerName(used.block)), role, used.node, action.range);
      }
    }
    if (node.kind === "module") {
      const { name, range } = node.call;
      add(this.node(module, callName(name)), "shape", module, range);
      const child = module.children.get(name);
      for (const member of child ? this.nodesIn(child).values() : []) {
        add(member, member.kind === "output" ? "value" : "member", module, range);
      }
    }
    return hops;
  }
}
