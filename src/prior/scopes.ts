// Where each provider acted while a plan was made.
import type { ProviderAddress } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import { scopeKey, type PlannedScope } from "../clients/scope/record.js";
import type { State } from "../state/state.js";
import type { PriorReader } from "./reader.js";

/** For the providers of the objects in `prior`, and of those that refresh found gone. One that was not called adds nothing. */
export async function plannedScopes({ clients, refresher }: PriorReader, prior: State): Promise<PlannedScope[]> {
  const providers = new Map<string, ProviderAddress>();
  const refreshed = [...refresher.results.values()].map(({ object }) => object);
  for (const { address, provider } of [...prior.objects.values(), ...refreshed]) {
    if (address.mode === "managed") providers.set(scopeKey(provider), provider);
  }
  const scopes = [...providers.values()].map(async (provider) => {
    const client = clients.pool.isRunning(provider) ? await clients.before(provider).catch(ignoreErrors) : undefined;
    return client?.ready ? client.concludeScope() : undefined;
  });
  return (await Promise.all(scopes)).filter((scope) => scope !== undefined);
}
