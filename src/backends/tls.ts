import { resolve } from "node:path";
import { createSecureContext, rootCertificates, type ConnectionOptions } from "node:tls";
import { readIfPresent } from "../config/files.js";
import type { BackendContext } from "./backend.js";

export type Tls = Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;

const prepared = new WeakMap<Tls, ConnectionOptions>();

/** Undefined for Node's own choice. The stock engines trust `SSL_CERT_FILE` beside the system's authorities. */
export function trustedAuthorities({ dir, env }: BackendContext): string[] | undefined {
  if (!env.SSL_CERT_FILE) return undefined;
  const paths = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS];
  return [...rootCertificates, ...paths.flatMap((path) => (path && readIfPresent(resolve(dir, path))) || [])];
}

/** Parsing a bundle of authorities takes tens of milliseconds, so all connections with these settings share it. */
export function connectionOptions(tls: Tls = {}): ConnectionOptions {
  let options = prepared.get(tls);
  if (!options) {
    const { ca, cert, key, ...rest } = tls;
    options = { ...rest, secureContext: createSecureContext({ ca, cert, key }) };
    prepared.set(tls, options);
  }
  return options;
}
