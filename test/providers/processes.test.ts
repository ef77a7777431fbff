import { once } from "node:events";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { spawn } from "node:child_process";
import { connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { fail } from "../../src/base/diagnostic.js";
import {
  binary,
  configured,
  create,
  isRunning,
  object,
  ok,
  open,
  providerPids,
  remove,
  scratch,
  source,
} from "./support.js";

const NULL = source("null");
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

test("the process that gave the schema is the one that starts, and close ends all", async () => {
  const { catalog } = open();
  await catalog.schema(NULL);
  const pids = providerPids();
  const provider = await catalog.start(NULL);
  expect([pids.length, providerPids()]).toEqual([1, pids]);
  catalog.warm(NULL, { env: { A: "1" } });
  await catalog.start(NULL, { env: { A: "1" } });
  expect(providerPids()).toHaveLength(2);
  catalog.warm(NULL);
  await catalog.close();
  expect([providerPids(), provider.usable]).toEqual([[], false]);
});

test("a cached schema needs no process, and a damaged or unwritable cache does no harm", async () => {
  const dir = scratch();
  const load = async (options = {}) => {
    const { catalog } = open({ dir, ...options });
    const names = (await catalog.schema(NULL)).typeNames("managed");
    const started = providerPids().length;
    await catalog.close();
    expect(names).toEqual(["null_resource"]);
    return started;
  };
  expect([await load(), await load()]).toEqual([1, 0]);
  const file = join(dir, "cache/schemas", readdirSync(join(dir, "cache/schemas"))[0]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  writeFileSync(file, readFileSync(file, "latin1").replace("null_resource", "null_resourcf"), "latin1");
  expect([await load(), await load()]).toEqual([1, 0]);
  writeFileSync(file, "");
  expect([await load(), await load({ cacheDir: file })]).toEqual([1, 1]);
});

test("a binary whose checksum is wrong is never run", async () => {
  const verify = async () => fail("untrusted-package", "Wrong checksum", "It differs.");
  const { catalog } = open({ locate: (address) => ({ ...binary(address), verify }) });
  catalog.warm(NULL);
  await expect(catalog.start(NULL)).rejects.toThrow("Wrong checksum");
  expect(providerPids()).toEqual([]);
});

test.each([
  ["exits", "#!/bin/sh\necho 'no licence' >&2; exit 3", /code 3[^]*no licence/],
  ["speaks another protocol", "#!/bin/sh\necho '1|4|unix|none|grpc|x'; exec sleep 60", /protocol 5 or 6/],
  ["names no port", "#!/bin/sh\necho '1|5|tcp|127.0.0.1:99999|grpc|x'; exec sleep 60", /no valid port/],
  ["cannot be run", "#!/no/such/interpreter", /could not be run/],
])("a provider that %s is refused with the reason", async (_name, script, reason) => {
  const path = join(scratch(), "provider");
  writeFileSync(path, script, { mode: 0o755 });
  const { catalog } = open({ locate: (address) => ({ ...binary(address), path }) });
  await expect(catalog.start(NULL)).rejects.toThrow(reason);
});

test("a provider that the system refuses at once is refused with the reason", async () => {
  const { catalog } = open({ locate: (address) => ({ ...binary(address), path: join(binary(address).path, "x") }) });
  await expect(catalog.start(NULL)).rejects.toThrow(/did not start.*ENOTDIR/);
});

test("a crash loses the calls in flight, with the end of the log, and keeps the object", async () => {
  const { provider } = await configured("time");
  const made = await ok(create(provider, "time_sleep", { destroy_duration: "1h" }));
  const pending = remove(provider, "time_sleep", made);
  await ok(provider.read("time_sleep", made));
  process.kill(providerPids()[0], "SIGQUIT");
  expect(await pending).toMatchObject({
    lost: true,
    value: made.value,
    diagnostics: [{ detail: expect.stringMatching(/exited with code 2[^]*SIGQUIT: quit/) }],
  });
  expect(provider.usable).toBe(false);
  expect(await provider.read("time_sleep", made)).toMatchObject({ lost: true, value: made.value });
});

test("Ctrl-C leaves a provider running, and stop makes its calls return", async () => {
  const { provider } = await configured("time");
  const made = await ok(create(provider, "time_sleep", { destroy_duration: "1h" }));
  const pending = remove(provider, "time_sleep", made);
  process.kill(providerPids()[0], "SIGINT");
  await ok(provider.read("time_sleep", made));
  let reply;
  void pending.then((answer) => (reply = answer));
  await eventually(() => {
    void provider.stop();
    expect(reply).toMatchObject({ value: { kind: "object" }, diagnostics: [{ severity: "error" }] });
  });
  expect([reply.lost, provider.usable]).toEqual([undefined, false]);
});

const attachedAt = (network: "unix" | "tcp", address: string) => ({
  locate: () => ({ kind: "attached", source: NULL, protocol: 5, network, address }) as const,
});

async function listen(onSocket: (socket: Socket) => void) {
  const server = createServer((socket) => onSocket(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${server.address().port}` };
}

test("an attached provider works over a socket and over TCP, and is left running", async () => {
  const cookie = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
  const env = { TF_PLUGIN_MAGIC_COOKIE: cookie, PLUGIN_PROTOCOL_VERSIONS: "5", PLUGIN_UNIX_SOCKET_DIR: scratch() };
  const child = spawn(binary(NULL).path, { env, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(async () => void (child.kill("SIGKILL") && (await once(child, "exit"))));
  const path = String(await once(child.stdout, "data")).split("|")[3];
  // Providers listen on TCP only on Windows, so the port is relayed.
  const relay = await listen((socket) => pipeline(socket, connect(path), socket, () => {}));
  for (const options of [attachedAt("unix", path), attachedAt("tcp", relay.address)]) {
    const { catalog, provider } = await configured("null", options);
    expect((await ok(create(provider, "null_resource", {}))).value.kind).toBe("object");
    await catalog.close();
  }
  expect(isRunning(child.pid)).toBe(true);
});

test.each([
  ["unix", () => join(scratch(), "none"), /does not answer there.*ENOENT/],
  ["tcp", () => "127.0.0.1", /no valid port/],
  ["tcp", () => "[::1]:0", /no valid port/],
])("attaching over %s to a bad address is refused (%#)", async (network, address, reason) => {
  await expect(configured("null", attachedAt(network, address()))).rejects.toThrow(reason);
});

test("the end of a run does not wait for an attached provider that says nothing", async () => {
  const { server, address } = await listen((socket) => socket.resume());
  const { catalog } = open(attachedAt("tcp", address));
  const refused = expect(catalog.start(NULL)).rejects.toThrow("the run ended first");
  await once(server, "connection");
  await catalog.close();
  await refused;
});

test.each(["process.exit(0)", "throw new Error()", "process.kill(process.pid, 'SIGKILL')"])(
  "no provider or socket outlives `%s`",
  async (ending) => {
    const dir = scratch();
    const contents = `import { createCatalog } from "./src/providers/catalog.ts";
      const locate = () => ({ ...${JSON.stringify(binary(NULL))}, async verify() {} });
      createCatalog({ dir: ".", env: {}, locate }).start("${NULL}").then(() => console.log("started"));
      process.stdin.on("data", () => { ${ending} });`;
    const outfile = join(dir, "engine.cjs");
    buildSync({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", packages: "external", outfile });
    symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
    const engine = spawn(process.execPath, [outfile], { cwd: dir, env: { TMPDIR: dir } });
    await once(engine.stdout, "data");
    const pids = providerPids(engine.pid);
    engine.stdin.write("now");
    await eventually(() => expect(pids.map(isRunning)).toEqual([false]));
    expect(readdirSync(dir).sort()).toEqual(["engine.cjs", "node_modules"]);
  },
);

const recycling = { minCalls: 20, maxCalls: 20 };

test.each([true, false])("a long run moves to a fresh process only if the check says %s", async (passes) => {
  const { provider } = await configured("null", { recycling });
  const [first] = providerPids();
  let checks = 0;
  provider.onRestart(async (fresh) => {
    await ok(create(fresh, "null_resource", {}));
    checks++;
    return passes;
  });
  const worker = async () => {
    while (checks < 2) await ok(create(provider, "null_resource", {}));
  };
  await Promise.all([worker(), worker(), worker()]);
  await eventually(() => expect(providerPids()).toHaveLength(1));
  expect([isRunning(first), provider.usable]).toEqual([!passes, true]);
});

test("a process with an open ephemeral resource is not replaced", async () => {
  const { provider } = await configured("random", { recycling });
  const pids = providerPids();
  const type = "random_password";
  const config = object(provider.schema.resource("ephemeral", type)!.block, { length: 8 });
  const lease = await ok(provider.openEphemeral(type, config));
  for (let round = 0; round < 30; round++) await ok(create(provider, "random_pet", {}));
  expect(providerPids()).toEqual(pids);
  await ok(provider.closeEphemeral(type, lease));
  await ok(create(provider, "random_pet", {}));
  await eventually(() => expect(isRunning(pids[0])).toBe(false));
});

test("a process in the middle of a slow change is not replaced", async () => {
  const { provider } = await configured("time", { recycling });
  const pids = providerPids();
  const checked = new Promise((resolve) => provider.onRestart(async () => (resolve(undefined), true)));
  const made = await ok(create(provider, "time_sleep", { destroy_duration: "1h" }));
  void remove(provider, "time_sleep", made);
  for (let round = 0; round < 20; round++) await ok(provider.read("time_sleep", made));
  await checked;
  await eventually(() => expect(providerPids()).toEqual(pids));
  await ok(create(provider, "time_static", {}));
});
