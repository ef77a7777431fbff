import type { InstanceAddress } from "../addresses/instance.js";
import { shortSource, type ProviderSource } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import type { RunContext } from "../evaluate/context.js";
import { valueOf, type ModuleInstance } from "../evaluate/module-instance.js";
import { providerSchema } from "../evaluate/schemas.js";
import type { Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { declarationOf } from "./state-index.js";

/** The module's `provider_meta` block for a provider, which goes with each call about one of its resources. */
export async function providerMeta(module: ModuleInstance, source: ProviderSource): Promise<Value | undefined> {
  const { providerMeta: blocks, requiredProviders } = module.node.module;
  for (const [name, body] of blocks) {
    if (shortSource(requiredProviders.get(name)?.source ?? "") !== shortSource(source)) continue;
    const { meta } = await providerSchema(module.resources.context, source);
    if (meta) return valueOf(await module.decode(body, meta));
  }
  return undefined;
}

/**
 * The same for reading or deleting an object in state. As in OpenTofu, one whose block is gone has none.
 * A block that cannot be evaluated is left out, since it must not stop a teardown.
 */
export async function priorMeta(
  { context, clients }: Readonly<{ context: RunContext; clients: ProviderClients }>,
  address: InstanceAddress,
  source: ProviderSource,
): Promise<Value | undefined> {
  if (!declarationOf(context, address)?.module.module.providerMeta.size) return undefined;
  const module = await clients.prior.root().descend(address.module).catch(ignoreErrors);
  return module && providerMeta(module, source).catch(ignoreErrors);
}
