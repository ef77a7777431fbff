// Each mock is a provider with a source of its own. State then tells real objects from mocked ones, and nothing that
// is known of a cloud, such as its guards or its scope, is applied to a mock.
import { isMock, MOCK_HOST, providerType, type ProviderSource } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { mockedType, type Mock, type Override, type RunBlock } from "../../config/tests/model.js";
import { parseTarget } from "../../lang/parse-address.js";
import type { Provider, ProviderCatalog, ProviderSchema } from "../../providers/provider.js";
import { covers, refuseUncovered } from "./overrides.js";
import { MockProvider, mockSchema, type MockValues } from "./provider.js";

type StandIn = Readonly<{ real: ProviderSource; values: MockValues }>;

/** The mocks of one run block. */
export class Mocks {
  readonly #standIns = new Map<ProviderSource, StandIn>();
  readonly #sources = new Map<Mock | Override | undefined, Map<ProviderSource, ProviderSource>>();

  constructor(private readonly command: RunBlock["command"]) {}

  /** The source of the provider that answers in place of the real one, as the overrides say, and else the mock. */
  sourceFor(real: ProviderSource, mock: Mock | undefined, overrides: readonly Override[] = []): ProviderSource {
    const sources = getOrCreate(this.#sources, overrides[0] ?? mock, () => new Map<ProviderSource, ProviderSource>());
    return getOrCreate(sources, real, () => {
      const source = `${MOCK_HOST}/${this.#standIns.size + 1}/mock-${providerType(real)}`;
      const values: MockValues = (mode, type, address) => {
        const override = overrides.find((one) => address === undefined || covers(one, parseTarget(address)));
        if (!override && !mock) refuseUncovered(address ?? type);
        const given = override ?? mock?.defaults.get(mockedType(mode, type));
        // A block that applies ends with the same values either way.
        const isLater = this.command === "plan" && (given?.during ?? mock?.during) === "apply";
        return { values: given?.values ?? new Map(), lenient: given?.shared, isLater };
      };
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
      variableNames: async (source) => (isMock(source) ? undefined : await catalog.variableNames(source)),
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
