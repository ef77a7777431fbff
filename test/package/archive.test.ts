// This machine's release archive, set up as the GitHub Action does it.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { engineEnv } from "../support/tools.js";
import { INSTALL_MS, run } from "./support.js";

const scratch = mkdtempSync(join(tmpdir(), "archive-"));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const release = join(scratch, `owner/rewild/releases/download/v${version}`);
const archive = `rewild-linux-${process.arch}.tar.gz`;

beforeAll(() => run(".", "npm", ["run", "release", "--", "--out", release, `linux-${process.arch}`]), INSTALL_MS);
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function setUp(inputs = {}) {
  const temp = mkdtempSync(join(scratch, "runner "));
  await run(".", "scripts/release/set-up", [], {
    PATH: process.env.PATH,
    RUNNER_OS: "Linux",
    RUNNER_ARCH: process.arch.toUpperCase(),
    RUNNER_TEMP: temp,
    GITHUB_ACTION_PATH: resolve("."),
    GITHUB_PATH: join(temp, "path"),
    GITHUB_SERVER_URL: `file://${scratch}`,
    REPOSITORY: "owner/rewild",
    ...inputs,
  });
  return readFileSync(join(temp, "path"), "utf8").trim();
}

test("it builds and destroys the example with no Node on the path, also through a link", async () => {
  const bin = await setUp();
  const shop = join(scratch, "shop");
  cpSync("examples/shop", shop, { recursive: true });
  const env = { ...engineEnv(scratch), PATH: bin };
  await run(shop, "rewild", ["apply", "-auto-approve", "-var", "release=v 1"], env);
  expect(await run(shop, "rewild", ["destroy", "-auto-approve"], env)).toContain("7 deleted, 0 already gone");

  symlinkSync(join(bin, "rewild"), join(scratch, "link"));
  expect(await run(scratch, "./link", ["version"], engineEnv(scratch))).toContain(`rewild v${version}\n`);
  expect(readFileSync(join(bin, "../node/LICENSE"), "utf8")).toContain("Node.js");
});

test("the action refuses an archive that does not match its checksum", async () => {
  const mirror = join(scratch, "mirror");
  mkdirSync(mirror);
  cpSync(join(release, "SHA256SUMS"), join(mirror, "SHA256SUMS"));
  writeFileSync(join(mirror, archive), "something else");
  await expect(setUp({ DOWNLOAD_URL: `file://${mirror}/` })).rejects.toThrow("does not match its checksum");
});

test.each([
  [{ VERSION: "1.x" }, "The version must be"],
  [{ VERSION: "v99.0.0" }, "Could not download"],
  [{ RUNNER_ARCH: "X86" }, "has no archive"],
])("the action stops at %j", (inputs, message) => expect(setUp(inputs)).rejects.toThrow(message));
