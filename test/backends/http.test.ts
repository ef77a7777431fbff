import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { trustedAuthorities } from "../../src/base/http/authorities.js";
import { proxyFor } from "../../src/base/http/proxy.js";
import { pushState } from "../../src/commands.js";
import { object, PATIENT, scratch, stateText, textOf } from "../state/support.js";
import { testInterop } from "./interop.js";
import { startStateServer } from "./state-server.js";

testInterop(async () => ({ block: (await startStateServer()).block('headers = { X-Team = "a" }') }), {
  workspaces: false,
});

async function prepare(settings = "", env = {}, tls?: Parameters<typeof startStateServer>[0]) {
  const server = await startStateServer(tls);
  server.state = stateText("a.old");
  const stack = scratch({ "main.tf": `terraform {\n${server.block(settings)}\n}` }, env);
  const open = (options = {}) => stack.session({ config: "needed", ...options });
  const change = async (options = {}, meanwhile = () => {}) => {
    const session = await open(options);
    meanwhile();
    session.record({ put: [object("a.new")] });
    return textOf(await session.close());
  };
  return { server, stack, open, change };
}

test("settings come from the block and from the environment", async () => {
  const env = { TF_HTTP_USERNAME: "ci", TF_HTTP_PASSWORD: "word", TF_HTTP_UPDATE_METHOD: "PUT" };
  const { server, change } = await prepare('headers = { X-Team = "a" }', env);
  let written = "";
  server.intercept = ({ method }, body) => (method === "PUT" ? ((written = body), [201]) : undefined);
  expect(await change()).toBe("");
  expect(server.requests.find(({ method }) => method === "PUT")?.headers).toMatchObject({
    authorization: `Basic ${btoa("ci:word")}`,
    "x-team": "a",
    "content-md5": createHash("md5").update(written).digest("base64"),
  });
});

test("a write is retried, even one that arrived although it was refused", async () => {
  const { server, change } = await prepare("retry_max = 0");
  let refusals = 2;
  server.intercept = ({ method }, body) =>
    method === "POST" && refusals-- > 0 ? ((server.state = body), [503]) : undefined;
  expect(await change({ retryForMs: PATIENT.timeout })).toBe("");
  expect([JSON.parse(server.state!).serial, server.lock, refusals]).toEqual([4, undefined, 1]);
});

test("writes that keep failing stop the run, and leave a file that can be pushed", async () => {
  const { server, stack, open } = await prepare();
  server.intercept = ({ method }) => (method === "POST" ? [500] : undefined);
  const session = await open({ checkpointDelayMs: 0 });
  session.record({ put: [object("a.new")] });
  await expect.poll(() => session.broken.aborted, PATIENT).toBe(true);
  expect(textOf(await session.close())).toMatch(/500[^]*is in errored.tfstate/);
  expect(server.lock).toBeUndefined();
  server.intercept = () => undefined;
  const pushed = await pushState({ ...stack.options, name: "f", content: readFileSync(stack.path("errored.tfstate")) });
  expect([pushed.ok, await stack.keys()]).toEqual([true, ["a.new", "a.old"]]);
});

/** A run that deletes `a.old` and makes `a.new`, and whose state the backend refuses. Gives a way to push that. */
async function rescued(keepsJournal: boolean) {
  const { server, stack, open } = await prepare();
  const outside = { provider: { module: [], source: "example.test/acme/cloud" } };
  server.state = stateText(object("a.old", outside));
  server.intercept = ({ method }) => (method === "POST" ? [400] : undefined);
  const session = await open();
  session.record({ remove: ["a.old"] });
  session.record({ put: [object("a.new", outside)] });
  await session.close();
  server.intercept = () => undefined;
  if (!keepsJournal) rmSync(stack.path(".terraform/rewild"), { recursive: true });
  const content = readFileSync(stack.path("errored.tfstate"));
  return { server, stack, push: (force = false) => pushState({ ...stack.options, name: "f", content, force }) };
}

test.each([true, false])(
  "a rescue file is pushed over what its run left, with the journal: %s",
  async (keepsJournal) => {
    const { server, stack, push } = await rescued(keepsJournal);
    expect([(await push()).ok, await stack.keys(), JSON.parse(server.state!).rewild]).toEqual([
      true,
      ["a.new"],
      undefined,
    ]);
  },
);

test("a rescue file drops another run's object only with -force, whatever the serials say", async () => {
  const { server, stack, push } = await rescued(false);
  server.state = stateText("a.old", "a.theirs");
  expect((await push()).diagnostics).toMatchObject([
    { code: "push-refused", detail: expect.stringContaining("a.theirs") },
  ]);
  expect([(await push(true)).ok, await stack.keys()]).toEqual([true, ["a.new"]]);
});

test("a lock that someone else has taken stops the run before it writes", async () => {
  const { server, change } = await prepare();
  expect(await change({}, () => (server.lock = { ID: "theirs" }))).toContain("taken by someone else");
  expect([server.state, server.lock]).toEqual([stateText("a.old"), { ID: "theirs" }]);
});

test("a lock that was only released is taken again", async () => {
  const { server, stack, change } = await prepare();
  expect(await change({}, () => (server.lock = undefined))).toContain("lost and taken again");
  expect([await stack.keys(), server.lock]).toEqual([["a.new", "a.old"], undefined]);
});

