import { BUILT_IN_PROVIDER, type ProviderSource } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import { BUILT_IN_SCHEMA, BUILT_IN_SCHEMA_WITH_STORE, BuiltInProvider } from "./built-in/provider.js";
import type { RemoteStateReader } from "./built-in/remote-state.js";
import type { ProviderLocator } from "./locator.js";
import { PluginPool, type PoolOptions } from "./plugin/pool.js";
import type { ProviderCatalog } from "./provider.js";

export type CatalogOptions = PoolOptions &
  Readonly<{
    locate: ProviderLocator;
    readRemoteState: RemoteStateReader;
    /** Whether `terraform_data` takes a `store` block. */
    usesStore?: boolean;
  }>;

export function createCatalog(options: CatalogOptions): ProviderCatalog {
  /** Under every spelling that was asked for. */
  const pools = new Map<ProviderSource, PluginPool>();

  const builtIn = options.usesStore ? BUILT_IN_SCHEMA_WITH_STORE : BUILT_IN_SCHEMA;

  function poolFor(source: ProviderSource): PluginPool {
    let pool = pools.get(source);
    if (!pool) {
      const location = options.locate(source);
      pool = pools.get(location.source) ?? new PluginPool(location, options);
      pools.set(source, pool).set(location.source, pool);
    }
    return pool;
  }

  function installedPool(source: ProviderSource): PluginPool | undefined {
    if (source === BUILT_IN_PROVIDER) return undefined;
    try {
      return poolFor(source);
    } catch (error) {
      return ignoreErrors(error);
    }
  }

  return {
    canonical: (source) => installedPool(source)?.location.source ?? source,
    isInstalled: (source) => source === BUILT_IN_PROVIDER || installedPool(source) !== undefined,
    version(source) {
      const location = installedPool(source)?.location;
      return location?.kind === "executable" ? location.version : undefined;
    },
    warm: (source, startOptions = {}) => installedPool(source)?.warm(startOptions),
    schema: async (source) => (source === BUILT_IN_PROVIDER ? builtIn : await poolFor(source).schema()),
    variableNames: async (source) => await installedPool(source)?.variableNames(),
    start: async (source, startOptions = {}) =>
      source === BUILT_IN_PROVIDER
        ? new BuiltInProvider(options.readRemoteState, builtIn)
        : await poolFor(source).start(startOptions),
    async close() {
      await Promise.all([...new Set(pools.values())].map((pool) => pool.close()));
    },
  };
}
