import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, test } from "vitest";
import { getModules, init } from "../../src/commands.js";
import { renderDiagnostics } from "../../src/render/diagnostics.js";
import { toRequest } from "../../src/run/request.js";
import { ensureModules } from "../../src/run/self-init.js";
import { openStack } from "../../src/run/stack.js";
import { errorsIn, hcl, scratch, write } from "../config/support.js";
import { FILES_HOST, HOST, runTofu, sha256, startRegistry, zip } from "./registry.js";

let registry: Awaited<ReturnType<typeof startRegistry>>;
const PLAIN = zip({ "main.tf": "", "inner/main.tf": "" });

beforeAll(async () => {
  registry = await startRegistry();
  registry.publishModule("leaf", { "1.0.0": { "main.tf": "" } });
  const release = {
    "main.tf": hcl(`module "near" { source = "./near" }; module "far" { source = "${HOST}/acme/leaf/any" }`),
    "near/main.tf": "",
  };
  registry.publishModule("net", { "1.0.0": release, "1.2.0": release, "2.0.0": release });
  registry.routes.set("/plain.zip", PLAIN).set("/wrapped", zip({ "v1/main.tf": "" }));
  registry.routes.set(
    "/page",
    `<html><head><meta name="terraform-get" content="https://${HOST}/plain.zip"></head></html>`,
  );
  registry.routes.set("/local-page", '<meta name="terraform-get" content="FILE:///absent">');
  registry.routes.set("/endless.zip", zip({ "main.tf": calling(`https://${HOST}/endless.zip`) }));
});
afterAll(() => registry.close());

const calling = (source: string, more = "") => hcl(`module "m" { source = "${source}"; ${more} }`);
const manifestOf = (dir: string) =>
  (JSON.parse(readFileSync(join(dir, ".terraform/modules/modules.json"), "utf8")).Modules as { Key: string }[]).sort(
    (a, b) => a.Key.localeCompare(b.Key),
  );
const get = (dir: string, update = false) => getModules({ dir, env: registry.env(dir), update });

function repository() {
  const dir = scratch({ "sub/main.tf": "# first" });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@site.example", ...args], { cwd: dir, stdio: "pipe" });
  const commit = (text: string) => {
    write(dir, { "sub/main.tf": text });
    git("add", ".");
    git("commit", "-m", text);
  };
  git("init");
  commit("# first");
  git("tag", "v1");
  commit("# second");
  return { dir, commit };
}

function tarball(files: Record<string, string>, flags: string[], prepare?: (dir: string) => void) {
  const dir = scratch(files);
  prepare?.(dir);
  return execFileSync("tar", ["-czf", "-", ...flags], { cwd: dir, stdio: "pipe" });
}

test("modules.json is the one that tofu writes, and tofu works from it", async () => {
  const local = scratch({ "main.tf": "" });
  registry.routes.set("/plain.tar.gz", tarball({ "main.tf": "" }, ["main.tf"]));
  const sources = [
    `${HOST}/acme/net/any`,
    `${HOST}/acme/net/any//near`,
    `https://${HOST}/plain.zip//inner?checksum=sha256:${sha256(PLAIN)}`,
    `https://${HOST}/plain.tar.gz`,
    `https://${HOST}/wrapped//*?archive=zip`,
    `https://${HOST}/page`,
    `git::file://${repository().dir}//sub?ref=v1&depth=1`,
    local,
    "./here/../here",
  ];
  const version = (source: string) => (source.startsWith(HOST) ? 'version = "~> 1.0"' : "");
  const main = sources.map((source, index) => hcl(`module "m${index}" { source = "${source}"; ${version(source)} }`));
  const [ours, theirs] = [0, 1].map(() => scratch({ "main.tf": main.join(""), "here/main.tf": "" })) as [
    string,
    string,
  ];
  expect((await init({ dir: ours, env: registry.env(ours) })).diagnostics).toEqual([]);
  await runTofu(theirs, registry.env(theirs), "init");
  expect(manifestOf(ours)).toEqual(manifestOf(theirs));
  expect(await runTofu(ours, registry.env(ours), "validate")).toContain("Success");
  expect(openStack(toRequest({ dir: theirs, env: {} })).config.problems).toEqual([]);
});

test("a branch is fetched again only on request, and a tag stays", async () => {
  const repo = repository();
  const source = `git::file://${repo.dir}//sub`;
  const dir = scratch(hcl(`module "head" { source = "${source}" }; module "tag" { source = "${source}?ref=v1" }`));
  const texts = () =>
    ["head", "tag"].map((key) => readFileSync(join(dir, ".terraform/modules", key, "sub/main.tf"), "utf8"));
  expect((await ensureModules(openStack(toRequest({ dir, env: registry.env(dir) })))).config.problems).toEqual([]);
  repo.commit("# third");
  await get(dir);
  expect(texts()).toEqual(["# second", "# first"]);
  await get(dir, true);
  expect(texts()).toEqual(["# third", "# first"]);
});

