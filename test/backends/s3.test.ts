import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServer as createSecureServer } from "node:https";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { S3 } from "@aws-sdk/client-s3";
import { beforeAll, describe, expect, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { lockRecord } from "../../src/backends/remote.js";
import { scratch } from "../state/support.js";
import { answering, freePort, servers, type Answer, type Asked } from "../support/servers.js";
import { tool } from "../support/tools.js";
import { expectRoundTrip, openStore, overtakenStore, readError, STAMP, STATE, unique, type Given } from "./direct.js";
import { testRemoteBackend } from "./interop.js";
import { standInForMachine } from "./machine.js";

const running = servers();
const machine = standInForMachine(running);
const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "very-secret" };
const role = { role_arn: "arn:aws:iam::111111111111:role/state" };
let endpoint: string;
let s3: S3;
let dynamo: DynamoDB;

beforeAll(async () => {
  const port = await freePort();
  endpoint = `http://127.0.0.1:${port}`;
  await running.start(tool("moto_server"), ["--host", "127.0.0.1", "--port", `${port}`], () =>
    fetch(`${endpoint}/moto-api/`),
  );
  const options = { endpoint, region: "us-east-1", credentials: { accessKeyId: "id", secretAccessKey: "secret" } };
  s3 = new S3({ ...options, forcePathStyle: true });
  dynamo = new DynamoDB(options);
  await s3.createBucket({ Bucket: "states" });
  await dynamo.createTable({
    TableName: "locks",
    BillingMode: "PAY_PER_REQUEST",
    KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
  });
});

const place = (settings: Given = {}, env: Record<string, string> = KEYS) => ({
  type: "s3",
  settings: {
    bucket: "states",
    key: `team/${unique()}.tfstate`,
    region: "us-east-1",
    endpoints: { s3: endpoint, dynamodb: endpoint, sts: endpoint, iam: endpoint },
    use_path_style: true,
    skip_credentials_validation: true,
    skip_requesting_account_id: true,
    ...settings,
  },
  env: { ...machine.env, ...env },
});

function configFile(sections: Record<string, Given>) {
  const lines = Object.entries(sections).flatMap(([name, settings]) => [
    `[${name}]`,
    ...Object.entries(settings).map((pair) => pair.join(" = ")),
  ]);
  return scratch({ config: lines.join("\n") }).path("config");
}

const BOTH_LOCKS = { use_lockfile: true, dynamodb_table: "locks" };

testRemoteBackend(() => place(BOTH_LOCKS));

test("a lock in the table alone keeps out a run that takes both, which leaves no lock file", async () => {
  const key = unique();
  await (await openStore(place({ key, dynamodb_table: "locks" }))).lock(newLockInfo("apply"));
  expect(await (await openStore(place({ key, ...BOTH_LOCKS }))).lock(newLockInfo("apply"))).toMatchObject({
    kind: "held",
  });
  expect((await s3.listObjectsV2({ Bucket: "states", Prefix: key })).KeyCount).toBe(0);
});

test.each([
  ["2026-01-02T03:04:10.120Z", "2026-01-02T03:04:10.12Z"],
  ["2026-01-02T03:04:10.000Z", "2026-01-02T03:04:10Z"],
])("a lock made at %s is recorded as OpenTofu would record it", (Created, expected) => {
  expect(lockRecord({ ...newLockInfo("apply"), Created }, "a&b")).toContain(`"${expected}","Path":"a\\u0026b"}`);
});

test("a state that is gone while its digest is there is an error", async () => {
  const where = place({ dynamodb_table: "locks" });
  await (await openStore(where)).write(STATE, STAMP);
  await s3.deleteObject({ Bucket: "states", Key: where.settings.key });
  expect(await readError(where)).toContain("is missing, although a state was written");
});

test("state is written without the table, when that is gone", async () => {
  const store = await openStore(place({ dynamodb_table: "gone" }));
  await store.write(STATE, STAMP);
  expect([await store.read(), store.warnings]).toEqual([STATE, []]);
});

test("a write is noticed by another store", async () => {
  expect(await (await overtakenStore(place())).isUntouched?.()).toBe(false);
});

