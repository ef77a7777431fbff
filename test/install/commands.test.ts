import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { init, listFunctions, lockProviders, login, logout, mirrorProviders } from "../../src/commands.js";
import { PLATFORM } from "../../src/install/platform.js";
import { functionsJson } from "../../src/render/json/schemas.js";
import { hcl, scratch, write, type Files } from "../config/support.js";
import { answering, type Answer, type Asked } from "../support/servers.js";
import { HOST, OTHER_PLATFORM, providerZip, runTofu, startRegistry, TOKEN } from "./registry.js";

let registry: Awaited<ReturnType<typeof startRegistry>>;
const platforms = [PLATFORM, OTHER_PLATFORM];
const FLAGS = platforms.map((platform) => `-platform=${platform}`);
const requiring = (...types: string[]) =>
  hcl(
    `terraform { required_providers { ${types.map((type) => `${type} = { source = "${HOST}/acme/${type}"; version = "< 2" }`).join("; ")} } }`,
  );

beforeAll(async () => {
  registry = await startRegistry();
  for (const type of ["thing", "other", "swapped"]) await registry.publishProvider(type, ["1.0.0", "1.1.0", "2.0.0"]);
  registry.routes.set(`/files/swapped/1.1.0/${OTHER_PLATFORM}`, providerZip("swapped", "6.6.6"));
});
afterAll(() => registry.close());

const at = (dir: string) => ({ dir, env: registry.env(dir) });
const codesOf = async (result: Promise<{ diagnostics: readonly { code: string }[] }>) =>
  (await result).diagnostics.map(({ code }) => code);

