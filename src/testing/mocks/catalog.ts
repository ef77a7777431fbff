// Each mock is a provider with a source of its own. State then tells real objects from mocked ones, and nothing that
// is known of a cloud, such as its guards or its scope, is applied to a mock.
import { isMock, MOCK_HOST, providerType, type ProviderSource } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { mockedType, type Mock, type Override } from "../../config/tests/model.js";
import type { Provider, ProviderCatalog, ProviderSchema } from "../../providers/provider.js";
import { MockProvider, mockSchema, type MockValues } from "./provider.js";

type StandIn = Readonly<{ real: ProviderSource; values: MockValues }>;

/** The mocks of one run block. */
export class Mocks {
  readonly #standIns = new Map<ProviderSource, StandIn>();
  readonly #sources = new Map<Mock | Override, Map<ProviderSource, ProviderSource>>();

  /** The source of the provider that answers as this block says, in place of the real one. */
  sourceFor(block: Mock | Override, real: ProviderSource): ProviderSource {
    const sources = getOrCreate(this.#sources, block, () => new Map<ProviderSource, ProviderSource>());
    return getOrCreate(sources, real, () => {
      const source = `${MOCK_HOST}/${this.#standIns.size + 1}/mock-${providerType(real)}`;
      const values: MockValues = (mode, type) =>
        "defaults" in block ? block.defaults.get(mockedType(mode, type)) : block.values;
      this.#standIns.set(source, { real, values });
      return source;
    });
  }

  /** The catalog with these mocks beside its own providers. */
  addTo(catalog: ProviderCatalog): ProviderCatalog {
    const standIns = this.#standIns;
    const processes = new Map<ProviderSource, Promise<Provider>>();
    const schemaOf = async ({ real }: StandIn): Promise<ProviderSchema> => mockSchema(await catalog.schema(real));
    return {
      canonical: (source) => (isMock(source) ? source : catalog.canonical(source)),
      isInstalled: (source) => isMock(source) || catalog.isInstalled(source),
      version: (source) => (isMock(source) ? undefined : catalog.version(source)),
      warm(source, options) {
        if (!isMock(source)) catalog.warm(source, options);
      },
      schema(source) {
        const standIn = standIns.get(source);
        return standIn ? schemaOf(standIn) : catalog.schema(source);
      },
      variableNames: async (source) => (isMock(source) ? undefined : await catalog.variableNames?.(source)),
      async start(source, options) {
        const standIn = standIns.get(source);
        if (!standIn) return catalog.start(source, options);
        const real = (): Promise<Provider> => getOrCreate(processes, standIn.real, () => catalog.start(standIn.real));
        return new MockProvider(source, await schemaOf(standIn), real, standIn.values);
      },
      close: () => catalog.close(),
    };
  }
}