test("encryption and tags reach the object", async () => {
  const where = place({ encrypt: true, kms_key_id: "alias/state", acl: "private", state_tags: { "a b": "c" } });
  await expectRoundTrip(await openStore(where));
  const object = { Bucket: "states", Key: where.settings.key };
  expect(await s3.headObject(object)).toMatchObject({ ServerSideEncryption: "aws:kms", SSEKMSKeyId: "alias/state" });
  expect((await s3.getObjectTagging(object)).TagSet).toEqual([{ Key: "a b", Value: "c" }]);
});

test.each([
  ["assume_role", { assume_role: { ...role, duration: "1h" } }, KEYS],
  ["the flat role settings", { ...role, assume_role_duration_seconds: 900 }, KEYS],
  ["a web identity", { assume_role_with_web_identity: { ...role, web_identity_token: "a-token" } }, {}],
  ["a profile with a role", { profile: "deploy" }, KEYS],
  ["a profile with a web identity", { profile: "job" }, KEYS],
])("%s signs in to the role's account", async (_name, settings, env) => {
  const AWS_CONFIG_FILE = configFile({
    "profile base": { aws_access_key_id: "id", aws_secret_access_key: "secret" },
    "profile deploy": { ...role, source_profile: "base" },
    "profile job": { ...role, web_identity_token_file: scratch({ token: "a-token" }).path("token") },
  });
  const where = place({ ...settings, allowed_account_ids: ["123456789012"] }, { ...env, AWS_CONFIG_FILE });
  expect(await readError(where)).toContain("signed in to the account 111111111111");
});

describe("credentials that the machine gives", () => {
  const Expiration = "2100-01-01T00:00:00Z";
  const issued = (AccessKeyId: string) => ({ AccessKeyId, SecretAccessKey: "secret", Token: "session", Expiration });
  const ON_AN_INSTANCE = { AWS_EC2_METADATA_DISABLED: "false" };

  function answer({ url: { pathname }, headers }: Asked): Answer | undefined {
    if (pathname.startsWith("/states/")) return [200, STATE];
    if (pathname === "/container" && headers.authorization === "of-the-task") return [200, issued("container")];
    if (pathname === "/latest/api/token") return [200, Buffer.from("of-the-instance")];
    if (headers["x-aws-ec2-metadata-token"] === "of-the-instance") {
      return [200, pathname.endsWith("/role") ? issued("instance") : Buffer.from("role")];
    }
    if (headers["x-amz-sso_bearer_token"] !== "of-the-user") return undefined;
    const roleCredentials = { accessKeyId: "sso", secretAccessKey: "secret", sessionToken: "session" };
    return [200, { roleCredentials: { ...roleCredentials, expiration: Date.parse(Expiration) } }];
  }

  /** Only STS is elsewhere, so a sign-in that is sent there by mistake fails. */
  function onMachine(settings: Given, env: Record<string, string>) {
    machine.answer = answer;
    return place({ endpoints: { s3: machine.url, sts: endpoint }, ...settings }, env);
  }

  function singleSignOn() {
    const cache = join(running.dir, ".aws/sso/cache");
    mkdirSync(cache, { recursive: true });
    const token = JSON.stringify({ accessToken: "of-the-user", expiresAt: Expiration });
    writeFileSync(join(cache, `${createHash("sha1").update("team").digest("hex")}.json`), token);
    return configFile({
      default: { sso_session: "team", sso_account_id: "111111111111", sso_role_name: "state" },
      "sso-session team": { sso_region: "eu-west-1", sso_start_url: machine.url },
    });
  }

  const container = () => ({
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `${machine.url}/container`,
    AWS_CONTAINER_AUTHORIZATION_TOKEN: "of-the-task",
  });
  const defaultProfile = (profile: Given) => ({ shared_config_files: [configFile({ default: profile })] });
  const credential_process = `echo '${JSON.stringify({ Version: 1, ...issued("process") })}'`;

  test.each([
    ["instance", () => onMachine(defaultProfile({ region: "eu-west-1" }), ON_AN_INSTANCE)],
    ["container", () => onMachine({}, { ...ON_AN_INSTANCE, ...container() })],
    ["process", () => onMachine(defaultProfile({ credential_process }), ON_AN_INSTANCE)],
    ["sso", () => onMachine({ shared_config_files: [singleSignOn()] }, ON_AN_INSTANCE)],
  ])("%s credentials sign the request", async (keyId, where) => {
    expect(await (await openStore(where())).read()).toEqual(STATE);
    expect(machine.requests.at(-1)?.headers.authorization).toContain(`Credential=${keyId}/`);
  });

  test.each([
    [() => defaultProfile({ credential_process: "exit 3" }), "Command failed"],
    [() => defaultProfile({ ...role, source_profile: "absent" }), "absent"],
    [() => ({ skip_metadata_api_check: true }), "found no AWS credentials"],
  ])("the instance's role is not asked for in place of a sign-in that fails (%#)", async (settings, expected) => {
    expect(await readError(onMachine(settings(), ON_AN_INSTANCE))).toContain(expected);
    expect(machine.requests).toEqual([]);
  });

  test("a customer key goes with each write and read", async () => {
    const key = randomBytes(32);
    const store = await openStore(onMachine({ encrypt: true, sse_customer_key: key.toString("base64") }, KEYS));
    machine.answer = ({ method }) => [200, method === "GET" ? STATE : Buffer.alloc(0)];
    await store.write(STATE, STAMP);
    await store.read();
    const sent = machine.requests.map(({ headers }) =>
      ["key", "key-md5"].map((name) => headers[`x-amz-server-side-encryption-customer-${name}`]),
    );
    const expected = [key.toString("base64"), createHash("md5").update(key).digest("base64")];
    expect(sent).toEqual([expected, expected]);
  });
});