/** Each file's text, without comments. */
const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => !/^\.(terraform|cache)\//.test(name) && statSync(join(dir, name)).isFile())
    .sort()
    .map((name) => [name, readFileSync(join(dir, name), "latin1").replace(/^#.*\n/gm, "")]);

const LOCKED = { ".terraform.lock.hcl": `provider "${HOST}/acme/thing" {\n  version = "1.0.0"\n}\n` };

test.each<[string, Files, object, string[]]>([
  ["all providers", {}, {}, []],
  ["one provider, at its locked version", LOCKED, { providers: [`${HOST}/acme/thing`] }, [`${HOST}/acme/thing`]],
  ["a network mirror", {}, { netMirror: `https://${HOST}/mirror/` }, [`-net-mirror=https://${HOST}/mirror/`]],
])("providers lock writes what tofu writes, for %s", async (_name, files, options, words) => {
  const [ours, theirs] = [0, 1].map(() => scratch({ "main.tf": requiring("thing", "other"), ...files })) as [
    string,
    string,
  ];
  expect(await lockProviders({ ...at(ours), platforms, ...options })).toEqual({
    ok: true,
    diagnostics: [],
    changed: true,
  });
  await runTofu(theirs, registry.env(theirs), "providers", "lock", ...FLAGS, ...words);
  expect(filesIn(ours)).toEqual(filesIn(theirs));
  expect((await lockProviders({ ...at(ours), platforms, ...options })).changed).toBe(false);
});

test("providers mirror adds to a folder as tofu does, and the folder serves as a mirror", async () => {
  const [ours, theirs] = [scratch(requiring("thing")), scratch(requiring("thing"))];
  for (const files of [{}, LOCKED]) {
    for (const dir of [ours, theirs]) write(dir, files);
    expect(await codesOf(mirrorProviders({ ...at(ours), platforms, target: "m" }))).toEqual([]);
    await runTofu(theirs, registry.env(theirs), "providers", "mirror", ...FLAGS, "m");
  }
  expect(filesIn(ours)).toEqual(filesIn(theirs));
  expect((await lockProviders({ dir: ours, env: { HOME: ours }, platforms, fsMirror: "m" })).changed).toBe(true);
});

test.each([
  [platforms, "untrusted-package"],
  [["plan9_mips"], "install-failed"],
  [["../x_y"], "invalid-option"],
])("for %j nothing is locked, and no bad package is mirrored", async (platforms, code) => {
  const dir = scratch(requiring("swapped"));
  expect(await codesOf(lockProviders({ ...at(dir), platforms }))).toEqual([code]);
  expect(await codesOf(mirrorProviders({ ...at(dir), platforms, target: "m" }))).toEqual([code]);
  expect(filesIn(dir).filter(([name]) => name!.includes("lock") || name!.includes(OTHER_PLATFORM))).toEqual([]);
});

test("init -from-module copies what tofu copies, and only into an empty directory", async () => {
  const files = {
    "main.tf": hcl('module "m" { source = "./in" }'),
    "in/main.tf": "",
    ".hidden/a": "",
    "up/main.tf": hcl('module "m" { source = "../in" }'),
  };
  registry.publishModule("net", { "1.0.0": {}, "1.1.0": files });
  const [ours, theirs, home] = [scratch({}), scratch({}), scratch({})];
  const fromModule = `${HOST}/acme/net/any`;
  expect(await codesOf(init({ dir: ours, env: registry.env(home), fromModule }))).toEqual([]);
  await runTofu(theirs, registry.env(home), "init", `-from-module=${fromModule}`);
  expect(filesIn(ours)).toEqual(filesIn(theirs));
  expect(await codesOf(init({ ...at(scratch({ "notes.txt": "" })), fromModule }))).toEqual(["invalid-option"]);
  expect(await codesOf(init({ ...at(scratch({})), fromModule: `${fromModule}//up` }))).toEqual(["install-failed"]);
  expect(await codesOf(init({ ...at(scratch({})), fromModule: `../${ours.split("/").at(-1)}` }))).toEqual([]);
});

test("metadata functions gives tofu's functions, with the same shapes", async () => {
  type Shape = { return_type: unknown; parameters?: { type: unknown }[]; variadic_parameter?: { type: unknown } };
  const dir = scratch({});
  const ours = JSON.parse([...functionsJson((await listFunctions({ dir })).functions!)].join("")).function_signatures;
  const theirs = JSON.parse(await runTofu(dir, { HOME: dir }, "metadata", "functions", "-json")).function_signatures;
  const differing = Object.entries<Shape>(theirs).filter(([name, their]) => {
    // Where tofu does not say what a function returns, rewild may.
    const shape = (one: Shape) =>
      JSON.stringify([
        one.parameters?.map(({ type }) => type),
        one.variadic_parameter?.type,
        their.return_type === "dynamic" || one.return_type,
      ]);
    return shape(ours[name]) !== shape(their);
  });
  // This one is declared as "dynamic" here.
  expect(differing.map(([name]) => name)).toEqual(["core::issensitive", "issensitive"]);
});

const CREDENTIALS = ".terraform.d/credentials.tfrc.json";
const route = (path: string, answer: (asked: Asked) => Answer) => registry.routes.set(path, answering(answer));
const offer = (more: object) =>
  registry.routes.set("/.well-known/terraform.json", { "providers.v1": "/p/", "modules.v1": "/m/", ...more });

function user(files: Files) {
  const dir = scratch({ "main.tf": requiring("thing"), ...files });
  const env = { ...registry.env(dir), TF_TOKEN_registry_test: "" };
  const options = { dir, env, hostname: HOST.toUpperCase() };
  const logIn = (more = {}) =>
    login({ ...options, open: () => undefined, askToken: async () => ` ${TOKEN}\n`, ...more });
  return { dir, env, options, logIn, stored: () => JSON.parse(readFileSync(join(dir, CREDENTIALS), "utf8")) };
}

test("login trades a code for a token that tofu can use, and logout removes only that", async () => {
  offer({ "login.v1": { client: "cli", authz: "/authorize", token: "/token" } });
  let asked: URLSearchParams;
  route("/token", ({ body }) => {
    const form = new URLSearchParams(body.toString());
    const proof = createHash("sha256").update(form.get("code_verifier")!).digest("base64url");
    return form.get("code") === "right" && proof === asked.get("code_challenge")
      ? [200, { access_token: TOKEN }]
      : [400];
  });
  async function open(page: string) {
    asked = new URL(page).searchParams;
    const back = asked.get("redirect_uri")!.replace("localhost", "127.0.0.1");
    await fetch(`${back}?state=other&code=wrong`);
    await fetch(`${back}?state=${asked.get("state")}&code=right`);
  }
  const before = { more: 1, credentials: { "other.test": { token: "kept" } } };
  const { dir, env, options, logIn, stored } = user({ [CREDENTIALS]: JSON.stringify(before) });
  expect(await logIn({ approve: async () => false })).toMatchObject({ declined: true });
  expect(await codesOf(logIn({ open }))).toEqual([]);
  expect(statSync(join(dir, CREDENTIALS)).mode & 0o777).toBe(0o600);
  await runTofu(dir, Object.fromEntries(Object.entries(env).filter(([, value]) => value)), "init");
  expect([(await logout(options)).removed, (await logout(options)).removed, stored()]).toEqual([true, false, before]);
});

test("a pasted token is checked first, and goes to the credentials helper if there is one", async () => {
  offer({ "tfe.v2": "/api/v2/" });
  route("/api/v2/account/details", ({ headers }) =>
    headers.authorization === `Bearer ${TOKEN}` ? [200, { data: {} }] : [401],
  );
  const helper = ".terraform.d/plugins/terraform-credentials-own";
  const { dir, options, logIn } = user({
    ".tofurc": 'credentials_helper "own" {}',
    [helper]: '#!/bin/sh\ncd "$HOME"; case $1 in store) cat > "$2";; get) cat "$2";; forget) rm "$2";; esac',
  });
  chmodSync(join(dir, helper), 0o700);
  expect(await codesOf(logIn({ askToken: async () => "wrong" }))).toEqual(["sign-in-failed"]);
  expect([await codesOf(logIn()), existsSync(join(dir, HOST)), existsSync(join(dir, CREDENTIALS))]).toEqual([
    [],
    true,
    false,
  ]);
  expect([(await logout(options)).ok, existsSync(join(dir, HOST))]).toEqual([true, false]);
});

test("a token that was written by hand is left alone", async () => {
  const { options, logIn } = user({ ".tofurc": `credentials "${HOST}" { token = "own" }` });
  expect([await codesOf(logIn()), await codesOf(logout(options))]).toEqual([
    ["invalid-cli-config"],
    ["invalid-cli-config"],
  ]);
});
