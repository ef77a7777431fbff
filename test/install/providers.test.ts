import { appendFileSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { init, providerSelections, type InitOptions } from "../../src/commands.js";
import { locateProvider, openCatalog } from "../../src/install/catalog.js";
import { hashFile } from "../../src/install/checksum.js";
import { readLocks } from "../../src/install/lock-file.js";
import { PLATFORM } from "../../src/install/platform.js";
import { toRequest } from "../../src/run/request.js";
import { ensureProviders } from "../../src/run/self-init.js";
import { openStack } from "../../src/run/stack.js";
import { errorsIn, hcl, scratch, write, type Files } from "../config/support.js";
import { engineEnv } from "../support/tools.js";
import { FILES_HOST, HOST, newKey, providerZip, runTofu, sha256, startRegistry } from "./registry.js";

function installMissing(options, sources: string[]) {
  const stack = openStack(toRequest(options));
  return ensureProviders(stack, openCatalog(stack), sources);
}

const LOCK = ".terraform.lock.hcl";
let registry: Awaited<ReturnType<typeof startRegistry>>;

beforeAll(async () => {
  registry = await startRegistry();
  await registry.publishProvider("thing", ["1.0.0", "1.1.0", "2.0.0", "2.1.0-rc1"]);
});
afterAll(() => registry.close());

const requiring = (type: string, version = ">= 1") =>
  hcl(`terraform { required_providers { ${type} = { source = "${HOST}/acme/${type}"; version = "${version}" } } }`);
const lockOf = (dir: string) => readFileSync(join(dir, LOCK), "utf8").replace(/^#.*\n/gm, "");
const run = (dir: string, options: Partial<InitOptions> = {}) => init({ dir, env: registry.env(dir), ...options });
const errorsOf = async (result: ReturnType<typeof init>) => errorsIn((await result).diagnostics);
const selected = async (dir: string) => [...(await providerSelections({ dir, env: {} })).selections!.values()];
const packageOf = (dir: string, version: string) =>
  join(dir, ".terraform/providers", HOST, "acme/thing", version, PLATFORM);
const method = (text: string) => ({ ".tofurc": `provider_installation {\n${text}\n}` });
const packed = (root: string) => ({
  [`${root}/${HOST}/acme/thing/terraform-provider-thing_1.0.0_${PLATFORM}.zip`]: providerZip("thing", "1.0.0"),
});

test.each<[string, Files, string[]?]>([
  ["a registry", {}],
  ["a network mirror", method(`network_mirror { url = "https://${HOST}/mirror/" }`)],
  ["a packed mirror", { ...method('filesystem_mirror { path = "m" }'), ...packed("m") }],
  ["an implied mirror", packed("terraform.d/plugins")],
  ["-plugin-dir", packed("given"), ["given"]],
  [
    "a method after one that excludes it",
    { ...method(`filesystem_mirror { path = "m" exclude = ["${HOST}/*/*"] }\ndirect {}`), ...packed("m") },
  ],
])("from %s, the lock file is the one that tofu writes", async (_name, files, pluginDirs = []) => {
  const all = { "main.tf": requiring("thing", "< 2, ~> 1, != 1.0.1, >= 1"), ...files };
  const [ours, theirs] = [scratch(all), scratch(all)];
  expect((await run(ours, { pluginDirs })).diagnostics).toEqual([]);
  const flags = pluginDirs.map((path) => `-plugin-dir=${path}`);
  await runTofu(theirs, registry.env(theirs), "init", ...flags);
  expect(lockOf(ours)).toBe(lockOf(theirs));
  expect(await runTofu(ours, registry.env(ours), "init", "-lockfile=readonly", ...flags)).toContain(
    "previously-installed",
  );
});

test("the token goes to the registry and to no other host", async () => {
  const dir = scratch(requiring("thing"));
  await run(dir);
  const elsewhere = registry.requests.filter(({ host }) => host === FILES_HOST);
  expect(new Set(elsewhere.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
  const refused = await run(scratch(requiring("thing")), {
    env: { ...registry.env(dir), TF_TOKEN_registry_test: "hunter2" },
  });
  expect(refused.diagnostics[0]?.detail).toMatch(/^(?!.*hunter2).*status 401/);
});

test("the token is not sent to a service that is offered over plain HTTP", async () => {
  const path = "/.well-known/terraform.json";
  const usual = registry.routes.get(path)!;
  onTestFinished(() => void registry.routes.set(path, usual));
  registry.routes.set(path, { "providers.v1": `http://${HOST}/p/` });
  const dir = scratch(requiring("thing"));
  const env = registry.env(dir);
  const { diagnostics } = await run(dir, { env: { ...env, HTTP_PROXY: env.HTTPS_PROXY } });
  expect(diagnostics[0]?.detail).toContain("not HTTPS");
});

test.each([
  ['provider "a/b" {\n version = "1.0.0"\n hashs = ["h1:x"]\n}', "line 3"],
  ['provider "a/b" {\n version = "1.0.0"\n hashes = []\n}', "line 3"],
  ['provder "a/b" {\n version = "1.0.0"\n}', "line 1"],
  ['provider "a/b" {\n<<<<<<< HEAD\n}', "line 2"],
])("a lock file that would leave a provider unchecked is refused: %j", (text, place) => {
  expect(() => readLocks(scratch({ [LOCK]: text }))).toThrow(`${LOCK}, ${place}`);
});

test("a provider's address in state cannot lead out of the data directory", async () => {
  const dir = scratch(method('filesystem_mirror { path = "m" }'));
  const installing = installMissing({ dir, env: { HOME: dir } }, ["../../thing"]);
  await expect(installing).rejects.toThrow("is not a provider's address");
});

test("a selection holds, with no request, until -upgrade", async () => {
  const dir = scratch(requiring("thing", "1.0.0"));
  await run(dir);
  write(dir, { "main.tf": requiring("thing") });
  const before = registry.requests.length;
  expect([(await run(dir)).ok, await selected(dir), registry.requests.length]).toEqual([true, ["1.0.0"], before]);
  write(dir, { "main.tf": requiring("thing", "> 1") });
  expect((await run(dir)).diagnostics[0]?.next?.[0]?.words).toEqual(["init", "-upgrade"]);
  expect([(await run(dir, { upgrade: true })).ok, await selected(dir)]).toEqual([true, ["2.0.0"]]);
});

test.each<[string, (type: string) => Promise<unknown> | unknown]>([
  ["forged", async (type) => registry.publishProvider(type, ["1.0.0"], await newKey())],
  ["swapped", (type) => registry.routes.set(`/files/${type}/1.0.0/zip`, providerZip(type, "6.6.6"))],
  ["relisted", (type) => registry.routes.set(`/files/${type}/1.0.0/sums`, "other")],
])("a %s release is refused, and nothing is left behind", async (type, spoil) => {
  await registry.publishProvider(type, ["1.0.0"]);
  await spoil(type);
  const dir = scratch(requiring(type));
  expect(await errorsOf(run(dir))).toEqual(["Provider package cannot be trusted"]);
  expect(readdirSync(dir, { recursive: true }).filter((name) => /lock|staging|acme/.test(String(name)))).toEqual([]);
  await expect(runTofu(dir, registry.env(dir), "init")).rejects.toThrow();
});

test("a download that is refused and then cut short is tried again", async () => {
  await registry.publishProvider("flaky", ["1.0.0"]);
  const archive = providerZip("flaky", "1.0.0");
  let tries = 0;
  registry.routes.set("/files/flaky/1.0.0/zip", (request, response) => {
    if (++tries === 1) response.writeHead(503).end();
    else if (tries > 2) response.end(archive);
    else response.writeHead(200, { "content-length": archive.length }).write("PK", () => request.socket.destroy());
  });
  const events: string[] = [];
  expect(await errorsOf(run(scratch(requiring("flaky")), { onEvent: ({ type }) => events.push(type) }))).toEqual([]);
  expect([tries, events.includes("install-download")]).toEqual([3, true]);
});

test("the plugin cache serves a second checkout that has the lock file", async () => {
  const first = scratch(requiring("thing"));
  const env = { ...registry.env(first), TF_PLUGIN_CACHE_DIR: scratch() };
  await run(first, { env });
  const second = scratch({ "main.tf": requiring("thing"), [LOCK]: lockOf(first) });
  const before = registry.requests.length;
  expect(await errorsOf(run(second, { env }))).toEqual([]);
  expect([registry.requests.length, lstatSync(packageOf(second, "2.0.0")).isSymbolicLink()]).toEqual([before, true]);
});

test("a lock file made on another platform gains this one's checksum, unless it is read-only", async () => {
  const lock = `provider "${HOST}/acme/thing" {\n version = "1.0.0"\n hashes = ["zh:${sha256(providerZip("thing", "1.0.0"))}"]\n}\n`;
  const dir = scratch({ "main.tf": requiring("thing"), [LOCK]: `# Ours\r\n${lock}` });
  expect([(await run(dir, { lockfileReadonly: true })).ok, lockOf(dir).includes("h1:")]).toEqual([true, false]);
  await run(dir);
  expect(readFileSync(join(dir, LOCK), "utf8")).toMatch(/^# Ours\n[^]*"h1:/);
});

test("an installed provider is checked against the lock file, however recently it was found sound", async () => {
  const dir = scratch(requiring("thing"));
  const place = { dir, dataDir: join(dir, ".terraform"), env: registry.env(dir) };
  const verify = async () => {
    const location = locateProvider(place, `${HOST}/acme/thing`);
    if (location.kind === "executable") await location.verify();
  };
  await expect(verify()).rejects.toThrow("selects no version");
  await run(dir);
  // A checksum is remembered only once the files have been still for a moment.
  await vi.waitFor(async () => {
    await verify();
    expect(readdirSync(join(dir, ".cache/rewild/checksums")).length).toBe(1);
  }, 10_000);
  appendFileSync(join(packageOf(dir, "2.0.0"), "docs/LICENSE"), "!");
  await expect(verify()).rejects.toThrow(LOCK);
  await run(dir);
  await verify();
  rmSync(packageOf(dir, "2.0.0"), { recursive: true });
  await expect(verify()).rejects.toThrow("does not hold it");
});

test("a large file is hashed in a thread, to the same result", async () => {
  const dir = scratch({ big: "start" });
  truncateSync(join(dir, "big"), 65 << 20);
  expect(await hashFile(join(dir, "big"))).toBe(sha256(readFileSync(join(dir, "big"))));
});

test("overridden and attached providers need no installing", async () => {
  const attached = { [`${HOST}/acme/live`]: { ProtocolVersion: 6, Addr: { Network: "unix", String: "socket" } } };
  const dir = scratch({
    "main.tf": hcl(
      `terraform { required_providers { a = { source = "acme/a" }; live = { source = "${HOST}/acme/live" } } }`,
    ),
    "dev/terraform-provider-a": "",
    ...method('dev_overrides { "acme/a" = "dev" }'),
  });
  const env = { HOME: dir, TF_REATTACH_PROVIDERS: JSON.stringify(attached) };
  expect([(await run(dir, { env })).ok, existsSync(join(dir, LOCK))]).toEqual([true, false]);
  const found = ["registry.terraform.io/acme/a", `${HOST}/acme/live`].map((source) =>
    locateProvider({ dir, dataDir: dir, env }, source),
  );
  expect(found).toMatchObject([{ path: join(dir, "dev/terraform-provider-a") }, { kind: "attached", protocol: 6 }]);
});

test("the state decides the registry of a fresh checkout, and its providers are installed", async () => {
  const provider = 'provider["registry.terraform.io/hashicorp/time"]';
  const resources = [{ mode: "managed", type: "time_static", name: "a", provider, instances: [{ attributes: {} }] }];
  const dir = scratch({
    "main.tf": hcl('resource "null_resource" "a" { provisioner "chef" {} }'),
    "terraform.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "l", resources }),
  });
  const env = engineEnv(dir);
  expect(await errorsOf(init({ dir, env }))).toEqual([]);
  await installMissing({ dir, env }, ["registry.opentofu.org/hashicorp/null", "registry.opentofu.org/-/random"]);
  const expected = ["null", "random", "time"].map((type) => `registry.terraform.io/hashicorp/${type}`);
  expect([...(await providerSelections({ dir, env })).selections!.keys()]).toEqual(expected);
});

test("a server that falls silent is given up", async () => {
  await registry.publishProvider("silent", ["1.0.0"]);
  registry.routes.set("/files/silent/1.0.0/zip", (_request, response) => void response.write("PK"));
  const dir = scratch(requiring("silent"));
  const env = { ...registry.env(dir), TF_REGISTRY_CLIENT_TIMEOUT: "1", TF_PROVIDER_DOWNLOAD_RETRY: "0" };
  expect((await run(dir, { env })).diagnostics[0]?.detail).toContain("silent for 1 seconds");
});

test("what a registry says about a provider is shown", async () => {
  await registry.publishProvider("moved", ["1.0.0"]);
  registry.routes.set("/p/acme/moved/versions", { versions: [{ version: "1.0.0" }], warnings: ["Use acme/thing."] });
  expect((await run(scratch(requiring("moved")))).diagnostics).toMatchObject([
    { severity: "warning", code: "deprecated", detail: expect.stringContaining("Use acme/thing.") },
  ]);
});
