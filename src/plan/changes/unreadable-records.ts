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

const answering = new WeakMap<ProviderClient, Promise<boolean>>();

async function answersOthers({ index, covers, refresher }: PriorReader, provider: ProviderAddress): Promise<boolean> {
  for (const other of index.usersOf(provider)) {
    if (other.address.mode !== "managed" || !covers(other)) continue;
    const prior = await refresher.examined(other).catch(ignoreErrors);
    if (prior && !prior.doubt) return true;
  }
  return false;
}

/** Why the object cannot be read, if the plan can go on without it. A provider that reads nothing stops the plan. */
export async function whyUnread(reader: PriorReader, { doubt, object }: PriorObject): Promise<string | undefined> {
  if (doubt?.kind !== "failed" || ["unreachable", "expired"].includes(doubt.failure.verdict)) return undefined;
  const client = await reader.clients.before(object.provider);
  if (!client.ready || !(await client.isProved())) return undefined;
  if (!(await getOrCreate(answering, client, () => answersOthers(reader, object.provider)))) return undefined;
  const why = textOfFailure(doubt.failure);
  const detail = `${keyOf(object)} stays in state, with all that it needs. The rest is deleted.\n\n${why}`;
  reader.context.diagnostics.warnOnce(warning("provider-error", "An object cannot be read", detail));
  return why;
}
