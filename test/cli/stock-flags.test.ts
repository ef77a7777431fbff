// The flags and commands that scripts for the stock engines use.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { graph, importObject, listIdentities, listProviders, moveState, openConsole } from "../../src/commands.js";
import { apply, toPlain } from "../../src/index.js";
import { scratchStacks } from "./support.js";

const makeStack = scratchStacks();
const THING = 'variable "v" { default = "old" }\nresource "terraform_data" "a" { input = var.v }\n';

async function applied(files = {}) {
  const stack = makeStack({ "main.tf": THING, ...files });
  const options = { dir: stack.dir, env: stack.env };
  expect((await apply(options)).ok).toBe(true);
  return { ...stack, options, read: (name: string) => readFileSync(join(stack.dir, name), "utf8") };
}

const events = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .map(({ type, "@message": message }) => (type === "version" ? type : `${type}: ${message}`));

test("the commands that edit state print JSON, or write it beside their text", async () => {
  const { rewild, read } = await applied();
  expect(rewild(["state", "list", "-json-into=out"]).out).toBe("terraform_data.a\n");
  expect(events(read("out"))).toEqual(["version", "resource_address: terraform_data.a"]);
  expect(events(rewild(["taint", "-json", "terraform_data.a"]).out)[1]).toMatch(/^log: .*tainted/);
  const { code, out } = rewild(["workspace", "select", "-json", "none"]);
  expect([code, ...events(out)]).toEqual([1, "version", expect.stringMatching(/^diagnostic: Error/)]);
});

test("the console and the graph can take a plan in place of state", async () => {
  const options = { ...(await applied()).options, variables: { v: "new" } };
  for (const [plan, expected] of [
    [false, "old"],
    [true, "new"],
  ] as const) {
    const { evaluate, close } = await openConsole({ ...options, plan });
    expect(toPlain((await evaluate!("terraform_data.a.input")).value!)).toBe(expected);
    await close!();
  }
  expect((await graph({ ...options, type: "normal" })).picture!.nodes).toMatchObject([{ kind: "update" }]);
});

test("a move to another file keeps that file's old state where it is told to", async () => {
  const { options, read } = await applied({ "more.tf": 'resource "terraform_data" "b" {}' });
  const move = (name: string, more = {}) =>
    moveState({ ...options, from: name, to: name, stateOutPath: "other.tfstate", ...more });
  await move("terraform_data.a");
  const before = read("other.tfstate");
  expect((await move("terraform_data.b", { backupOutPath: "kept", backupPath: "kept" })).ok).toBe(false);
  expect((await move("terraform_data.b", { backupOutPath: "kept" })).ok).toBe(true);
  expect(read("kept")).toBe(before);
});

test("an import takes its configuration from another directory, and identities are listed", async () => {
  const { options, read, write } = await applied({ "other/main.tf": 'resource "terraform_data" "b" {}' });
  expect((await importObject({ ...options, address: "terraform_data.b", id: "x", configDir: "other" })).ok).toBe(true);
  const state = JSON.parse(read("terraform.tfstate"));
  Object.assign(state.resources[1].instances[0], { identity: { id: "x" }, identity_schema_version: 0 });
  write("terraform.tfstate", JSON.stringify(state));
  expect([...(await listIdentities(options)).identities!]).toEqual([["terraform_data.b", '{"id":"x"}']]);
});

test("modules are listed, and so are the providers that tests need", async () => {
  const { dir, env, rewild } = makeStack({
    "main.tf": 'module "a" { source = "./a" }',
    "a/main.tf": 'module "b" { source = "../b" }',
    "b/main.tf": "",
    "checks/main.tftest.hcl": 'run "x" {\n module { source = "./setup" }\n}',
    "setup/main.tf": 'resource "null_resource" "a" {}',
  });
  expect(JSON.parse(rewild(["modules", "-json"]).out).modules).toEqual([
    { key: "a", source: "./a", version: "" },
    { key: "a.b", source: "../b", version: "" },
  ]);
  const { root } = await listProviders({ dir, env, testDirectory: "checks" });
  expect(root!.children[1]!.providers).toMatchObject([{ source: "registry.opentofu.org/hashicorp/null" }]);
});
