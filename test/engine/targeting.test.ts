import { beforeAll, expect, test } from "vitest";
import { plan } from "../../src/index.js";
import { actions, applied, write, type Stack } from "./in-process.js";

const ROOT = `
  resource "terraform_data" "none" { count = 0 }
  module "app" {
    source = "./app"
    count  = 2
    net    = terraform_data.net.id
  }
  resource "terraform_data" "top" { input = module.app[*].id }`;
const FILES = {
  "main.tf": `resource "terraform_data" "net" {}\n${ROOT}`,
  "app/main.tf": `
    variable "net" {}
    resource "terraform_data" "disk" { input = var.net }
    resource "terraform_data" "vm" { input = terraform_data.disk.id }
    output "id" { value = terraform_data.vm.id }`,
};

let stack: Stack;
beforeAll(async () => void (stack = await applied(FILES)));

const brief = (result) => actions(result).map((action) => action.replace(/^delete |module\.|terraform_data\./g, ""));

test.each([
  [{ targets: ["module.app[1].terraform_data.disk"] }, ["top", "app[1].disk", "app[1].vm"]],
  [{ targets: ["module.app"] }, ["top", "app[0].disk", "app[0].vm", "app[1].disk", "app[1].vm"]],
  [{ excludes: ["module.app[1].terraform_data.vm"] }, ["top", "app[0].disk", "app[0].vm"]],
  [{ excludes: ["terraform_data.top"] }, []],
])("a destroy with %j deletes %j", async (scoping, deleted) => {
  expect(brief(await plan({ ...stack, ...scoping, mode: "destroy" }))).toEqual(deleted);
});

test.each([
  ["destroy", { excludes: ["terraform_data.nte"] }, /keeps nothing out .* Did you mean "terraform_data.net"/],
  ["destroy", { excludes: ["module.app.terraform_data.vm"] }, /needs its key, as in module.app\[0].terraform_data.vm/],
  ["destroy", { targets: ["module.ap[1]"] }, /adds nothing .* Did you mean "module.app\[1]"/],
  ["normal", { excludes: ["terraform_data.nte"] }, /Did you mean "terraform_data.net"/],
  ["normal", { targets: ["module.app[2]"] }, /^-target=module.app\[2] adds nothing/],
  ["normal", { targets: ["terraform_data.none", "module.app[1]"] }, /^$/],
  ["normal", { excludes: ["module.app"] }, /^$/],
] as const)("a %s plan with %j says %s of addresses that name nothing", async (mode, scoping, said) => {
  const { ok, diagnostics } = await plan({ ...stack, ...scoping, mode });
  const details = diagnostics.filter(({ summary }) => summary.endsWith("names nothing")).map(({ detail }) => detail);
  expect([ok, details.join("\n")]).toEqual([true, expect.stringMatching(said)]);
});

test("a destroy refuses to exclude an object by the address that it has moved from", async () => {
  const moved = await applied({
    "main.tf": 'resource "terraform_data" "old" {}\nresource "terraform_data" "other" {}',
  });
  write(moved, {
    "main.tf": 'resource "terraform_data" "new" {}\nmoved {\n from = terraform_data.old\n to = terraform_data.new\n}',
  });
  const excluding = (name: string) => plan({ ...moved, mode: "destroy", excludes: [`terraform_data.${name}`] });
  expect(await excluding("old")).toMatchObject({
    ok: false,
    diagnostics: [{ detail: expect.stringContaining("terraform_data.old is now terraform_data.new") }],
  });
  expect(brief(await excluding("new"))).toEqual(["other"]);
});
