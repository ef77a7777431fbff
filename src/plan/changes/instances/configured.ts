import type { ProviderAddress } from "../../../addresses/provider.js";
import { refuseEphemeral } from "../../../clients/proposal.js";
import { valueOf } from "../../../evaluate/module-instance.js";
import { providerFor } from "../../../evaluate/provider-settings.js";
import { checkPreconditions, type ResourceInstance } from "../../../evaluate/instances/resource-instance.js";
import type { ResourceSchema } from "../../../providers/provider.js";
import type { ConfigNode } from "../../../references/graph.js";
import type { Value } from "../../../values/value.js";

/** An instance with its block evaluated. */
export type Configured = ResourceInstance &
  Readonly<{ node: ConfigNode; provider: ProviderAddress; schema: ResourceSchema; config: Value }>;

/** The preconditions come first, since they may guard against what would fail in the arguments. */
export async function configure(place: ResourceInstance): Promise<Configured> {
  const { module, resource, instance, address } = place;
  const { context } = module.resources;
  await checkPreconditions(place);
  const provider = await providerFor(module, resource, instance);
  const schema = await context.schemas.resource(provider.source, resource);
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  refuseEphemeral(resource, schema.block, config);
  const node = context.graph.resource(module.node, resource);
  return { module, resource, instance, address, node, provider, schema, config };
}
