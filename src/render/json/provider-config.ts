// The `provider_config` of a plan's JSON, and the key under which each resource finds its provider there.
import { formatModulePath } from "../../addresses/instance.js";
import { providerType, type ProviderSource } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { providerKey } from "../../config/blocks/arguments.js";
import type { ModuleNode, ProviderReference } from "../../config/model.js";
import { sourceOf } from "../../config/provider-resolution.js";
import { formatConstraints } from "../../config/sources/version.js";
import { allModules, providerConstraints } from "../../config/tree.js";
import type { ProviderSchema } from "../../providers/provider.js";
import type { WritableJson } from "../../values/json-text.js";
import { sortedByKey } from "../../values/text.js";
import { expressionsJson } from "./expressions.js";
import { mapJson, unlessEmpty, type JsonFields } from "./values.js";

type Entry = Readonly<{
  source: ProviderSource;
  fields: JsonFields;
  /** The key of the entry that it takes its configuration from. Only those without one are listed. */
  from?: string;
}>;

function keyIn(node: ModuleNode, name: string): string {
  return `${node.path.length > 0 ? `${formatModulePath(node.path)}:` : ""}${name}`;
}

/** The providers that a module's own blocks use, whether or not it declares them. */
function usedSources({ module, children }: ModuleNode): Set<ProviderSource> {
  const imported = module.imports.map(({ to, provider }) => {
    const name = provider?.name ?? to.type.replace(/_.*/, "");
    const inside = [...children.values()].flatMap((child) => allModules(child)).map((one) => one.module);
    return sourceOf([module, ...inside].find(({ requiredProviders }) => requiredProviders.has(name)) ?? module, name);
  });
  const named = [
    ...[...module.resources.values(), ...module.actions.values()].map(({ provider }) => provider),
    ...module.providers.values(),
  ];
  return new Set([...named.map(({ name }) => sourceOf(module, name)), ...imported]);
}

/**
 * As in OpenTofu, a module inherits only from an entry of its direct caller. Below a module that has none, a provider
 * is listed anew, although it is set up as the one further up.
 */
export class ProviderConfigs {
  readonly #entries = new Map<string, Entry>();

  constructor(
    root: ModuleNode,
    private readonly schemas: ReadonlyMap<ProviderSource, ProviderSchema> | undefined,
  ) {
    for (const node of allModules(root)) this.#addModule(node);
  }

  keyOf(node: ModuleNode, reference: ProviderReference): string {
    const key = keyIn(node, providerKey(reference));
    return this.#entries.get(key)?.from ?? key;
  }

  json(): Map<string, WritableJson> {
    return mapJson(sortedByKey(this.#entries), ({ fields, from }) => (from === undefined ? fields : undefined));
  }

  #origin({ parent }: ModuleNode, name: string, source: ProviderSource): string | undefined {
    const key = parent && keyIn(parent, name);
    const entry = key === undefined ? undefined : this.#entries.get(key);
    return entry?.source === source ? (entry.from ?? key) : undefined;
  }

  #addModule(node: ModuleNode): void {
    const { module, call } = node;
    const constraints = providerConstraints([module]);
    const entryFor = (name: string, source: ProviderSource, more: JsonFields = {}): Entry => ({
      source,
      fields: {
        name,
        full_name: source,
        version_constraint: formatConstraints(constraints.get(source) ?? []) || undefined,
        module_address: formatModulePath(node.path) || undefined,
        ...more,
      },
    });
    const offer = (name: string, entry: Entry): unknown => getOrCreate(this.#entries, keyIn(node, name), () => entry);
    const inherit = (name: string, source: ProviderSource, more?: JsonFields): unknown =>
      offer(name, { ...entryFor(name, source, more), from: this.#origin(node, name, source) });

    for (const [key, { name, alias, body }] of module.providers) {
      const source = sourceOf(module, name);
      const expressions = this.schemas && unlessEmpty(expressionsJson(body, this.schemas.get(source)?.settings));
      offer(key, entryFor(name, source, { alias, expressions }));
    }
    for (const [key, passed] of call?.providers ?? []) {
      const source = sourceOf(module, key.replace(/\..*/, ""));
      const from = this.#origin(node, providerKey(passed), source);
      offer(key, { ...entryFor(key, source, { version_constraint: undefined }), from });
    }
    for (const [name, { source, aliases, range }] of module.requiredProviders) {
      for (const alias of aliases) offer(`${name}.${alias}`, entryFor(name, source));
      if (range) inherit(name, source);
    }
    const used = usedSources(node);
    for (const source of used) {
      // Of several providers of one type, the type stands for the one that has it as its local name.
      const named = sourceOf(module, providerType(source));
      inherit(providerType(source), used.has(named) ? named : source, { version_constraint: undefined });
    }
  }
}
