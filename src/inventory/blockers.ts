// Names what holds an object that the cloud refuses to delete.
import type { ProviderClient } from "../clients/client.js";
import { lookUp } from "../clients/lookup.js";
import { Lister } from "../clients/queries.js";
import { isOneOf, textsAt, textsOf } from "../clouds/attributes.js";
import type { BlockerSearch } from "../clouds/cloud.js";
import type { Query } from "../clouds/relations.js";
import { inventoryOf } from "../clouds/rules/relations.js";
import { cloudOf } from "../clouds/tables/registry.js";
import type { Classification } from "../clouds/verdict.js";
import type { Provider } from "../providers/provider.js";
import { within } from "../providers/within.js";
import { compareText } from "../values/text.js";
import { isMapping, objectValue, stringValue, type Value } from "../values/value.js";

/** What holds an object that could not be deleted. */
export type Blocker = Readonly<{
  id: string;
  /** Such as `network interface (left by a cluster)`. */
  description?: string;
  /** Its key when it is in state. Otherwise rewild will never delete it. */
  key?: string;
}>;

/** The report must not wait for a provider that keeps retrying a look-up. */
const SEARCH_LIMIT_MS = 20_000;
/** Each description costs a call. */
const MOST_DESCRIBED = 10;

async function search(
  provider: Provider,
  value: Value,
  rule: BlockerSearch,
  found: Map<string, Blocker>,
): Promise<void> {
  const own = new Set(["id", ...(rule.except ?? [])].flatMap((path) => textsAt(value, path)));
  const ids = textsOf((await lookUp(provider, rule, value)).found).filter((id) => !own.has(id));
  for (const id of ids) found.set(id, { id, description: rule.finds });

  const { describedBy } = rule;
  if (!describedBy || !isMapping(value)) return;
  await Promise.all(
    ids.slice(0, MOST_DESCRIBED).map(async (id) => {
      const blocker = objectValue(new Map(value.entries).set("id", stringValue(id)));
      const [detail] = textsOf((await lookUp(provider, describedBy, blocker)).found);
      if (detail !== undefined) found.set(id, { id, description: `${rule.finds} (${detail})` });
    }),
  );
}

/** A provider that gives up waiting often loses the cloud's refusal, which leaves an unknown error. */
export const mayBeHeld = ({ verdict }: Classification): boolean => verdict === "blocked" || verdict === "unknown";

/** Those that the error names, or else those that the provider can find. A look-up that fails finds nothing. */
export async function findBlockers(
  client: ProviderClient,
  type: string,
  value: Value,
  named: readonly Blocker[],
): Promise<Blocker[]> {
  const stuck = named.length === 0 ? await findStuckContents(client, type, value) : [];
  if (stuck.length > 0) return stuck;
  const provider = await client.process();
  const found = new Map(named.map((blocker) => [blocker.id, blocker]));
  const rules =
    found.size === 0 ? (cloudOf(provider.source)?.blockers ?? []).filter(({ types }) => isOneOf(types, type)) : [];
  const searchAll = (): Promise<unknown> => Promise.all(rules.map((rule) => search(provider, value, rule, found)));
  await client.limited({ sort: "blockers" }, () => within(SEARCH_LIMIT_MS, searchAll(), client.context.clock));
  return [...found.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Why a container's delete does not finish: what is left inside, and what holds each, such as a finalizer. */
async function findStuckContents(client: ProviderClient, type: string, value: Value): Promise<Blocker[]> {
  const inventory = inventoryOf({ provider: client.address, address: { type }, value });
  if (!inventory) return [];
  const lister = new Lister(client, "once");
  const [found, summaries]: [Blocker[], Blocker[]] = [[], []];
  // One slow listing must not lose what the others have found.
  const gather = (queries: readonly Query[], into: Blocker[]): Promise<void>[] =>
    queries.map(async (query) => {
      const { items } = await lister.list([query]);
      for (const { name, heldBy } of items) if (heldBy !== undefined) into.push({ id: name, description: heldBy });
    });
  const listings = [
    ...gather(inventory.explains?.(value) ?? [], summaries),
    ...gather(inventory.queries(value), found),
  ];
  await within(SEARCH_LIMIT_MS, Promise.all(listings), client.context.clock);
  return (found.length > 0 ? found : summaries).toSorted((a, b) => compareText(a.id, b.id));
}
