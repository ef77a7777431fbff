// A private Azure cloud under azure.test: Azurite for storage, and a front for sign-in and keys, behind one proxy.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { createServer as createProxy } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { StackAgent } from "../../src/base/http/agent.js";
import { answering, freePort, type Answer, type Asked, type Servers } from "./servers.js";
import { toolsDir } from "./tools.js";

const ACCOUNT = "states";
const STORAGE_HOST = `${ACCOUNT}.blob.azure.test`;
const FRONT = "https://front.azure.test";

/** Azurite checks a token's claims, and not its signature. */
function accessToken() {
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    aud: "https://storage.azure.com",
    iss: "https://sts.windows.net/tenant/",
    iat: now - 60,
    nbf: now - 60,
    exp: now + 3600,
  };
  return [{ alg: "RS256" }, claims, "unsigned"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
}

export async function startAzure(servers: Servers) {
  const key = randomBytes(64).toString("base64");
  const tls = servers.certificate(STORAGE_HOST, "front.azure.test");
  /** What each sign-in sent. */
  const signIns: URLSearchParams[] = [];

  function answer({ method, url, body, headers }: Asked): Answer {
    const [, first] = url.pathname.split("/");
    if (first === "metadata") {
      const authentication = { loginEndpoint: FRONT, audiences: [FRONT] };
      return [200, { authentication, resourceManager: FRONT, suffixes: { storage: "azure.test" } }];
    }
    if (first === "oidc") {
      if (headers.authorization !== "Bearer of-the-job") return [401];
      const oidcToken = `for-${url.searchParams.get("serviceConnectionId")}`;
      return [200, method === "POST" ? { oidcToken } : { value: "from-the-ci" }];
    }
    if (url.pathname.endsWith("/openid-configuration")) {
      const [base, issuer] = [`${FRONT}/${first}/oauth2/v2.0`, `${FRONT}/${first}/v2.0`];
      return [
        200,
        {
          issuer,
          token_endpoint: `${base}/token`,
          authorization_endpoint: `${base}/authorize`,
          jwks_uri: `${base}/keys`,
        },
      ];
    }
    if (url.pathname.endsWith("/token")) {
      signIns.push(new URLSearchParams(body.toString()));
      return [200, { token_type: "Bearer", expires_in: 3600, access_token: accessToken() }];
    }
    const keys = `/subscriptions/sub/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/${ACCOUNT}/listKeys`;
    return url.pathname === keys && headers.authorization ? [200, { keys: [{ value: key }] }] : [404];
  }

  const storagePort = await freePort();
  const ports = new Map([
    [`${STORAGE_HOST}:443`, storagePort],
    ["front.azure.test:443", await servers.listen(createServer(tls, answering(answer)))],
  ]);
  const proxy = createProxy().on("connect", ({ url = "" }, near) => {
    const port = ports.get(url);
    if (!port) return void near.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const far = connect(port, "127.0.0.1", () =>
      near.write("HTTP/1.1 200 OK\r\n\r\n", () => near.pipe(far).pipe(near)),
    );
    for (const socket of [near, far]) socket.on("error", () => (near.destroy(), far.destroy()));
  });
  const env = { HTTPS_PROXY: `http://127.0.0.1:${await servers.listen(proxy)}`, SSL_CERT_FILE: tls.certFile };
  const options = { agent: new StackAgent({ dir: ".", env, tls: { ca: tls.cert } }), retryOptions: { maxTries: 1 } };
  const container = new ContainerClient(
    `https://${STORAGE_HOST}/tfstate`,
    new StorageSharedKeyCredential(ACCOUNT, key),
    options,
  );
  const flags = `--blobHost 127.0.0.1 --blobPort ${storagePort} --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent --oauth basic`;
  await servers.start(
    process.execPath,
    [
      join(toolsDir, "azurite/node_modules/.bin/azurite-blob"),
      ...flags.split(" "),
      "--cert",
      tls.certFile,
      "--key",
      tls.keyFile,
    ],
    () => container.createIfNotExists(),
    { env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${key}` } },
  );
  const settings = { storage_account_name: ACCOUNT, container_name: "tfstate", metadata_host: "front.azure.test" };
  return { env, key, tls, signIns, container, settings, oidcUrl: `${FRONT}/oidc?job=1` };
}
