import { ContainerClient } from "@azure/storage-blob";
import { expect, test } from "vitest";
import { askedWaitOf } from "../../src/backends/retries.js";
import { askedWaitMs } from "../../src/base/http/retry-after.js";
import { servers } from "../support/servers.js";
import { readError } from "./direct.js";
import { standInForMachine } from "./machine.js";
import { startStateServer } from "./state-server.js";

const machine = standInForMachine(servers());
const ASKED_MS = 700;

/** Asks for a wait once, and then refuses for good. */
async function busyServer() {
  const server = await startStateServer();
  const times: number[] = [];
  server.intercept = () =>
    times.push(performance.now()) === 1 ? [429, "", { "retry-after": `${ASKED_MS / 1000}` }] : [400];
  return { origin: new URL(server.url).origin, times };
}

const S3 = { bucket: "b", key: "k", region: "r", access_key: "a", secret_key: "s", use_path_style: true };
const UNCHECKED = { skip_credentials_validation: true, skip_requesting_account_id: true, skip_region_validation: true };

test.each([
  ["http", (address: string) => ({ address, retry_wait_min: 0, retry_wait_max: 0 })],
  ["consul", (address: string) => ({ address, path: "p" })],
  ["s3", (s3: string) => ({ ...S3, ...UNCHECKED, endpoints: { s3 } })],
  ["gcs", (origin: string) => ({ bucket: "b", access_token: "t", storage_custom_endpoint: `${origin}/storage/v1/` })],
  ["kubernetes", (host: string) => ({ host, secret_suffix: "s", insecure: true, load_config_file: false })],
])("%s asks again, and no sooner than it is told to", async (type, settings) => {
  const { origin, times } = await busyServer();
  expect(await readError({ type, settings: settings(origin), env: machine.env })).not.toContain("429");
  // A timer may ring a little early.
  expect(times[1] - times[0]).toBeGreaterThan(ASKED_MS - 20);
});

test("the wait is found in an error of Azure's SDK", async () => {
  const { origin } = await busyServer();
  const container = new ContainerClient(`${origin}/account/container`, undefined, { retryOptions: { maxTries: 1 } });
  expect(await container.getBlobClient("state").getProperties().catch(askedWaitOf)).toBe(ASKED_MS);
});

test.each([
  ["0", 0],
  ["86400", 120_000],
  ["Fri, 31 Dec 1999 23:59:59 GMT", 0],
  ["Fri, 31 Dec 2999 23:59:59 GMT", 120_000],
  ["soon", undefined],
])("Retry-After: %s is a wait of %s ms", (header, waitMs) => {
  expect(askedWaitMs(header)).toBe(waitMs);
});
