// A record that cannot be read holds back only itself and what it needs, as long as the fault lies with that record.
import type { ProviderAddress } from "../../addresses/provider.js";
import { warning } from "../../base/diagnostic.js";
import { ignoreErrors } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import { textOfFailure } from "../../clients/replies.js";
import type { PriorReader } from "../../prior/reader.js";
import type { PriorObject } from "../../prior/refresh.js";
import { keyOf } from "../../state/state.js";

/** How a provider does with all its objects that the plan covers. */
type Showing = "reads some" | "has only one" | "reads none";

const showings = new WeakMap<ProviderClient, Promise<Showing>>();

async function showingOf({ index, covers, refresher }: PriorReader, provider: ProviderAddress): Promise<Showing> {
  const objects = index.usersOf(provider).filter((object) => object.address.mode === "managed" && covers(object));
  for (const object of objects) {
    const prior = await refresher.examined(object).catch(ignoreErrors);
    if (prior && !prior.doubt) return "reads some";
  }
  return objects.length === 1 ? "has only one" : "reads none";
}

/** Why the object cannot be read, if the plan can go on without it. A provider that reads nothing stops the plan. */
export async function whyUnread(reader: PriorReader, { doubt, object }: PriorObject): Promise<string | undefined> {
  if (doubt?.kind !== "failed" || ["unreachable", "expired"].includes(doubt.failure.verdict)) return undefined;
  const client = await reader.clients.before(object.provider);
  if (!client.ready) return undefined;
  const showing = await getOrCreate(showings, client, () => showingOf(reader, object.provider));
  // With nothing to compare, only the kind of error shows that the sign-in is not at fault.
  if (showing === "reads none" || (showing === "has only one" && doubt.failure.verdict !== "unknown")) return undefined;
  // The fault may lie in this process, as when its sign-in has ended. The deletes get a new one, as a saved plan's do.
  reader.clients.pool.stopSharing(client);
  const why = textOfFailure(doubt.failure);
  const detail = `${keyOf(object)} stays in state, with all that it needs. The rest is deleted.\n\n${why}`;
  reader.context.diagnostics.warnOnce(warning("provider-error", "An object cannot be read", detail));
  return why;
}
