import { OPENTOFU_REGISTRY, type ProviderAddress, type ProviderSource } from "../addresses/provider.js";
import type { Expression } from "../hcl/ast.js";
import { providerKey } from "./blocks/arguments.js";
import type { Module, ModuleCall, ModuleNode, ProviderBlock, ProviderReference } from "./model.js";
import { impliedSource, sameProvider } from "./sources/provider-source.js";
import { moduleAt } from "./tree.js";

/** The expression that picks an instance, the module in whose scope it stands, and the call if it is in `providers`. */
export type ProviderInstanceKey = Readonly<{ expression: Expression; node: ModuleNode; call?: ModuleCall }>;

export type ResolvedProvider = Readonly<{
  /** The module that owns the configuration; the root for an implied, empty one. */
  node: ModuleNode;
  block?: ProviderBlock;
  source: ProviderSource;
  alias?: string;
  key?: ProviderInstanceKey;
}>;

export function sourceOf(module: Module, localName: string): ProviderSource {
  return module.requiredProviders.get(localName)?.source ?? impliedSource(localName, OPENTOFU_REGISTRY);
}

/** An empty block in a child module is the old way to say that the caller may pass that provider in. */
export function isEmptyBlock({ body, forEach }: ProviderBlock): boolean {
  const { attributes, blocks } = body.survey();
  return !forEach && attributes.size === 0 && blocks.length === 0;
}

function blockFor(module: Module, source: ProviderSource, alias: string | undefined): ProviderBlock | undefined {
  for (const block of module.providers.values()) {
    if (block.alias === alias && sameProvider(sourceOf(module, block.name), source)) return block;
  }
  return undefined;
}

function passedFor(node: ModuleNode, source: ProviderSource, alias: string | undefined): ProviderReference | undefined {
  for (const [key, reference] of node.call?.providers ?? []) {
    const [name = "", passedAlias] = key.split(".");
    if (passedAlias === alias && sameProvider(sourceOf(node.module, name), source)) return reference;
  }
  return undefined;
}

/** Modules may call one provider by different local names, so the search goes by source. */
function search(start: ResolvedProvider): ResolvedProvider | undefined {
  let { node, source, alias, key, block } = start;
  for (;;) {
    block ??= blockFor(node.module, source, alias);
    const passed = passedFor(node, source, alias);
    if (block && !(passed && isEmptyBlock(block))) {
      return { node, block, source: sourceOf(node.module, block.name), alias, key };
    }
    if (!passed && alias !== undefined) return undefined;
    if (!node.parent) return { node, source, key };
    if (passed?.key) key = { expression: passed.key, node: node.parent, call: node.call };
    if (passed) source = sourceOf(node.parent.module, passed.name);
    alias = passed?.alias;
    node = node.parent;
    block = passed && node.module.providers.get(providerKey(passed));
  }
}

/** The configuration that a reference in this module leads to. Undefined for an alias that does not exist. */
export function resolveProvider(node: ModuleNode, reference: ProviderReference): ResolvedProvider | undefined {
  return search({
    node,
    block: node.module.providers.get(providerKey(reference)),
    source: sourceOf(node.module, reference.name),
    alias: reference.alias,
    key: reference.key && { expression: reference.key, node },
  });
}

/** The block for a provider that state names. Either public registry's name matches. */
export function findProviderBlock(
  root: ModuleNode,
  { module, source, alias }: ProviderAddress,
): Readonly<{ node: ModuleNode; block: ProviderBlock }> | undefined {
  const owner = moduleAt(root, module);
  if (!owner || !(blockFor(owner.module, source, alias) ?? passedFor(owner, source, alias))) return undefined;
  const found = search({ node: owner, source, alias });
  return found?.block && { node: found.node, block: found.block };
}
