import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { object } from "../state/support.js";
import { answering, freePort, servers } from "../support/servers.js";
import { tool } from "../support/tools.js";
import { openStore, readError, stackOn, STAMP, STATE, unique, type Given } from "./direct.js";
import { testRemoteBackend } from "./interop.js";

const running = servers();
const TOKEN = "of-the-admin";
let address: string;

const ask = (path: string, method = "GET") =>
  fetch(`http://${address}/v1/${path}`, { method, headers: { "x-consul-token": TOKEN } });

beforeAll(async () => {
  const http = await freePort();
  address = `127.0.0.1:${http}`;
  const config = [
    `ports { http = ${http}, server = ${await freePort()}, serf_lan = ${await freePort()}, serf_wan = -1, dns = -1, grpc = -1 }`,
    `acl { enabled = true, default_policy = "deny", tokens { master = "${TOKEN}", agent = "${TOKEN}" } }`,
    "disable_update_check = true",
    "connect { enabled = false }",
  ];
  const args = ["agent", "-dev", "-bind=127.0.0.1", "-log-level=warn", ...config.flatMap((line) => ["-hcl", line])];
  await running.start(tool("consul", "consul"), args, async () => (await ask("session/create", "PUT")).ok);
});

const place = (settings: Given = {}) => ({
  type: "consul",
  settings: { address, path: `team/${unique()}`, ...settings },
  env: { CONSUL_HTTP_TOKEN: TOKEN },
});

testRemoteBackend(place, { keepsTime: false });

test.each([false, true])(
  "a large state goes both ways in chunks, and old chunks are removed (gzip: %s)",
  async (gzip) => {
    const where = place({ gzip });
    const stack = stackOn(where);
    const first = await stack.session({ config: "needed" });
    const attributes = JSON.stringify({ id: randomBytes(600_000).toString("base64") });
    first.record({ put: [object("terraform_data.large", { attributes }), object("terraform_data.small")] });
    expect(await first.close()).toEqual([]);
    await stack.tofu("state", "rm", "terraform_data.small");
    const second = await stack.session();
    expect([...second.state.objects.keys()]).toEqual(["terraform_data.large"]);
    second.record({ put: [object("terraform_data.more")] });
    expect(await second.close()).toEqual([]);
    expect(await (await ask(`kv/${where.settings.path}/?keys`)).json()).toHaveLength(2);
  },
);

test("Consul itself refuses the write of a run whose session has ended", async () => {
  const store = await openStore(place());
  const { id } = (await store.lock(newLockInfo("apply"))) as { id: string };
  await ask(`session/destroy/${id}`, "PUT");
  await expect(store.write(STATE, STAMP)).rejects.toThrow("409");
});

test("a denied read is not an empty state", async () => {
  expect(await readError({ ...place(), env: {} })).toContain("403");
});

test.each([
  [404, "404"],
  [200, "not JSON"],
])("a page with status %i from another server is neither an empty state nor a write", async (status, expected) => {
  const port = await running.listen(createServer(answering(() => [status, Buffer.from("<h1>Sign in</h1>")])));
  const store = await openStore(place({ address: `127.0.0.1:${port}` }));
  await expect(store.read()).rejects.toThrow(expected);
  await expect(store.write(STATE, STAMP)).rejects.toThrow(expected);
});
