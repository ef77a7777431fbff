// An object that is gone, or a data source's last answer, may be all that says where a provider points. Its record stays
// in state while that provider has objects there, or a run that ends early would leave a stack that no destroy can reach.
import { formatConfigResource } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { append, groupBy } from "../base/maps.js";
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

/** Tells whether objects that get their provider's settings from a record are still in state, as a run deletes them. */
export class SettingsUsers {
  /** The keys of a provider's objects, under each resource that its settings come from. */
  readonly #users = new Map<string, string[][]>();

  constructor(graph: ConfigGraph, prior: State) {
    const managed = [...prior.objects].filter(([, { address }]) => address.mode === "managed");
    for (const objects of groupBy(managed, ([, { provider }]) => formatProvider(provider)).values()) {
      const block = objects[0] && graph.providerDeclaration(objects[0][1].provider)?.node;
      const keys = objects.map(([key]) => key);
      for (const source of block ? graph.needs.addresses(block) : []) append(this.#users, source, keys);
    }
  }

  remain({ address, deposed }: StoredObject, state: State): boolean {
    if (deposed || this.#users.size === 0) return false;
    return (this.#users.get(formatConfigResource(address)) ?? []).some((keys) => {
      while (keys.length > 0 && !state.objects.has(keys.at(-1) ?? "")) keys.pop();
      return keys.length > 0;
    });
  }
}
