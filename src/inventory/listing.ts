// What a container holds that the plan does not delete, where the cloud would refuse to delete it.
import { append, getOrCreate, memoised } from "../base/maps.js";
import { lookUp, type Answer } from "../clients/lookup.js";
import type { Listed } from "../clients/queries.js";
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
  /** Makes a call, perhaps more than once. */
  ask?: <T>(call: () => Promise<Answer<T>>) => Promise<Answer<T>>;
  /** The provider's objects that the same plan deletes. Pass one array for all requests: it is indexed once. */
  managed: readonly Managed[];
}>;

const MOST_NAMED = 10;

const indexesOf = memoised<readonly Managed[], Map<Members, ItemsByContainer>>(() => new Map());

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
  const items = getOrCreate(indexesOf(managed), members, () => indexItems(managed, members));
  return new Set(items.get(textAt(value, members.of) ?? ""));
}

/** An error by which a listing says that the container itself is gone. */
const GONE = /NoSuch\w+|NotFound|Error 404|doesn't exist/;

export async function listOthers(
  request: ListingRequest,
  revealedBy: Listing | AttributePath,
): Promise<Listed<string>> {
  const { provider, value, ask = (call) => call() } = request;
  if (typeof revealedBy === "string") {
    const isEmpty = !valuesAt(value, revealedBy).some((count) => count.kind === "number" && count.value !== 0);
    return { status: isEmpty ? "complete" : "cut-short", items: [] };
  }
  // An older provider cannot list them. Then, as for a type with no listing, only the cloud can tell.
  if (!provider.schema.resource(revealedBy.mode ?? "data", revealedBy.dataSource))
    return { status: "complete", items: [] };
  const { keyOf, limit } = revealedBy;
  const ours = managedItems(request, revealedBy);
  const most = limit === undefined ? Infinity : ours.size + MOST_NAMED;
  const lookup = { ...revealedBy, arguments: { ...revealedBy.arguments, ...(limit && { [limit]: most }) } };
  const { found, error } = await ask(() => lookUp(provider, lookup, value));
  if (error !== undefined)
    return GONE.test(error) ? { status: "complete", items: [] } : { status: "failed", error, items: [] };
  const keys = keyOf ? found.flatMap((item) => keyOf(item, value) ?? []) : textsOf(found);
  return { status: found.length >= most ? "cut-short" : "complete", items: keys.filter((key) => !ours.has(key)) };
}

/** The first few names of a listing, within a sentence. */
export function inWords(names: readonly string[], isWhole = true): string {
  const rest = names.length - MOST_NAMED;
  const more = rest > 0 ? ` and ${rest} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + (isWhole ? more : " and perhaps more");
}
