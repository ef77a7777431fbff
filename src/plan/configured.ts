import type { ProviderAddress } from "../addresses/provider.js";
import type { ResourceSchema } from "../providers/provider.js";
import type { Value } from "../values/value.js";
import { providerFor } from "./access/settings.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { valueOf } from "./evaluation/module-instance.js";
import { refuseEphemeral } from "./proposal.js";
import { checkPreconditions, type Place } from "./resource-conditions.js";
import { resourceSchema } from "./stored-values.js";

/** An instance with its block evaluated. */
export type Configured = Place &
  Readonly<{ node: ConfigNode; provider: ProviderAddress; schema: ResourceSchema; config: Value }>;

/** The preconditions come first, since they may guard against what would fail in the arguments. */
export async function configure(place: Place): Promise<Configured> {
  const { module, resource, instance, address } = place;
  const { context } = module.world;
  await checkPreconditions(place);
  const provider = await providerFor(module, resource, instance);
  const schema = await resourceSchema(context, provider.source, resource);
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  refuseEphemeral(resource, schema.block, config);
  const node = context.graph.resource(module.node, resource);
  return { module, resource, instance, address, node, provider, schema, config };
}
