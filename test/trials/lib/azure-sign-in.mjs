// What the local Azure answers before any resource is touched: its certificate, endpoints, tokens and directory.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const TENANT = "7e000000-0000-4000-8000-000000000001";
export const CLIENT = "c1000000-0000-4000-8000-000000000002";
export const PRINCIPAL = "0b000000-0000-4000-8000-000000000003";

/** Makes a certificate authority and a certificate for 127.0.0.1 in `dir`. Returns `{ caFile, key, cert }`. */
export function makeCertificate(dir) {
  const file = (name) => join(dir, `azure-${name}`);
  const make = (name, ...args) =>
    execFileSync(
      "openssl",
      [
        ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"],
        ...["-subj", `/CN=local Azure ${name}`, "-keyout", file(`${name}.key`), "-out", file(`${name}.pem`), ...args],
      ],
      { stdio: "pipe" },
    );
  make("ca");
  make(
    "server",
    "-CA",
    file("ca.pem"),
    "-CAkey",
    file("ca.key"),
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    "-addext",
    "basicConstraints=CA:FALSE",
  );
  return { caFile: file("ca.pem"), key: readFileSync(file("server.key")), cert: readFileSync(file("server.pem")) };
}

/** The body that answers a request for cloud metadata, a token or the directory; undefined for any other. */
export function signInAnswer(origin, { pathname, searchParams }) {
  if (pathname === "/metadata/endpoints")
    return searchParams.get("api-version") < "2022" ? [cloud(origin)] : cloud(origin);
  if (/\/oauth2\/(v2\.0\/)?token$/.test(pathname))
    return { token_type: "Bearer", expires_in: 3600, access_token: token(origin) };
  if (pathname.endsWith("/v1.0/servicePrincipals")) return { value: [{ id: PRINCIPAL, appId: CLIENT }] };
}

const cloud = (origin) => ({
  name: "AzureCloud",
  authentication: { loginEndpoint: origin, audiences: [origin], tenant: "common", identityProvider: "AAD" },
  resourceManager: origin,
  graph: origin,
  graphAudience: origin,
  microsoftGraphResourceId: origin,
  suffixes: { storage: "storage.invalid", keyVaultDns: "vault.invalid", sqlServerHostname: "sql.invalid" },
});

function token(origin) {
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    aud: origin,
    iss: `${origin}/${TENANT}/`,
    iat: now,
    exp: now + 3600,
    idtyp: "app",
    tid: TENANT,
    appid: CLIENT,
    oid: PRINCIPAL,
  };
  return [{ typ: "JWT", alg: "none" }, claims, "unsigned"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
}
