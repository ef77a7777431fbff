// An object that is gone, or a data source's last answer, may be all that says where a provider points. Its record stays
// in state while that provider has objects there, or a run that ends early would leave a stack that no destroy can reach.
import { formatConfigResource } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import type { ConfigGraph } from "../references/graph.js";
import type { State, StoredObject } from "../state/state.js";

/** Those of `dropped` from which the providers of the objects in `state` get their settings. */
export function stillNeeded(
  graph: ConfigGraph,
  state: State,
  dropped: ReadonlySet<StoredObject>,
): ReadonlySet<StoredObject> {
  if (dropped.size === 0) return dropped;
  const providers = new Set<ProviderAddress>();
  for (const object of state.objects.values()) {
    if (object.address.mode === "managed" && !dropped.has(object)) providers.add(object.provider);
  }
  const blocks = new Set([...providers].flatMap((provider) => graph.providerDeclaration(provider)?.node ?? []));
  const needed = new Set([...blocks].flatMap((block) => graph.needs.addresses(block)));
  return new Set([...dropped].filter(({ address, deposed }) => !deposed && needed.has(formatConfigResource(address))));
}
