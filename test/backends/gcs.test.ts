import { randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { startGcs } from "../support/gcs-server.js";
import { servers } from "../support/servers.js";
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
const encryption_key = randomBytes(32).toString("base64");
let endpoint: string;
beforeAll(async () => void (endpoint = await startGcs(running, { bucket: "states", token: "right" })));

const place = (settings: Given = {}) => ({
  type: "gcs",
  settings: { bucket: "states", prefix: `team/${unique()}`, storage_custom_endpoint: endpoint, ...settings },
  env: { GOOGLE_OAUTH_ACCESS_TOKEN: "right" },
});

testInterop(() => asBlock(place({ encryption_key })));
testLostLock(place);

test("a write does not replace a state that this store has not seen", async () => {
  const where = place();
  const store = await openStore(where);
  await expectRoundTrip(store);
  await (await openStore(where)).write(Buffer.from("{}"), STAMP);
  await expect(store.write(STATE, STAMP)).rejects.toThrow("Precondition");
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
