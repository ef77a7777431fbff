import { expect, test } from "vitest";
import { renderPlan } from "../../src/commands.js";
import { apply, plan, toPlain } from "../../src/index.js";
import { actions, applied, initialised, stateOf, told, write } from "./in-process.js";

test("a provider function that is given a new uuid each time is still answered", async () => {
  const stack = await applied({
    "main.tf": `
      terraform {
        required_providers { terraform = { source = "terraform.io/builtin/terraform" } }
      }
      resource "terraform_data" "ids" { input = [for _ in [1, 2] : provider::terraform::encode_expr(uuid())] }`,
  });
  const ids = stateOf(stack).resources[0].instances[0].attributes.input.value;
  expect(ids).toEqual([expect.stringMatching(/^"[\da-f-]{36}"$/), expect.stringMatching(/^"[\da-f-]{36}"$/)]);
  expect(ids[0]).not.toBe(ids[1]);
});

test("in a refresh, a condition that fails is a warning, but a validation is an error", async () => {
  const rule = (kind: string, condition: string) => `${kind} {\n condition = ${condition}\n error_message = "No."\n}`;
  const stack = await applied({
    "other.tfstate": '{"version":4,"serial":1,"lineage":"l","outputs":{},"resources":[]}',
    "main.tf": `
      variable "n" {\n default = 1\n ${rule("validation", "var.n < 3")}\n}
      resource "terraform_data" "a" {\n lifecycle {\n ${rule("precondition", "var.n == 1")}\n}\n}
      data "terraform_remote_state" "b" {
        backend = "local"
        config  = { path = "other.tfstate" }
        lifecycle {\n ${rule("postcondition", "var.n == 1")}\n}
      }
      output "c" {\n value = var.n\n ${rule("precondition", "var.n == 1")}\n}`,
  });
  const refresh = (n: number) => apply({ ...stack, mode: "refresh-only", variables: { n } });
  const result = await refresh(2);
  expect(told(result).sort()).toEqual([
    "warning: Module output value precondition failed",
    "warning: Resource postcondition failed",
    "warning: Resource precondition failed",
  ]);
  expect(result.diagnostics[0].values).toEqual([{ traversal: "var.n", statement: "is 2" }]);
  expect(toPlain(result.outputs.get("c").value)).toBe(2);
  expect(told(await refresh(3))).toEqual(["error: Invalid value for variable"]);
});

test("a removed block is found from every module around its object, and one that keeps it wins", async () => {
  const call = (name: string) => `module "${name}" { source = "./${name}" }\n`;
  const removed = (from: string, destroy: boolean) =>
    `removed {\n from = ${from}\n lifecycle { destroy = ${destroy} }\n}\n`;
  const resources = 'resource "terraform_data" "x" {}\nresource "terraform_data" "y" {}\n';
  const stack = await applied({ "main.tf": call("a"), "a/main.tf": call("b") + resources, "a/b/main.tf": resources });
  write(stack, {
    "main.tf": call("a") + removed("module.a.module.b.terraform_data.x", false),
    "a/main.tf": removed("module.b", true) + removed("terraform_data.y", false),
  });
  expect(actions(await plan(stack))).toEqual([
    "delete module.a.terraform_data.x",
    "forget module.a.terraform_data.y",
    "forget module.a.module.b.terraform_data.x",
    "delete module.a.module.b.terraform_data.y",
  ]);
});

test("a secret that is passed on through terraform_data is hidden where it arrives, and state does not mark it", async () => {
  const secret = "correct-horse-battery";
  const stack = await applied({
    "main.tf": `resource "terraform_data" "copy" { input = sensitive("${secret}") }`,
  });
  write(stack, {
    "more.tf": `
      resource "terraform_data" "user" { input = ["user:\${terraform_data.copy.output}@host", "plain"] }
      output "url" { value = terraform_data.copy.output }`,
  });
  const shown = async (mode) => [...renderPlan((await plan({ ...stack, mode })).plan, { color: false })].join("");
  const building = await shown("normal");
  expect(await apply(stack)).toMatchObject({ ok: true });
  for (const text of [building, await shown("destroy")]) {
    expect(text).toMatch(/\(sensitive value\),\n +[+-] "plain"/);
    expect(text).not.toContain(secret);
  }
  const { outputs, resources } = stateOf(stack);
  expect([outputs.url, resources[1].instances[0].sensitive_attributes]).toEqual([
    { value: secret, type: "string" },
    [],
  ]);

  write(stack, { "more.tf": 'output "bad" { value = terraform_data.copy.output + 1 }' });
  expect((await plan(stack)).diagnostics[0].values).toEqual([
    { traversal: "terraform_data.copy.output", statement: 'is "(sensitive value)"' },
  ]);
});

test("a destroy stops at an unreadable override in a module that only gives a provider its settings", async () => {
  const stack = await initialised({
    "main.tf": `
      module "site" { source = "./site" }
      provider "tls" {\n proxy { url = module.site.proxy }\n}
      resource "tls_private_key" "key" { algorithm = "ED25519" }`,
    "site/main.tf": 'output "proxy" { value = "http://127.0.0.1:1" }',
  });
  expect(await apply(stack)).toMatchObject({ ok: true });
  write(stack, { "site/override.tf": 'output "proxy" { value = "http://127.0.0.1:2 }' });
  expect(told(await plan({ ...stack, mode: "destroy" }))).toContain("error: Cannot destroy safely");
});

test("a saved destroy applies when a later engine has added fields to the check results", async () => {
  const stack = await applied({
    "main.tf": `
      resource "terraform_data" "a" {}
      check "c" {\n assert {\n condition = terraform_data.a.id != ""\n error_message = "No."\n}\n}`,
  });
  const state = stateOf(stack);
  state.check_results[0].later = true;
  write(stack, { "terraform.tfstate": JSON.stringify(state) });
  await plan({ ...stack, mode: "destroy", out: "saved" });
  expect(await apply({ ...stack, planFile: "saved" })).toMatchObject({ ok: true, report: { counts: { deleted: 1 } } });
});
