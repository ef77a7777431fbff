// Where each provider acted while a plan was made.
import type { ProviderAddress } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import { scopeKey, type PlannedScope } from "../clients/scope/record.js";
import type { State } from "../state/state.js";
import type { ProviderClients } from "./clients.js";

/** For the providers of the objects that are left after refresh. One that the plan did not call has nothing to add. */
export async function plannedScopes(clients: ProviderClients, prior: State): Promise<PlannedScope[]> {
  const providers = new Map<string, ProviderAddress>();
  for (const { address, provider } of prior.objects.values()) {
    if (address.mode === "managed") providers.set(scopeKey(provider), provider);
  }
  const scopes = [...providers.values()].map(async (provider) => {
    const client = clients.pool.isRunning(provider) ? await clients.before(provider).catch(ignoreErrors) : undefined;
    return client?.ready ? client.concludeScope() : undefined;
  });
  return (await Promise.all(scopes)).filter((scope) => scope !== undefined);
}