// Made by `tar --format=ustar` from one main.tf, so that the test needs none of these programs.
const COMPRESSED = {
  "tar.bz2":
    "QlpoOTFBWSZTWXIozGcAAHv7kMqQACBIAWcEACBvK14ABAAACCAAVDKmagBoDQD0agySPUGjIBiGhpRsErqIIFqkkEOmrED23WAghAYMD6TXNCVQExdGgi4JpvCKOqAVZ+fSe9fZaozTaBJA/F3JFOFCQcijMZw=",
  txz: "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4Cf/AGpdADaYSXKFAtLo4UzUOk3Exai1bNFFJNpYEtNswaxTlHI5FeZs5+OVhhEkqzrSNGyK9RlpNO3aTHDDGBG5DLsTg7v2NzYTjzhbVZOpwL/uxMQeWr4rBNqTj7MOyj4N00haAcTu0rVNLGWnmgAAAAD01al0NBvmkwABhgGAUAAAI5I5t7HEZ/sCAAAAAARZWg==",
  "tar.zst":
    "KLUv/QRYtQIAJANtYWluLnRmADAwMDA2NDQwMDAwMDExAAAwMTA0NTQAIDAAdXN0YXIAMCMgcGFja2VkCg0AkQXwQGACgDsITgrgA6x1wG+QDADJAQbQaoBj5TI5AS57Ehwu",
};

test.each(Object.entries(COMPRESSED))(
  "a module comes from a %s archive, unless that is cut short",
  async (ending, text) => {
    const whole = Buffer.from(text, "base64");
    registry.routes.set(`/whole.${ending}`, whole).set(`/cut.${ending}`, whole.subarray(0, 60));
    const dir = scratch(calling(`https://${HOST}/whole.${ending}`));
    expect((await get(dir)).diagnostics).toEqual([]);
    expect(readFileSync(join(dir, ".terraform/modules/m/main.tf"), "utf8")).toBe("# packed\n");
    expect(errorsIn((await get(scratch(calling(`https://${HOST}/cut.${ending}`)))).diagnostics)).toEqual([
      "Invalid archive",
    ]);
  },
);

test.each<[string, () => Buffer]>([
  ["up.zip", () => zip({ "../../../../escaped": "x" })],
  ["up.tgz", () => tarball({ a: "x" }, ["-P", "--transform=s,^a,../../../../escaped,", "a"])],
  [
    "link.tgz",
    () =>
      tarball({ a: "x" }, ["--transform=s,^a,up/escaped,", "up", "a"], (dir) =>
        symlinkSync("../../../..", join(dir, "up")),
      ),
  ],
  ["damaged.zip", () => Buffer.from(zip({ "main.tf": "# good" }).toString("latin1").replace("good", "evil"), "latin1")],
  ["garbage.zip", () => Buffer.from("not an archive")],
  ["garbage.tgz", () => Buffer.from("not an archive")],
])("the archive %s is refused and writes nothing", async (name, make) => {
  registry.routes.set(`/${name}`, make());
  const dir = scratch(calling(`https://${HOST}/${name}`));
  expect(errorsIn((await get(dir)).diagnostics)).toEqual(["Invalid archive"]);
  expect([existsSync(join(dir, "escaped")), readdirSync(join(dir, ".terraform/modules"))]).toEqual([
    false,
    ["modules.json"],
  ]);
});

test.each([
  [calling(`${HOST}/acme/none/any`), "Module not found"],
  [calling(`${HOST}/acme/net/any`, 'version = "> 9"'), "Unresolvable module version constraint"],
  [calling(`https://${HOST}/plain.zip//absent`), "Module subdirectory not found"],
  [calling(`https://${HOST}/plain.zip?checksum=md5:${"0".repeat(32)}`), "Wrong checksum"],
  [calling(`https://user:hunter2@${HOST}/absent.zip?key=hunter2`), "Download failed"],
  [calling("git::file:///absent?ref=--upload-pack=x"), "Git failed"],
  [calling(`git::https://user:hunter2?x@${HOST}/a.git`), "Git failed"],
  [calling(`user:hunter2@${HOST}/a`), "Invalid module source address"],
  [calling("file:///a%2Fb"), "Unsupported module source"],
  [calling(`https://${HOST}/page?checksum=md5:${"0".repeat(32)}`), "Unsupported module source"],
  [calling(`https://${HOST}/local-page`), "Unsupported module source"],
  [calling(`https://${HOST}/endless.zip`), "Module calls itself"],
  [calling(`svn::https://${HOST}/a.zip`), "Unsupported module source"],
  [calling(`https://${HOST}/plain.zip`).replace('"m"', '"../m"'), "Invalid module instance name"],
])("%s cannot be installed", async (main, summary) => {
  const { diagnostics } = await get(scratch(main));
  expect(errorsIn(diagnostics)).toEqual([summary]);
  expect(renderDiagnostics(diagnostics, { color: false })).not.toContain("hunter2");
});

