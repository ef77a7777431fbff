import { createSecureContext, type ConnectionOptions } from "node:tls";
import { getOrCreate } from "../maps.js";
import { trustedAuthorities } from "./authorities.js";

export type Tls = Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;

/** How one stack reaches a service. `env` names its proxies and authorities, and `tls.ca` replaces the latter. */
export type Network = Readonly<{ dir: string; env: Readonly<Record<string, string | undefined>>; tls: Tls }>;

const prepared = new WeakMap<Tls, ConnectionOptions>();

/** Parsing a bundle of authorities takes tens of milliseconds, so all connections with these settings share it. */
export function connectionOptions(network: Network): ConnectionOptions {
  return getOrCreate(prepared, network.tls, () => {
    const { ca = trustedAuthorities(network), cert, key, ...rest } = network.tls;
    return { ...rest, secureContext: createSecureContext({ ca, cert, key }) };
  });
}
