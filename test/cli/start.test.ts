// bin/rewild.js and its code cache, on a copy of the build.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { rewild } from "../support/tools.js";

let copy;
const cache = () => join(copy, "dist", `other-${process.version}-${process.arch}.cache`);
const start = (args, { nodeFlags = [], env = {} } = {}) =>
  spawnSync(process.execPath, [...nodeFlags, join(copy, "bin/rewild.js"), ...args], {
    cwd: copy,
    env,
    encoding: "utf8",
  });
const help = (options?) => start(["-help"], options);
const working = { status: 0, stderr: "", stdout: expect.stringContaining("Check the configuration") };

beforeEach(() => {
  copy = mkdtempSync(join(tmpdir(), "start-"));
  cpSync(dirname(rewild), join(copy, "bin"), { recursive: true });
  for (const file of ["cli.cjs", "version.cjs"]) cpSync(join(rewild, "../../dist", file), join(copy, "dist", file));
});
afterEach(() => rmSync(copy, { recursive: true }));

test("the first run writes a cache, and the next accepts it", () => {
  expect(help()).toMatchObject(working);
  const written = readFileSync(cache());
  expect(start(["state", "-help"]).status).toBe(0);
  expect(readFileSync(cache()).equals(written)).toBe(true);
});

test.each([
  ["empty", () => Buffer.alloc(0)],
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["overwritten in the middle", (bytes) => bytes.fill(0xff, 5000, 90_000)],
])("a cache that is %s is replaced", (_name, damage) => {
  help();
  const damaged = damage(readFileSync(cache()));
  writeFileSync(cache(), damaged);
  expect(help()).toMatchObject(working);
  expect(readFileSync(cache()).equals(damaged)).toBe(false);
});

test("the cache of another bundle of the same length is not used", () => {
  help();
  const bundle = join(copy, "dist/cli.cjs");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replace("Try out expressions", "TRY OUT EXPRESSIONS"));
  expect(help().stdout).toContain("TRY OUT EXPRESSIONS");
});

test("a cache that V8 refuses does no harm", () => {
  help();
  expect(help({ nodeFlags: ["--no-opt"] })).toMatchObject(working);
});

test("nor does one that cannot be written", () => {
  mkdirSync(cache());
  expect(help()).toMatchObject(working);
  expect(readdirSync(join(copy, "dist"))).toHaveLength(3);
});

test("the quick way to the version prints what the whole command line does", () => {
  const lock = 'provider "registry.opentofu.org/hashicorp/null" {\n  version = "3.3.0"\n}\n';
  writeFileSync(join(copy, ".terraform.lock.hcl"), lock);
  const { stdout } = start(["version"]);
  expect(stdout).toContain("hashicorp/null v3.3.0");
  expect(stdout).toBe(start(["version", "-no-color"]).stdout);
  expect(start(["version"], { env: { TF_CLI_ARGS_version: "-json" } }).stdout).toMatch(/^\{/);
});

test("a checkout that is not built says so", () => {
  rmSync(join(copy, "dist"), { recursive: true });
  expect(help()).toMatchObject({ status: 1, stderr: expect.stringContaining("npm run build") });
});
