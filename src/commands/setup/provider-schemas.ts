import type { ProviderSource } from "../../addresses/provider.js";
import { requiredSources } from "../../config/tree.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { readState } from "../../run/open-state.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";

export type ProviderSchemas = Readonly<{ schemas: ReadonlyMap<ProviderSource, ProviderSchema> }>;

/** The schema of every provider that the configuration or the state uses. */
export async function providerSchemas(request: Request): Promise<ProviderSchemas> {
  const { diagnostics } = request;
  const stack = openStack(request);
  const schemas = new Map<ProviderSource, ProviderSchema>();
  diagnostics.addAll(stack.config.problems.filter((problem) => !stack.config.deferred.has(problem)));
  if (diagnostics.hasErrors) return { schemas };
  const sources = new Set(requiredSources(stack.config));
  for (const { provider } of (await readState(stack))?.objects.values() ?? []) sources.add(provider.source);
  const catalog = request.host.openCatalog(stack);
  try {
    for (const source of sources) schemas.set(catalog.canonical(source), await catalog.schema(source));
  } finally {
    await catalog.close();
  }
  return { schemas };
}
