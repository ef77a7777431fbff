import { OPENTOFU_REGISTRY, type ProviderSource } from "../addresses/provider.js";
import { warning, type Diagnostic } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import type { Config, Module, ModuleNode, Resource } from "./model.js";
import { parseModuleSource } from "./sources/module-source.js";
import { parseConstraints, type Constraint } from "./sources/version.js";

/** Each module comes after its parent. */
export function allModules(root: ModuleNode): ModuleNode[] {
  const nodes = [root];
  for (const node of nodes) for (const child of node.children.values()) nodes.push(child);
  return nodes;
}

export function moduleAt(root: ModuleNode, path: readonly string[]): ModuleNode | undefined {
  return path.reduce<ModuleNode | undefined>((node, name) => node?.children.get(name), root);
}

/** A warning of something deprecated in a module. One that a fetched module calls counts as fetched too. */
export function deprecation(node: ModuleNode, summary: string, detail: string, range: SourceRange): Diagnostic {
  let above: ModuleNode | undefined = node;
  while (above?.call && parseModuleSource(above.call.source, OPENTOFU_REGISTRY)?.kind === "local") above = above.parent;
  return { ...warning("deprecated", summary, detail, range), deprecatedIn: above?.call ? "remote" : "local" };
}

/** Every provider that the modules name, the built-in one included, with all the constraints on its version. */
export function providerConstraints(modules: Iterable<Module>): Map<ProviderSource, Constraint[]> {
  const result = new Map<ProviderSource, Constraint[]>();
  for (const requirements of new Set(Array.from(modules, (module) => module.requiredProviders))) {
    for (const { source, versions } of requirements.values()) {
      getOrCreate(result, source, () => []).push(...versions.flatMap((text) => parseConstraints(text) ?? []));
    }
  }
  return result;
}

export function requiredVersions(config: Config): Map<ProviderSource, Constraint[]> {
  return providerConstraints(allModules(config.root).map(({ module }) => module));
}

/** The built-in provider is among them when it is used. */
export function requiredSources(config: Config): ProviderSource[] {
  return [...requiredVersions(config).keys()].sort();
}

/** Whether any `terraform_data` has a `store` block. */
export function usesStore({ root }: Config): boolean {
  const hasStore = ({ type, body }: Resource): boolean => {
    if (type !== "terraform_data") return false;
    const { attributes, blocks } = body.survey();
    // In JSON a block looks like an argument.
    return attributes.has("store") || blocks.some((block) => [block.type, ...block.labels].includes("store"));
  };
  return allModules(root).some(({ module }) => [...module.resources.values()].some(hasStore));
}
