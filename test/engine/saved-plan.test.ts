import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { worlds } from "./support.js";

const world = worlds();

function format1(name = "plan-format-1") {
  const stack = world({});
  cpSync(join(import.meta.dirname, "fixtures", name), stack.dir, { recursive: true });
  return stack;
}

test("a plan in format 1 opens whole and applies, with no configuration on disk", () => {
  const stack = format1();
  const shown = JSON.parse(stack.expect(0, ["show", "-json", "saved.plan"]).out);
  expect(shown.resource_changes.map(({ address, change }) => [address, ...change.actions])).toEqual([
    ["terraform_data.added", "create"],
    ["terraform_data.changed", "update"],
    ["terraform_data.dropped", "delete"],
    ["terraform_data.replaced", "create", "delete"],
  ]);
  stack.expect(0, ["apply", "saved.plan"]);
  expect(stack.inState()).toEqual(["added", "changed", "replaced"]);
  expect(stack.expect(0, ["output", "-raw", "release"]).out).toBe("second");
});

// A data source reads the file, which is gone, and gives the tls provider its proxy. The key has never been used.
test("a destroy plan in format 1 applies when a provider's settings come from an object that is gone", () => {
  const stack = format1("destroy-plan-format-1");
  expect(stack.inState()).toEqual(["proxy", "unused"]);
  stack.expect(0, ["apply", "saved.plan"]);
  expect(JSON.parse(stack.read("terraform.tfstate")).resources).toEqual([]);
});

test.each([
  ["cut short", (plan: Buffer) => plan.subarray(0, -9), "damaged or incomplete"],
  [
    "from a newer release",
    (plan: Buffer) => Buffer.concat([Buffer.from("rewild plan 3"), plan.subarray(13)]),
    "newer rewild",
  ],
  ["from a stock engine", () => Buffer.from("PK\x03\x04"), "Terraform or OpenTofu"],
])("a plan that is %s is refused", (_name, damage, message) => {
  const stack = format1();
  const [path, state] = [join(stack.dir, "saved.plan"), stack.read("terraform.tfstate")];
  writeFileSync(path, damage(readFileSync(path)));
  expect(stack.expect(1, ["apply", "saved.plan"]).err).toContain(message);
  expect(stack.read("terraform.tfstate")).toBe(state);
});

test("a plan keeps its variables, but no ephemeral one", () => {
  const stack = world({
    "main.tf": `
      variable "name" {}
      variable "token" { ephemeral = true }
      resource "terraform_data" "this" {
        input = var.name
        provisioner "local-exec" { command = "echo \${var.token} > seen" }
      }`,
  });
  stack.expect(0, ["plan", "-out=p", "-var=name=first", "-var=token=planned-token"]);
  const saved = readFileSync(join(stack.dir, "p"));
  expect(JSON.parse(gunzipSync(saved.subarray(14)).toString()).variables.map(([name]) => name)).toEqual(["name"]);

  expect(stack.expect(1, ["apply", "-var=name=other", "-var=token=t", "p"]).err).toContain("another value");
  expect(stack.expect(1, ["apply", "p"]).err).toContain('"token"');
  stack.expect(0, ["apply", "-var=token=applied-token", "p"]);
  expect(stack.read("seen")).toBe("applied-token\n");
});