test.each([
  [{ allowed_account_ids: ["123456789012"] }, KEYS, "no error"],
  [{ forbidden_account_ids: ["123456789012"] }, KEYS, "Invalid account ID"],
  [{ bucket: "absent" }, KEYS, "NoSuchBucket"],
  [{}, {}, "found no AWS credentials"],
  [{ profile: "absent" }, KEYS, "absent"],
  [{ sse_customer_key: "short" }, KEYS, "32 bytes"],
  [
    { ec2_metadata_service_endpoint_mode: "IPv6" },
    KEYS,
    '"ec2_metadata_service_endpoint_mode" of the s3 backend is not supported',
  ],
])("reading with %j gives its error", async (settings, env, expected) => {
  expect(await readError(place(settings, env))).toContain(expected);
});

test("the location needs no credentials, and is the same however the state is named", async () => {
  const settings = { bucket: "b", key: "k", region: "us-east-1" };
  const spellings = [settings, { ...settings, endpoint: "s3.us-east-1.amazonaws.com", dynamodb_table: "t" }];
  for (const one of spellings) expect((await openStore({ type: "s3", settings: one })).location).toBe("s3://b/k");
});

test("a profile's ca_bundle is trusted", async () => {
  const { cert, key, certFile } = running.certificate();
  const server = createSecureServer(
    { cert, key },
    answering(() => [200, STATE]),
  );
  const settings = { endpoints: { s3: `https://127.0.0.1:${await running.listen(server)}` }, max_retries: 1 };
  const AWS_CONFIG_FILE = configFile({ default: { ca_bundle: certFile } });
  expect(await readError(place(settings))).toContain("self-signed");
  expect(await readError(place(settings, { ...KEYS, AWS_CONFIG_FILE }))).toBe("no error");
});

test("the earlier versions of a state are read newest first, and none of a key that begins the same", async () => {
  await s3.createBucket({ Bucket: "versioned" });
  await s3.putBucketVersioning({ Bucket: "versioned", VersioningConfiguration: { Status: "Enabled" } });
  for (const Body of ["one", "two", "three"]) {
    for (const Key of ["app", "app.staging"]) await s3.putObject({ Bucket: "versioned", Key, Body: `${Key} ${Body}` });
  }
  const versions = await (await openStore(place({ bucket: "versioned", key: "app" }))).versions();
  expect((await Promise.all(versions.map(({ read }) => read()))).map(String)).toEqual(["app two", "app one"]);
});