test("a local path may not leave its package", async () => {
  registry.routes.set("/leaves.zip", zip({ "main.tf": calling("../../../own") }));
  const dir = scratch({ "main.tf": calling(`https://${HOST}/leaves.zip`), "own/main.tf": "" });
  expect(errorsIn((await get(dir)).diagnostics)).toEqual(["Local module path escapes module package"]);
});

test("a subdirectory may not be a link out of its package", async () => {
  const repo = repository();
  symlinkSync(scratch({ "main.tf": "" }), join(repo.dir, "out"));
  repo.commit("# third");
  const { diagnostics } = await get(scratch(calling(`git::file://${repo.dir}//out`)));
  expect(errorsIn(diagnostics)).toEqual(["Module subdirectory not found"]);
});

test("a password goes to its own host only, and the files that record it are private", async () => {
  registry.routes.set("/moved.zip", (_request, response) =>
    response.writeHead(302, { location: `https://${FILES_HOST}/plain.zip` }).end(),
  );
  const repo = repository();
  const dir = scratch({
    "main.tf":
      calling(`https://u:p%2F@${HOST}/moved.zip`) + calling("git::https://u:p@git.test/").replace('"m"', '"g"'),
    ".gitconfig": `[url "file://${repo.dir}"]\ninsteadOf = https://u:p@git.test/\n`,
  });
  const before = registry.requests.length;
  expect((await get(dir)).diagnostics).toEqual([]);
  expect(registry.requests.slice(before).map(({ host, authorization }) => [host, authorization])).toEqual([
    [HOST, `Basic ${btoa("u:p/")}`],
    [FILES_HOST, undefined],
  ]);
  const modes = ["modules.json", "g/.git"].map((name) => statSync(join(dir, ".terraform/modules", name)).mode & 0o777);
  expect(modes).toEqual([0o600, 0o700]);
});

test.each([
  [`machine other login x password y\r\nmachine ${HOST}\r\n login u\r\n password default\r\n`, "u:default"],
  [`# machine ${HOST} login old password old\nmachine ${HOST} login u password p`, "u:p"],
  [`machine ${HOST} login u\nmachine other login x password y`, "u:"],
  ["default login x password y", undefined],
])(".netrc %j", async (netrc, expected) => {
  await get(scratch({ "main.tf": calling(`https://${HOST}/plain.zip`), ".netrc": netrc }));
  expect(registry.requests.at(-1)?.authorization).toBe(expected && `Basic ${btoa(expected)}`);
});

test("what a killed run left is cleared away once no run can still be using it", async () => {
  const dir = scratch({
    "main.tf": calling(`https://${HOST}/plain.zip`),
    ".terraform/modules/.staging-old/key": "",
    ".terraform/modules/.staging-new/key": "",
    ".terraform/modules/m/half.tf": "",
  });
  utimesSync(join(dir, ".terraform/modules/.staging-old"), 0, 0);
  await get(dir);
  const listing = (path: string) => readdirSync(join(dir, ".terraform/modules", path)).sort();
  expect([listing("."), listing("m")]).toEqual([
    [".staging-new", "m", "modules.json"],
    ["inner", "main.tf"],
  ]);
});

test("a module stays installed while its call cannot be read", async () => {
  const dir = scratch(calling(`https://${HOST}/plain.zip`));
  await get(dir);
  write(dir, { "main.tf": 'module "m {' });
  expect([(await get(dir)).ok, manifestOf(dir).map(({ Key }) => Key)]).toEqual([false, ["", "m"]]);
});

test("a module's path keeps the spelling of TF_DATA_DIR", async () => {
  const dir = join(scratch({ "stack/main.tf": calling(`https://${HOST}/plain.zip`) }), "stack");
  const env = { ...registry.env(dir), TF_DATA_DIR: "../data" };
  await getModules({ dir, env });
  expect(openStack(toRequest({ dir, env })).config.root.children.get("m")?.dir).toBe("../data/modules/m");
});

test.each([true, false])("a registry that serves its own archive gets the token when it asks: %s", async (asks) => {
  const location = `/own-${asks}`;
  registry.publishModule(`own-${asks}`, { "1.0.0": {} });
  registry.routes.set(`/m/acme/own-${asks}/any/1.0.0/download`, { location, use_registry_credentials: asks });
  registry.routes.set(location, asks ? PLAIN : tarball({ "inner/main.tf": "" }, ["inner"]));
  expect((await get(scratch(calling(`${HOST}/acme/own-${asks}/any//inner`)))).diagnostics).toEqual([]);
  expect(registry.requests.find(({ path }) => path === location)?.authorization !== undefined).toBe(asks);
});

test.each(["forge://infra", "forge::eu-west-1://infra"])("git is given %s, which only it can tell", async (url) => {
  const dir = scratch({
    "main.tf": calling(`git::${url}//sub`),
    ".gitconfig": `[url "file://${repository().dir}"]\ninsteadOf = ${url}\n`,
  });
  expect((await get(dir)).diagnostics).toEqual([]);
});
