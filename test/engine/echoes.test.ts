import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readOutputs, show } from "../../src/commands.js";
import { apply, plan } from "../../src/index.js";
import { renderPlan } from "../../src/render/plan/plan.js";
import { renderOutputs, renderState } from "../../src/render/state.js";
import { serializeState } from "../../src/state/format.js";
import { State } from "../../src/state/state.js";
import { withMarks } from "../../src/values/marks.js";
import { EPHEMERAL, stringValue } from "../../src/values/value.js";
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

test("another stack's secret stays hidden when it is encoded, in state, and in the outputs", async () => {
  const stack = stackOf(`
    data "terraform_remote_state" "db" {
      backend = "local"
      config  = { path = "db.tfstate" }
    }
    locals {
      db     = data.terraform_remote_state.db.outputs
      script = "login \${local.db.password}"
    }
    resource "terraform_data" "app" {
      input = {
        plain  = local.db.password
        base64 = base64encode(local.script)
        twice  = base64encode(base64encode(local.script))
        gzip   = base64gzip(local.script)
        wide   = textencodebase64(local.script, "UTF-16LE")
        url    = urlencode(local.script)
        json   = jsonencode([local.script])
      }
    }
    output "host" { value = local.db.host }
    output "passed_on" { value = base64encode(local.script) }`);
  const outputs = {
    host: { value: "db.example", type: "string" },
    password: { value: 'hunter <"two">*', type: "string", sensitive: true },
    pin: { value: 7321, type: "number", sensitive: true },
  };
  writeFileSync(join(stack.dir, "db.tfstate"), JSON.stringify({ version: 4, serial: 1, lineage: "db", outputs }));

  const diff = await stack.diff();
  const applied = await apply(stack.options);
  const state = [...renderState(await show({ ...stack.options, forDisplay: true }), STYLE)].join("");
  for (const text of [diff, state]) {
    expect(text).not.toMatch(/hunter|7321|(plain|base64|twice|gzip|wide|url|json|passed_on) += ("|jsonencode)/);
    expect(text).toContain("db.example");
  }
  for (const result of [applied, await readOutputs({ ...stack.options, forDisplay: true })]) {
    expect(renderOutputs(result.outputs, STYLE)).toBe('host = "db.example"\npassed_on = <sensitive>\n');
  }
  expect((await readOutputs(stack.options)).outputs.get("passed_on").sensitive).toBe(false);
});

test("a failed condition's message does not quote a copy of a secret", async () => {
  const stack = stackOf(`
    resource "terraform_data" "user" {
      input = sensitive("hunter-two")
      lifecycle {
        postcondition {
          condition     = length(self.output) > 20
          error_message = "\${self.output} is too short."
        }
      }
    }`);
  const { report } = await apply(stack.options);
  expect(report.causes[0].failure.diagnostics).toMatchObject([{ detail: "(sensitive value) is too short." }]);
});

test("a root output cannot be ephemeral, and state takes no ephemeral value", async () => {
  const stack = stackOf(`output "token" {\n value = "x"\n ephemeral = true\n}`);
  expect((await apply(stack.options)).diagnostics).toMatchObject([{ code: "secret-not-allowed" }]);
  const state = new State();
  state.outputs.set("token", { value: withMarks(stringValue("x"), EPHEMERAL), sensitive: false });
  expect(() => serializeState(state)).toThrow("ephemeral value cannot be written");
});
