// What a run must not delete, and what it must not pass over in silence.
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyAll, leaks, newWorkspace, removeState } from "../../src/commands.js";
import { apply, destroy } from "../../src/index.js";
import { actions, applied, initialised, stateOf, write } from "./in-process.js";

const file = (name: string, path = name) =>
  `resource "local_file" "${name}" {\n filename = "${path}"\n content = "same"\n}\n`;
const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const has = ({ dir }, name: string) => existsSync(join(dir, name));

test("of two addresses with one object, the one that leaves drops only its record", async () => {
  const stack = await applied({ "main.tf": file("a", "shared") + file("b", "shared") + file("c") });
  write(stack, { "main.tf": file("a", "shared") });
  const result = await apply(stack);
  expect(actions(result)).toEqual(["forget local_file.b", "delete local_file.c"]);
  expect([codes(result), has(stack, "shared"), has(stack, "c")]).toEqual([["duplicate-record"], true, false]);
});

test("a destroy of a workspace or a state file that does not exist fails, and makes neither", async () => {
  const stack = await applied({ "main.tf": file("a") });
  await newWorkspace({ ...stack, name: "staging" });
  const misspelt = await destroy({ ...stack, workspace: "stagign" });
  expect(misspelt.diagnostics).toMatchObject([
    { code: "workspace-missing", detail: expect.stringContaining("staging") },
  ]);
  expect(codes(await applyAll({ ...stack, mode: "destroy", workspace: "stagign" }))).toEqual(["workspace-missing"]);
  expect(codes(await destroy({ ...stack, statePath: "other.tfstate" }))).toEqual(["state-missing"]);
  expect([readdirSync(join(stack.dir, "terraform.tfstate.d")), has(stack, "other.tfstate")]).toEqual([
    ["staging"],
    false,
  ]);
  expect((await destroy({ ...stack, workspace: "staging" })).ok).toBe(true);
});

test("what state rm let go comes back only when it is named", async () => {
  const stack = await applied({ "main.tf": file("a") });
  await removeState({ ...stack, addresses: ["local_file.a"] });
  expect(await leaks({ ...stack, restore: true })).toMatchObject({
    ok: true,
    leaks: [{ released: true }],
    restored: [],
  });
  expect((await leaks({ ...stack, restore: true, targets: ["local_file.a"] })).restored).toHaveLength(1);
  expect(stateOf(stack).rewild?.released).toBeUndefined();
});

test("an object is not put back where the next apply would delete it", async () => {
  const other = await applied({ "main.tf": file("taken", "old").replace("same", "old") + file("unwanted") });
  const stack = await applied({ "main.tf": file("taken", "new").replace("same", "new") });
  for (const name of ["old", "unwanted"]) copyFileSync(join(other.dir, name), join(stack.dir, name));
  const search = { ...stack, restore: true, files: [join(other.dir, "terraform.tfstate")] };
  const unasked = await leaks(search);
  expect([codes(unasked), unasked.restored]).toEqual([["not-restored", "not-restored"], []]);
  const asked = await leaks({ ...search, targets: ["local_file.taken", "local_file.unwanted"] });
  expect(asked.restored.map(({ address }) => address)).toEqual(["local_file.unwanted"]);
});

const member = (leaves: string) => `
variable "n" { default = 1 }
resource "terraform_data" "member" {
  triggers_replace = var.n
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${leaves} >> left"
  }
  lifecycle { create_before_destroy = true }
}`;

test("a deposed object's provisioner runs with the old values, unless it would act on the new object", async () => {
  const own = await applied({ "main.tf": member("${self.triggers_replace}") });
  expect(codes(await apply({ ...own, variables: { n: 2 } }))).toEqual([]);
  expect(readFileSync(join(own.dir, "left"), "utf8")).toBe("1\n");

  const shared = await applied({ "main.tf": member("everyone") });
  const { diagnostics } = await apply({ ...shared, variables: { n: 2 } });
  expect(diagnostics).toMatchObject([{ code: "provisioner-skipped", address: "terraform_data.member" }]);
  expect(has(shared, "left")).toBe(false);
});

