// The certificate authorities that the stock engines trust, and so the providers too. Node alone knows only its own.
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import tls from "node:tls";
import { distinctBy } from "../maps.js";

/** Where Linux and the BSDs keep theirs. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
  "/usr/local/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Most of these places do not exist on any one system. */
function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const certificatesIn = (path: string): string[] =>
  orNothing(() => readFileSync(path, "latin1").match(CERTIFICATE) ?? []);
const filesIn = (folder: string): string[] => orNothing(() => readdirSync(folder).map((name) => join(folder, name)));

/** Each in PEM. Relative paths start at the stack's directory, as they do for its providers. */
export function trustedAuthorities({
  dir,
  env,
}: Readonly<{ dir: string; env: Readonly<Record<string, string | undefined>> }>): string[] {
  // macOS and Windows keep theirs in a store, which Node reads from 22.15 on.
  const hasStore = process.platform === "darwin" || process.platform === "win32";
  const store: Readonly<{ rootCertificates: readonly string[]; getCACertificates?: (type: string) => string[] }> = tls;
  const [bundles, folders] = hasStore ? [[], []] : [BUNDLES, FOLDERS];
  const paths = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : bundles),
    ...(env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : folders).flatMap((path) =>
      path ? filesIn(resolve(dir, path)) : [],
    ),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
  ];
  const all = [
    ...store.rootCertificates,
    ...((hasStore && store.getCACertificates?.("system")) || []),
    ...paths.flatMap((path) => certificatesIn(resolve(dir, path))),
  ];
  // Most come three or four times, and parsing is what costs.
  return distinctBy(all, (pem) => pem.replace(/\s/g, ""));
}
