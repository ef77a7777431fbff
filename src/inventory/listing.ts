// Whether a container holds something that the plan does not delete.
import { append } from "../base/maps.js";
import { lookUp } from "../clients/lookup.js";
import { isOneOf, textAt, textsOf, valuesAt } from "../clouds/attributes.js";
import type { AttributePath, Listing } from "../clouds/cloud.js";
import type { Provider } from "../providers/provider.js";
import type { Value } from "../values/value.js";

type Managed = Readonly<{ type: string; value: Value }>;
type Members = NonNullable<Listing["members"]>;
type ItemsByContainer = Map<string, string[]>;

export type ListingRequest = Readonly<{
  provider: Provider;
  value: Value;
  /** The provider's objects that the same plan deletes. Pass one array for all requests: it is indexed once. */
  managed: readonly Managed[];
}>;

const indexes = new WeakMap<readonly Managed[], Map<Members, ItemsByContainer>>();

function indexItems(managed: readonly Managed[], members: Members): ItemsByContainer {
  const items: ItemsByContainer = new Map();
  for (const { type, value } of managed) {
    if (!isOneOf(members.types, type)) continue;
    const container = textAt(value, members.container);
    const key = members.keyOf(value);
    if (container !== undefined && key !== undefined) append(items, container, key);
  }
  return items;
}

/** The names of the items in the container that the same plan deletes. */
function managedItems({ managed, value }: ListingRequest, { members }: Listing): ReadonlySet<string> {
  if (!members) return new Set();
  const byMembers = indexes.get(managed) ?? new Map<Members, ItemsByContainer>();
  const items = byMembers.get(members) ?? indexItems(managed, members);
  indexes.set(managed, byMembers.set(members, items));
  return new Set(items.get(textAt(value, members.of) ?? ""));
}

/** A listing that fails reveals nothing. The cloud still refuses the delete of a container that is not empty. */
export async function holdsOthers(request: ListingRequest, revealedBy: Listing | AttributePath): Promise<boolean> {
  const { provider, value } = request;
  if (typeof revealedBy === "string") {
    return valuesAt(value, revealedBy).some((count) => count.kind === "number" && count.value !== 0);
  }
  const { keyOf, limit } = revealedBy;
  const ours = managedItems(request, revealedBy);
  // One more than ours is enough to show another.
  const bound = limit === undefined ? {} : { [limit]: ours.size + 1 };
  const lookup = { ...revealedBy, arguments: { ...revealedBy.arguments, ...bound } };
  const { found = [] } = await lookUp(provider, lookup, value);
  const keys = keyOf ? found.flatMap((item) => keyOf(item, value) ?? []) : textsOf(found);
  return keys.some((key) => !ours.has(key));
}
