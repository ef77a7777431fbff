import { generateKeyPairSync, randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { beforeAll, expect, test } from "vitest";
import { scratch } from "../state/support.js";
import { startGcs } from "../support/gcs-server.js";
import { answering, servers, type Asked } from "../support/servers.js";
import { rewild } from "../support/tools.js";
import {
  expectRoundTrip,
  openStore,
  overtakenStore,
  readError,
  stackOn,
  STAMP,
  STATE,
  unique,
  type Given,
} from "./direct.js";
import { testRemoteBackend } from "./interop.js";
import { standInForMachine } from "./machine.js";

const running = servers();
const machine = standInForMachine(running);
const encryption_key = randomBytes(32).toString("base64");
let endpoint: string;
beforeAll(async () => void (endpoint = await startGcs(running, { bucket: "states", token: "right" })));

const place = (settings: Given = {}, env: Record<string, string> = { GOOGLE_OAUTH_ACCESS_TOKEN: "right" }) => ({
  type: "gcs",
  settings: { bucket: "states", prefix: `team/${unique()}`, storage_custom_endpoint: endpoint, ...settings },
  env: { ...machine.env, ...env },
});

testRemoteBackend(() => place({ encryption_key }));

test("a write does not replace a state that this store has not seen", async () => {
  await expect((await overtakenStore(place())).write(STATE, STAMP)).rejects.toThrow("Precondition");
});

test("an access token needs no metadata server", async () => {
  await expectRoundTrip(await openStore(place()));
  expect(machine.requests).toEqual([]);
});

test("a federated identity exchanges the token in its file", async () => {
  machine.answer = () => [200, { access_token: "right", token_type: "Bearer", expires_in: 3600 }];
  const credentials = JSON.stringify({
    type: "external_account",
    audience: "pool",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${machine.url}/token`,
    credential_source: { file: scratch({ token: "of-the-job" }).path("token") },
  });
  await expectRoundTrip(await openStore(place({ credentials }, {})));
  const sent = machine.requests.map(({ body }) => new URLSearchParams(body.toString()).get("subject_token"));
  expect(sent).toEqual(["of-the-job"]);
});

test("with no other credentials, the machine's account signs in, and no project is looked for", async () => {
  machine.answer = () => [200, { access_token: "right", expires_in: 3600 }, { "metadata-flavor": "Google" }];
  await expectRoundTrip(await openStore(place({}, {})));
  const asked = machine.requests.map(({ url }) => url.pathname.replace("/computeMetadata/v1/", ""));
  expect(asked.filter((path) => path !== "instance")).toEqual(["instance/service-accounts/default/token"]);
});

test("a service account's key signs its own token in another universe", async () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
  const env = { GOOGLE_CREDENTIALS: JSON.stringify({ type: "service_account", client_email: "ci", private_key }) };
  const settings = { universe_domain: "google.test", storage_custom_endpoint: machine.url };
  machine.answer = () => [200, { generation: "1" }];
  await (await openStore(place(settings, env))).write(STATE, STAMP);
  const [, claims] = machine.requests[0].headers.authorization!.split(".");
  expect(JSON.parse(Buffer.from(claims, "base64url").toString())).toMatchObject({ iss: "ci" });
  expect(await readError(place({ ...settings, impersonate_service_account: "owner" }, env))).toContain("not supported");
});

test("one account acts as another", async () => {
  const tls = running.certificate("iamcredentials.google.test");
  const calls: Asked[] = [];
  const grant = { accessToken: "right", expireTime: "2100-01-01T00:00:00Z" };
  const iam = createSecureServer(
    tls,
    answering((asked) => (calls.push(asked), [200, grant])),
  );
  const proxy = createServer().on("connect", (_request, socket) =>
    socket.write("HTTP/1.1 200 OK\r\n\r\n", () => iam.emit("connection", socket)),
  );
  const env = {
    GOOGLE_OAUTH_ACCESS_TOKEN: "of-the-ci",
    HTTPS_PROXY: `http://127.0.0.1:${await running.listen(proxy)}`,
    NO_PROXY: "127.0.0.1",
    // Node reads it only as it starts, so this needs a process of its own.
    NODE_EXTRA_CA_CERTS: tls.certFile,
  };
  const settings = {
    universe_domain: "google.test",
    impersonate_service_account: "owner",
    impersonate_service_account_delegates: ["between"],
  };
  const { code, output } = await stackOn(place(settings, env)).run(process.execPath, rewild, "init");
  expect(code, output).toBe(0);
  const [{ url, headers, body }] = calls;
  expect(url.href).toBe("https://iamcredentials.google.test/v1/projects/-/serviceAccounts/owner:generateAccessToken");
  expect(headers.authorization).toBe("Bearer of-the-ci");
  expect(JSON.parse(body.toString()).delegates).toEqual(["projects/-/serviceAccounts/between"]);
});

test("a write names the KMS key", async () => {
  machine.answer = () => [200, { generation: "1" }];
  const store = await openStore(place({ storage_custom_endpoint: machine.url, kms_encryption_key: "ring/key" }));
  await store.write(STATE, STAMP);
  expect(machine.requests.map(({ url }) => url.searchParams.get("kmsKeyName"))).toEqual(["ring/key"]);
});

test.each([
  [{ bucket: "absent" }, "bucket does not exist"],
  [{ access_token: "very-secret" }, "No access with Bearer (hidden)"],
  [{ encryption_key: "very-secret" }, "32 bytes"],
])("a read with %j is an error, not an empty state", async (settings, expected) => {
  expect(await readError(place(settings))).toContain(expected);
});

test("two spellings of a prefix give one location", async () => {
  for (const prefix of ["a/b", "/a/b/"]) {
    expect((await openStore(place({ prefix }))).location).toBe("gs://states/a/b/default.tfstate");
  }
});

test("the earlier versions of a state are read newest first, with its key", async () => {
  const store = await openStore(place({ encryption_key }));
  for (const text of ["one", "two", "three"]) await store.write(Buffer.from(text), STAMP);
  expect((await Promise.all((await store.versions()).map(({ read }) => read()))).map(String)).toEqual(["two", "one"]);
});
