import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { show } from "../../src/commands.js";
import { apply, plan } from "../../src/index.js";
import { renderPlan } from "../../src/render/plan.js";
import { renderState } from "../../src/render/state.js";
import { scratchStacks } from "../cli/support.js";

const makeStack = scratchStacks();
const STYLE = { color: false };

function stackOf(main) {
  const { dir } = makeStack({ "main.tf": main });
  const options = { dir, env: { HOME: dir } };
  return {
    dir,
    options,
    build: async () => expect((await apply(options)).diagnostics).toEqual([]),
    async diff(more = {}) {
      const result = await plan({ ...options, ...more });
      expect(result.diagnostics).toEqual([]);
      return [...renderPlan(result.plan, STYLE)].join("");
    },
  };
}

test("another stack's sensitive output is hidden in every diff, and its other outputs are not", async () => {
  const stack = stackOf(`
    data "terraform_remote_state" "db" {
      backend = "local"
      config  = { path = "db.tfstate" }
    }
    locals { db = data.terraform_remote_state.db.outputs }
    resource "terraform_data" "app" { input = { host = local.db.host, url = "pg://app:\${local.db.password}@db" } }
    output "passed_on" { value = local.db.password }`);
  const publish = (password) => {
    const outputs = {
      host: { value: "db.example", type: "string" },
      password: { value: password, type: "string", sensitive: true },
    };
    writeFileSync(join(stack.dir, "db.tfstate"), JSON.stringify({ version: 4, serial: 1, lineage: "db", outputs }));
  };

  publish("hunter-one");
  const created = await stack.diff({ out: "saved.plan" });
  const saved = [...renderPlan((await show({ ...stack.options, file: "saved.plan" })).plan, STYLE)].join("");
  await stack.build();
  publish("hunter-two");
  const rotated = await stack.diff();
  const destroyed = await stack.diff({ mode: "destroy" });
  rmSync(join(stack.dir, "db.tfstate"));
  const unreadable = await stack.diff({ mode: "destroy" });

  for (const diff of [created, saved, rotated, destroyed, unreadable]) {
    expect(diff).toMatch(/url += \(sensitive value\)/);
    expect(diff).not.toContain("hunter");
  }
  for (const diff of [created, saved, destroyed]) expect(diff).toContain('host = "db.example"');
  expect(rotated).not.toContain("Warning");
});

test.each([
  ["a key, copied", "hunter-22", "{ (var.secret) = 1 }", "terraform_data.a.output"],
  ["a key that is a plain word, copied", "swordfish", "{ (var.secret) = 1 }", "[terraform_data.a.output]"],
  ["a key, merged", "hunter-22", "{ (var.secret) = 1 }", "merge(terraform_data.a.output, { b = 2 })"],
  ["a key that becomes a text", "hunter-22", "{ (var.secret) = 1 }", "keys(terraform_data.a.output)"],
  ["a text that becomes a key", "hunter-22", "var.secret", "{ (terraform_data.a.output) = 1 }"],
])("%s is hidden, and the rest is shown", async (_name, secret, first, second) => {
  const stack = stackOf(`
    variable "secret" {
      sensitive = true
      default   = "${secret}"
    }
    resource "terraform_data" "a" { input = ${first} }
    resource "terraform_data" "login" { input = sensitive({ username = "u", password = "p" }) }
    resource "terraform_data" "b" {
      input      = { held = ${second}, other = { username = "plain" } }
      depends_on = [terraform_data.login]
    }`);
  await stack.build();
  const state = [...renderState(await show(stack.options), STYLE)].join("");
  for (const text of [state, await stack.diff({ mode: "destroy" })]) {
    expect(text).not.toContain(secret);
    expect(text).toContain('username = "plain"');
  }
});
