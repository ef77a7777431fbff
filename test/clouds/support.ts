// Real providers from the mirror, and short names for the tables.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { createCatalog } from "../../src/providers/catalog.js";
import type { Provider } from "../../src/providers/provider.js";
import { fromPlain } from "../../src/values/plain.js";
import { coerceToSchema } from "../../src/values/schema.js";
import type { Value } from "../../src/values/value.js";
import { engineEnv, mirror } from "../support/tools.js";

export const sourceOf = (name: string) => `registry.opentofu.org/hashicorp/${name}`;

/** The newest version in the mirror. */
function binaryOf(source: string) {
  const version = join(mirror, source, readdirSync(join(mirror, source)).sort().at(-1)!);
  const platform = join(version, readdirSync(version)[0]!);
  return join(platform, readdirSync(platform)[0]!);
}

export function openProviders(env: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "clouds-"));
  const catalog = createCatalog({
    dir,
    env: { ...engineEnv(dir), ...env },
    cacheDir: undefined,
    locate: (source) => ({ kind: "executable", source, path: binaryOf(source), verify: async () => {} }),
    readRemoteState: () => Promise.reject(new Error("not used")),
  });
  return {
    dir,
    schema: (name: string) => catalog.schema(sourceOf(name)),
    start: (name: string) => catalog.start(sourceOf(name)),
    async close() {
      await catalog.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export const settingsOf = (provider: Provider, given: object) =>
  coerceToSchema(fromPlain(given), provider.schema.settings) as Value;

export async function configure(provider: Provider, given: object) {
  const settings = settingsOf(provider, given);
  const errors = (await provider.configure(settings)).diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(JSON.stringify(errors));
  return settings;
}
