import { shortSource, type ProviderSource } from "../../addresses/provider.js";
import type { Value } from "../../values/value.js";
import { valueOf, type ModuleInstance } from "../evaluation/module-instance.js";
import { providerSchema } from "../stored-values.js";

/** The module's `provider_meta` block for a provider, which goes with each call about one of its resources. */
export async function providerMeta(module: ModuleInstance, source: ProviderSource): Promise<Value | undefined> {
  const { providerMeta: blocks, requiredProviders } = module.node.module;
  for (const [name, body] of blocks) {
    if (shortSource(requiredProviders.get(name)?.source ?? "") !== shortSource(source)) continue;
    const { meta } = await providerSchema(module.world.context, source);
    if (meta) return valueOf(await module.decode(body, meta));
  }
  return undefined;
}