test.each([
  ['"touch left"', [], true],
  ['"exit 1"', ["provisioner-failed"], false],
  ['"touch ${self.input}"', ["provisioner-skipped", "provisioner-skipped"], false],
])(
  "a tainted object whose provisioner is %s is deleted, and nothing is skipped in silence",
  async (command, told, ran) => {
    const stack = await initialised({
      "main.tf": `resource "terraform_data" "half" {
      provisioner "local-exec" { command = "exit 1" }
      provisioner "local-exec" {
        when    = destroy
        command = ${command}
      }
    }`,
    });
    await apply(stack);
    const result = await destroy(stack);
    expect([result.ok, codes(result), has(stack, "left")]).toEqual([true, told, ran]);
  },
);

const NETWORK = 'resource "terraform_data" "net" {}\noutput "id" { value = terraform_data.net.id }\n';
const APP = `data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}
resource "terraform_data" "app" { input = data.terraform_remote_state.net.outputs.id }\n`;

test("-all builds no example, and keeps a stack that another workspace reads", async () => {
  const top = await initialised({
    "network/main.tf": NETWORK,
    "app/main.tf": APP,
    "app/examples/one/main.tf": NETWORK,
  });
  expect((await applyAll(top)).stacks.map(({ dir }) => dir)).toEqual(["network", "app"]);
  const production = { ...top, dir: join(top.dir, "app"), workspace: "production" };
  await apply(production);
  const { diagnostics } = await applyAll({ ...top, mode: "destroy" });
  expect(diagnostics).toMatchObject([{ code: "still-needed", detail: expect.stringContaining("production") }]);
  await destroy(production);
  expect((await applyAll({ ...top, mode: "destroy" })).ok).toBe(true);
});

test("-all reads another workspace with that workspace's keys", async () => {
  const encryption = `terraform {
    encryption {
      key_provider "pbkdf2" "key" {
        passphrase = "a long passphrase for \${terraform.workspace}"
        iterations = 200000
      }
      method "aes_gcm" "gcm" { keys = key_provider.pbkdf2.key }
      state { method = method.aes_gcm.gcm }
    }
  }\n`;
  const top = await initialised({ "network/main.tf": NETWORK, "app/main.tf": encryption + APP });
  await applyAll(top);
  await apply({ ...top, dir: join(top.dir, "app"), workspace: "production" });
  const { diagnostics } = await applyAll({ ...top, mode: "destroy", approve: async () => true });
  expect(diagnostics).toMatchObject([{ code: "still-needed" }]);
});

const spared = (path: string) => file("key", path).replace(/}\n$/, "lifecycle { destroy = false }\n}\n");

test("with destroy = false, a replacement and a destroy let go of the object", async () => {
  const stack = await applied({ "main.tf": spared("old") + file("app") });
  write(stack, { "main.tf": spared("new") + file("app") });
  expect(actions(await apply(stack))).toEqual(["forget-then-create local_file.key"]);
  const result = await destroy(stack);
  expect([codes(result), stateOf(stack).resources]).toEqual([["objects-forgotten"], []]);
  expect(["old", "new", "app"].map((name) => has(stack, name))).toEqual([true, true, false]);
});

test.each([
  ["no block", file("other"), true],
  [
    "a removed block that says to destroy",
    "removed {\n from = local_file.key\n lifecycle { destroy = true }\n}\n",
    false,
  ],
])("state keeps destroy = false for an object with %s", async (_name, text, stays) => {
  const stack = await applied({ "main.tf": spared("key") });
  expect(stateOf(stack).resources[0].instances[0].skip_destroy).toBe(true);
  write(stack, { "main.tf": text });
  expect([(await destroy({ ...stack, suppressForgetErrors: true })).ok, has(stack, "key")]).toEqual([true, stays]);
});

test("prevent_destroy can come from a variable", async () => {
  const lifecycle = 'lifecycle { prevent_destroy = var.keep }\n}\nvariable "keep" { default = true }\n';
  const stack = await applied({ "main.tf": file("a").replace(/}\n$/, lifecycle) });
  expect(codes(await destroy(stack))).toEqual(["protected"]);
  expect((await destroy({ ...stack, variables: { keep: false } })).ok).toBe(true);
});
