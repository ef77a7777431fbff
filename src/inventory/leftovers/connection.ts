import type { ProviderAddress } from "../../addresses/provider.js";
import type { Clock } from "../../base/clock.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import type { Environment } from "../../config/files.js";
import type { Provider, ProviderSchema } from "../../providers/provider.js";
import type { Value } from "../../values/value.js";

/** For each call of a search that only names. A clean destroy must not wait long for a service that is out of reach. */
export const NAMING_LIMIT_MS = 20_000;
export const SWEEP_LIMIT_MS = 5 * 60_000;

/** One configured provider. */
export type Connection = Readonly<{
  address: ProviderAddress;
  schema: ProviderSchema;
  settings: Value;
  env: Environment;
  clock: Clock;
  /** Gives `work` a process that is running, within the limit on calls. */
  call: <T>(work: (provider: Provider) => Promise<T>) => Promise<T>;
}>;

const connections = new WeakMap<ProviderClient, Connection>();

/** The same one for the same client, so that where it is signed in is asked once. */
export async function connectionTo(client: ProviderClient): Promise<Connection> {
  const { address, settings, context } = client;
  const { schema } = await client.process();
  const call: Connection["call"] = (work) =>
    client.limited({ sort: "search" }, async () => {
      throwIfInterrupted(context.signal);
      return work(await client.process());
    });
  return getOrCreate(connections, client, () => ({
    address,
    schema,
    settings,
    call,
    env: context.env,
    clock: context.clock,
  }));
}
