import type { ProviderSource } from "../../addresses/provider.js";
import { requiredSources } from "../../config/tree.js";
import { openCatalog } from "../../install/catalog.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { readState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openStack } from "../../run/stack.js";

/** The schema of every provider that the configuration or the state uses. */
export function providerSchemas(
  options: StackOptions,
): Promise<Result<{ schemas: ReadonlyMap<ProviderSource, ProviderSchema> }>> {
  return toResult(async (diagnostics) => {
    const stack = openStack(options);
    const schemas = new Map<ProviderSource, ProviderSchema>();
    diagnostics.addAll(stack.config.problems.filter((problem) => !stack.config.deferred.has(problem)));
    if (diagnostics.hasErrors) return { schemas };
    const sources = new Set(requiredSources(stack.config));
    for (const { provider } of (await readState(stack))?.objects.values() ?? []) sources.add(provider.source);
    const catalog = openCatalog(stack);
    try {
      for (const source of sources) schemas.set(catalog.canonical(source), await catalog.schema(source));
    } finally {
      await catalog.close();
    }
    return { schemas };
  });
}