test("a lock that cannot be released is named with the command that releases it", async () => {
  const { server, open } = await prepare();
  server.intercept = ({ method }) => (method === "UNLOCK" ? [500] : undefined);
  const [stuck] = await (await open()).close();
  expect(stuck?.next?.[0]?.words).toEqual(["force-unlock", server.lock?.ID]);
});

test("a serial that moved stops the run before it writes", async () => {
  const { server, change } = await prepare();
  const theirs = stateText("a.theirs").replace('"serial":3', '"serial":4');
  expect(await change({}, () => (server.state = theirs))).toContain("it has serial 4, not 3");
  expect(server.state).toBe(theirs);
});

test("a server that grants every lock and lays the JSON out anew is no cause to stop", async () => {
  const { server, change } = await prepare();
  server.intercept = ({ method = "" }) => (method.endsWith("LOCK") ? [200] : undefined);
  expect(await change({}, () => (server.state = ` ${server.state}`))).toBe("");
});

test("a server that answers a second lock request with an error is no cause to stop", async () => {
  const { server, change } = await prepare();
  server.intercept = ({ method }) => (method === "LOCK" && server.lock ? [400] : undefined);
  expect([await change(), JSON.parse(server.state!).serial]).toEqual(["", 4]);
});

test("credentials do not follow a redirect to another server, and a write is not turned into a GET", async () => {
  const { server, change } = await prepare('username = "ci"');
  const other = await startStateServer();
  other.state = server.state;
  server.intercept = ({ method = "" }) => (method.endsWith("LOCK") ? undefined : [302, "", { location: other.url }]);
  expect(await change()).toContain("302");
  expect(new Set(other.requests.map(({ method, headers }) => `${method} ${headers.authorization}`))).toEqual(
    new Set(["GET undefined"]),
  );
});

test("an error shows no credential from the address", async () => {
  const server = await startStateServer();
  server.intercept = () => [403, "hunter2"];
  const TF_HTTP_ADDRESS = `${server.url.replace("//", "//ci:hunter2@")}?token=hunter2`;
  const opening = scratch({ "main.tf": 'terraform {\n backend "http" {}\n}' }, { TF_HTTP_ADDRESS }).session({
    config: "needed",
  });
  await expect(opening).rejects.toThrow("403");
  await expect(opening).rejects.not.toThrow("hunter2");
});

test("a private authority and a client certificate are used, and an unknown authority is refused", async () => {
  const keys = scratch();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
  await keys.run("openssl", ...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1");
  const [key, cert] = [keys.read("key"), keys.read("cert")];
  const tls = { key, cert, ca: cert, requestCert: true };
  const client = { TF_HTTP_CLIENT_CERTIFICATE_PEM: cert, TF_HTTP_CLIENT_PRIVATE_KEY_PEM: key };
  expect(await (await prepare("", { ...client, TF_HTTP_CLIENT_CA_CERTIFICATE_PEM: cert }, tls)).change()).toBe("");
  expect(await (await prepare("skip_cert_verification = true", client, tls)).change()).toBe("");
  expect(await (await prepare("", { ...client, SSL_CERT_FILE: keys.path("cert") }, tls)).change()).toBe("");
  await expect((await prepare("", client, tls)).open()).rejects.toThrow("self-signed");
});

test("SSL_CERT_FILE adds to the public authorities", () => {
  const own = "-----BEGIN CERTIFICATE-----\nof the team\n-----END CERTIFICATE-----";
  const env = { SSL_CERT_FILE: "own", SSL_CERT_DIR: "none" };
  expect(trustedAuthorities({ dir: scratch({ own }).dir, env })).toEqual([...rootCertificates, own]);
});

test("requests go through the proxy that the environment names", async () => {
  const proxy = await startStateServer();
  proxy.state = stateText("a.behind");
  const env = { TF_HTTP_ADDRESS: "http://state.invalid/s", HTTP_PROXY: new URL(proxy.url).host };
  const session = await scratch({ "main.tf": 'terraform {\n backend "http" {}\n}' }, env).session({ config: "needed" });
  expect([[...session.state.objects.keys()], proxy.requests[0].url]).toEqual([["a.behind"], env.TF_HTTP_ADDRESS]);
});

test.each([
  ["https://a.example/", "", true],
  ["https://localhost/", "", false],
  ["https://a.example/", "other, example", false],
  ["https://a.example/", ".a.example", true],
  ["https://a.example/", "a.example:8443", true],
  ["https://192.0.2.7/", "192.0.2.0/24", false],
])("%s with NO_PROXY=%s uses the proxy: %s", (url, NO_PROXY, used) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy.invalid:1", NO_PROXY }) !== undefined).toBe(used);
});

test.each([
  ['headers = { "a b" = "c" }', "header's name"],
  ['headers = { a = "b\\r\\nc: d" }', "one line"],
  ['username = "a"\n headers = { Authorization = "b" }', "cannot set Authorization"],
  ['client_certificate_pem = "x"', "needs client_private_key_pem"],
  ["retry_max = 1.5", "whole number"],
  ["adress = 1", "Unsupported argument"],
])("a bad setting is refused by name: %s", async (settings, message) => {
  await expect((await prepare(settings)).open()).rejects.toThrow(message);
});
