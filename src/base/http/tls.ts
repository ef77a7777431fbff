import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createSecureContext, rootCertificates, type ConnectionOptions } from "node:tls";

export type Tls = Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;

/** How one stack reaches a service. `env` names its proxies and authorities, and `tls.ca` replaces the latter. */
export type Network = Readonly<{ dir: string; env: Readonly<Record<string, string | undefined>>; tls: Tls }>;

const prepared = new WeakMap<Tls, ConnectionOptions>();

/** Undefined for Node's own choice. The stock engines trust `SSL_CERT_FILE` beside the system's authorities. */
export function trustedAuthorities({ dir, env }: Omit<Network, "tls">): string[] | undefined {
  const paths = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((path) => (path ? resolve(dir, path) : []));
  const extra = paths.filter(existsSync).map((path) => readFileSync(path, "utf8"));
  return extra.length > 0 ? [...rootCertificates, ...extra] : undefined;
}

/** Parsing a bundle of authorities takes tens of milliseconds, so all connections with these settings share it. */
export function connectionOptions(network: Network): ConnectionOptions {
  let options = prepared.get(network.tls);
  if (!options) {
    const { ca = trustedAuthorities(network), cert, key, ...rest } = network.tls;
    options = { ...rest, secureContext: createSecureContext({ ca, cert, key }) };
    prepared.set(network.tls, options);
  }
  return options;
}
