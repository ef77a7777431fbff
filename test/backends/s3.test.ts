import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { S3 } from "@aws-sdk/client-s3";
import { beforeAll, expect, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { lockRecord } from "../../src/backends/remote.js";
import { freePort, servers } from "../support/servers.js";
import { tool } from "../support/tools.js";
import {
  asBlock,
  expectRoundTrip,
  openStore,
  readError,
  STAMP,
  STATE,
  testLostLock,
  unique,
  type Given,
} from "./direct.js";
import { testInterop } from "./interop.js";

const running = servers();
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
  env,
});

const BOTH_LOCKS = { use_lockfile: true, dynamodb_table: "locks" };

testInterop(() => asBlock(place(BOTH_LOCKS)));
testLostLock(() => place(BOTH_LOCKS));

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

test("a write is noticed by another store", async () => {
  const where = place();
  const store = await openStore(where);
  await expectRoundTrip(store);
  expect(await store.isUntouched?.()).toBe(true);
  await (await openStore(where)).write(Buffer.from("{}"), STAMP);
  expect(await store.isUntouched?.()).toBe(false);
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
])("%s signs in to the role's account", async (_name, settings, env) => {
  const config = join(running.dir, "config");
  const base = "[profile base]\naws_access_key_id=id\naws_secret_access_key=secret\n";
  writeFileSync(config, `${base}[profile deploy]\nsource_profile=base\nrole_arn=${role.role_arn}\n`);
  const where = place({ ...settings, allowed_account_ids: ["123456789012"] }, { ...env, AWS_CONFIG_FILE: config });
  expect(await readError(where)).toContain("signed in to the account 111111111111");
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
