// The objects in state, grouped as planning asks for them, each with its place in today's configuration.
import { formatModule, formatResource, type InstanceKey } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress, type ProviderSource } from "../addresses/provider.js";
import { append, getOrCreate } from "../base/maps.js";
import { resolveProvider } from "../config/provider-resolution.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import type { StoredObject } from "../state/state.js";

export class StateIndex {
  readonly #byResource = new Map<string, StoredObject[]>();
  readonly #byProvider = new Map<string, StoredObject[]>();
  readonly #moduleKeys = new Map<string, Set<InstanceKey>>();
  readonly #providers = new Map<StoredObject, ProviderAddress>();

  constructor(context: EvalContext, objects: Iterable<StoredObject>) {
    const names = new Map<ProviderSource, ProviderSource>();
    const named = (source: ProviderSource): ProviderSource =>
      getOrCreate(names, source, () => context.schemas.catalog.canonical(source));
    for (const object of objects) append(this.#byResource, formatResource(object.address), object);

    for (const siblings of this.#byResource.values()) {
      const shared = new Map<ProviderAddress, Readonly<{ address: ProviderAddress; users: StoredObject[] }>>();
      for (const object of siblings) {
        const { address, users } = getOrCreate(shared, object.provider, () => {
          const found = todaysProvider(context, object);
          const provider = { ...found, source: named(found.source) };
          return { address: provider, users: getOrCreate(this.#byProvider, formatProvider(provider), () => []) };
        });
        this.#providers.set(object, address);
        users.push(object);
      }
      const module = siblings[0]?.address.module ?? [];
      for (const [depth, { name, key }] of module.entries()) {
        getOrCreate(this.#moduleKeys, `${formatModule(module.slice(0, depth))} ${name}`, () => new Set()).add(key);
      }
    }
  }

  get objects(): Iterable<StoredObject> {
    return this.#providers.keys();
  }

  /** Current and deposed, for a resource such as `module.a[0].aws_vpc.main`. */
  objectsOf(resource: string): readonly StoredObject[] {
    return this.#byResource.get(resource) ?? [];
  }

  usersOf(provider: ProviderAddress): readonly StoredObject[] {
    return this.#byProvider.get(formatProvider(provider)) ?? [];
  }

  providerOf(object: StoredObject): ProviderAddress {
    return this.#providers.get(object) ?? object.provider;
  }

  moduleKeys(parent: string, call: string): ReadonlySet<InstanceKey> | undefined {
    return this.#moduleKeys.get(`${parent} ${call}`);
  }
}

/** The resource's block decides while there is one; after that, state does. */
function todaysProvider(context: EvalContext, object: StoredObject): ProviderAddress {
  const declared = context.graph.declarationOf(object.address);
  const resolved = declared && resolveProvider(declared.module, declared.resource.provider);
  if (!resolved) return object.provider;
  const { node, source, alias, block } = resolved;
  // With its block gone, a module's own provider would resolve to the default one, which may sign in elsewhere.
  if (!block && (object.provider.alias !== undefined || object.provider.module.length > 0)) return object.provider;
  return { module: node.path, source, alias, key: block?.forEach ? object.provider.key : undefined };
}
