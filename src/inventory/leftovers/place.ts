// Where a provider is signed in. Evidence that was gathered in one place says nothing of another.
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import { readDataSource } from "../../clients/lookup.js";
import { textsAt } from "../../clouds/attributes.js";
import type { Tags } from "../../clouds/leftovers.js";
import { hasTags } from "../../clouds/rules/tags.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { Finder } from "./finder.js";

/** Nothing when some part of it cannot be told. It is empty for a provider of which nothing is known. */
async function askPlace(finder: Finder): Promise<Tags | undefined> {
  const { address, settings, context } = finder.client;
  const dimensions = (cloudOf(address.source)?.dimensions ?? []).map(async ({ name, signedIn }) => {
    if (typeof signedIn === "function") return [name, signedIn(settings, context.env)] as const;
    const { dataSource, attributes } = signedIn;
    const { found } = await finder.ask(dataSource, (provider) => readDataSource(provider, dataSource, {}));
    return [name, found && attributes.flatMap((path) => textsAt(found, path))[0]] as const;
  });
  const others = Object.entries(finder.table.place ?? {}).map(
    async ([name, lookup]) => [name, await finder.lookUp(lookup)] as const,
  );
  const parts = await Promise.all([...dimensions, ...others]);
  const known = parts.flatMap(([name, value]) => (value === undefined ? [] : [[name, value] as const]));
  return known.length === parts.length ? Object.fromEntries(known) : undefined;
}

const places = new WeakMap<ProviderClient, Promise<Tags | undefined>>();
const callers = new WeakMap<ProviderClient, Promise<string | undefined>>();

export function placeOf(finder: Finder): Promise<Tags | undefined> {
  return getOrCreate(places, finder.client, async () => {
    const place = await askPlace(finder);
    if (!place) places.delete(finder.client);
    return place;
  });
}

export function callerOf(finder: Finder): Promise<string | undefined> {
  const { caller } = finder.table;
  return getOrCreate(callers, finder.client, async () => caller && (await finder.lookUp(caller)));
}

export const describePlace = (place: Tags): string =>
  Object.entries(place)
    .map((part) => part.join(" "))
    .join(", ");

/** Says how the two differ, if they do. */
export function placeConflict(recorded: Tags, current: Tags): string | undefined {
  if (hasTags(current, recorded)) return undefined;
  return `it was in ${describePlace(recorded)}, and the provider is signed in to ${describePlace(current)}`;
}
