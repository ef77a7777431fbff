// The package as users get it: installed outside the checkout.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engineEnv } from "../support/tools.js";
import { INSTALL_MS, run, runWhole } from "./support.js";

const scratch = mkdtempSync(join(tmpdir(), "package-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function packedFile() {
  const name = await run(".", "npm", ["pack", "--silent", "--pack-destination", scratch]);
  return join(scratch, name.trim());
}

/** A repository of the work tree as it is now, without what git ignores. */
async function gitUrl() {
  const repository = join(scratch, "repository");
  const files = await run(".", "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((name) => existsSync(name))) cpSync(file, join(repository, file));
  const git = (...args) => run(repository, "git", args, engineEnv(scratch));
  await git("init", "-q");
  await git("add", "-A");
  await git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Add everything");
  return `git+file://${repository}`;
}

describe.each([
  ["npm pack's file", "packed", packedFile],
  ["a git URL", "cloned", gitUrl],
])("installed from %s", (_how, name, source) => {
  const project = join(scratch, name);
  const installed = join(project, "node_modules/rewild");
  const env = engineEnv(scratch);
  const rewild = (...args) => run(join(project, "shop"), join(project, "node_modules/.bin/rewild"), args, env);

  beforeAll(async () => {
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
    cpSync("examples", project, { recursive: true });
    await run(project, "npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", await source()]);
  }, INSTALL_MS);

  test("it holds only what runs, with its licences", () => {
    expect(readdirSync(installed).filter((file) => !/^(README\.md|node_modules)$/.test(file))).toEqual([
      "LICENSE",
      "bin",
      "dist",
      "package.json",
    ]);
    const dist = readdirSync(join(installed, "dist"));
    expect(dist).toEqual(["THIRD-PARTY-LICENSES.txt", "cli.cjs", "library", "types", "vendor", "version.cjs"]);
    const licences = readFileSync(join(installed, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
    expect(licences).toMatch(/^protobufjs /m);
    expect(licences).toMatch(/^@dagrejs\/dagre /m);
    for (const name of ["@aws-sdk/client-kms", "ssh2", "yaml"]) expect(licences).toContain(`\n${name} `);
    expect(licences).not.toMatch(/^openpgp /m);
  });

  test("it brings only koffi and openpgp, and its types are rolled up", () => {
    const { packages } = JSON.parse(readFileSync(join(project, "node_modules/.package-lock.json"), "utf8"));
    const names = Object.keys(packages).map((path) => path.replace("node_modules/", ""));
    expect(names).toEqual([`@koromix/koffi-linux-${process.arch}`, "koffi", "openpgp", "rewild"]);
    expect(readdirSync(join(installed, "dist/types"))).toEqual(["commands.d.ts", "index.d.ts", "shared.d.ts"]);
  });

  test("rewild destroy takes the example down", async () => {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    expect(await rewild("version")).toContain(`rewild v${version}\n`);
    await rewild("apply", "-auto-approve", "-var", "release=v1");
    expect(await rewild("destroy", "-auto-approve", "-report=report.html")).toContain("7 deleted, 0 already gone");
    expect(await rewild("state", "list")).toBe("");
    expect(readFileSync(join(project, "shop/report.html"), "utf8")).toContain("<script");
  });

  // The two installs hold the same files.
  if (name === "packed") {
    test("every bundled package loads, the SDKs send requests, and none warns", async () => {
      cpSync("test/package/sdks.js", join(project, "sdks.js"));
      const { stdout, stderr } = await runWhole(project, process.execPath, ["sdks.js"], env);
      const twice = (word) => [word, word];
      expect({ stderr, ...JSON.parse(stdout) }).toEqual({
        stderr: "",
        s3: twice("AWS4-HMAC-SHA256"),
        gcs: twice("Bearer"),
        kubernetes: twice("Bearer"),
        pg: twice("tester"),
      });
    });

    test("the functions that need a package have it", async () => {
      const calls =
        'yamldecode("a"), regex("b", "abc"), textencodebase64("c", "UTF-16LE"), substr(bcrypt("d", 4), 0, 2)';
      mkdirSync(join(project, "functions"));
      writeFileSync(join(project, "functions/main.tf"), `output "all" { value = join(" ", [${calls}]) }`);
      expect(await rewild("-chdir=../functions", "apply", "-auto-approve")).toContain("a b YwA= $2");
    });
  }

  test("a program type-checks against its declarations", async () => {
    cpSync("test/package/consumer.ts", join(project, "consumer.ts"));
    const nodeTypes = ["--typeRoots", resolve("node_modules/@types"), "--types", "node"];
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--lib", "es2023", ...nodeTypes];
    expect(await run(project, resolve("node_modules/.bin/tsc"), [...flags, "consumer.ts"])).toBe("");
  });

  test("the library's example passes", async () => {
    const args = ["--test", "--test-reporter=tap", "library/shop.test.js"];
    expect(await run(project, process.execPath, args, env)).toContain("# pass 1");
  });
});
