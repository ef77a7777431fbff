// What OpenTofu 1.12 and Terraform 1.14 to 1.17 added, apart from actions and queries.
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { openConsole, show, showConfig } from "../../src/commands.js";
import { formatSource } from "../../src/hcl/format.js";
import { apply, destroy, plan } from "../../src/index.js";
import { decodeYaml } from "../../src/lang/functions/yaml-decode.js";
import { withoutRefused } from "../../src/plan/generated/arguments.js";
import { configurationJson } from "../../src/render/json/configuration.js";
import { writeJson } from "../../src/values/json-text.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { blockSchema } from "../../src/values/schema.js";
import { NUMBER } from "../../src/values/types.js";
import { actions, applied, initialised, stateOf, write } from "./in-process.js";

const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const read = ({ dir }, name: string) => readFileSync(join(dir, name), "utf8");
const importing = (to: string, id: string) => `import {\n to = ${to}\n id = ${id}\n}\n`;

test("a plan writes the blocks that imports lack, and holds them when it is saved", async () => {
  const main =
    importing("random_integer.port", '"8443,8000,9000,a\\"$${b}"') +
    importing("random_password.key", '"hunter2hunter2"');
  const stack = await initialised({ "main.tf": main, "mine.txt": "mine" });
  expect(codes(await plan({ ...stack, generateConfigOut: "mine.txt" }))).toEqual(["invalid-option"]);
  expect(await plan({ ...stack, generateConfigOut: "new.tf", out: "saved" })).toMatchObject({ ok: true });
  const text = read(stack, "new.tf");
  expect(text).toContain('resource "random_integer" "port" {\n  max  = 9000\n  min  = 8000\n  seed = "a\\"$${b}"\n}');
  expect([text.includes("hunter2"), formatSource(text), read(stack, "mine.txt")]).toEqual([false, text, "mine"]);
  expect((await apply({ ...stack, planFile: "saved" })).report.counts).toMatchObject({ imported: 2, added: 0 });
  expect(actions(await plan(stack))).toEqual([]);
});

test("an argument that the provider refuses is left out only when it says nothing", async () => {
  const optional = { type: NUMBER, optional: true };
  const computed = { ...optional, computed: true };
  const schema = blockSchema({ attributes: { set: optional, zero: optional, zone: computed, zone_id: computed } });
  const validate = async (_mode, _type, config) => {
    const { zone, zone_id } = toPlain(config);
    const refused = ["set", "zero", ...(zone && zone_id ? ["zone", "zone_id"] : [])];
    return { diagnostics: refused.map((name) => ({ severity: "error", path: [name] })) };
  };
  const object = fromPlain({ set: 1, zero: 0, zone: 2, zone_id: 3 });
  const kept = await withoutRefused({ process: async () => ({ validate }) }, "a_b", schema, object);
  expect(toPlain(kept)).toEqual({ set: 1, zero: null, zone: 2, zone_id: null });
});

test("an import block in a module counts in each of its instances, and the console sees inside one", async () => {
  const stack = await applied({
    "main.tf": 'module "m" {\n source = "./m"\n for_each = toset(["a", "b"])\n id = "id-${each.key}"\n}\n',
    "m/main.tf": `variable "id" {}\nresource "terraform_data" "x" {}\n${importing("terraform_data.x", "var.id")}`,
  });
  expect(stateOf(stack).resources.map(({ instances }) => instances[0].attributes.id)).toEqual(["id-a", "id-b"]);
  const inside = await openConsole({ ...stack, scope: 'module.m["b"]' });
  expect(toPlain((await inside.evaluate("[var.id, terraform_data.x.id]")).value)).toEqual(["id-b", "id-b"]);
  await inside.close();
  expect(codes(await openConsole({ ...stack, scope: "module.m" }))).toEqual(["no-such-object"]);

  const json = ({ root, schemas }) => JSON.parse(writeJson(configurationJson(root, schemas))).root_module;
  expect(json(await showConfig(stack)).module_calls.m.module.resources).toMatchObject([{ schema_version: 0 }]);
  expect(json(await showConfig({ ...stack, module: "." }))).toEqual({ module_calls: { m: { source: "./m" } } });
});

test("a minimal refresh reads only what would change", async () => {
  const file = (name: string, content = "one") =>
    `resource "local_file" "${name}" {\n filename = "world/${name}"\n content = "${content}"\n}\n`;
  const stack = await applied({ "main.tf": file("edited") + file("removed") + file("same") });
  write(stack, { "main.tf": file("edited", "two") + file("same") });
  rmSync(join(stack.dir, "world"), { recursive: true });
  const result = await plan({ ...stack, minimalRefresh: true });
  expect(actions(result)).toEqual(["create local_file.edited"]);
  expect(result.plan.drift.map(({ key }) => key)).toEqual(["local_file.edited", "local_file.removed"]);
  expect(codes(await plan({ ...stack, minimalRefresh: true, refresh: false }))).toEqual(["invalid-option"]);
});

test("store keeps an ephemeral value until its version changes", async () => {
  const main = (rest: string) =>
    `variable "key" { ephemeral = true }\nresource "terraform_data" "a" {\n store {\n input = var.key\n sensitive = true\n${rest}\n}\n}\n`;
  const stack = await initialised({ "main.tf": "" });
  const run = async (rest: string, key: string) => {
    write(stack, { "main.tf": main(rest) });
    const result = await apply({ ...stack, variables: { key } });
    expect(result.diagnostics).toEqual([]);
    const { store } = stateOf(stack).resources[0].instances[0].attributes;
    return [...actions(result), store.input, store.sensitive_output.value];
  };
  expect(await run("version = 1", "first")).toEqual(["create terraform_data.a", null, "first"]);
  expect(await run("version = 1", "second")).toEqual([null, "first"]);
  expect(await run("version = 2", "third")).toEqual(["update terraform_data.a", null, "third"]);
  expect(await run("replace = true", "fourth")).toEqual(["delete-then-create terraform_data.a", null, "fourth"]);
  write(stack, { "main.tf": "" });
  expect([(await show(stack)).ok, (await destroy(stack)).ok]).toEqual([true, true]);
});

test("YAML merges a list of mappings, and the last mention of a key wins", () => {
  expect(toPlain(decodeYaml("<<: [{a: 1, b: 1}, {b: 2, c: 2}]\nc: 3"))).toEqual({ a: 1, b: 2, c: 3 });
  expect(() => decodeYaml("<<: [1]")).toThrow();
});

test("-json-into writes the events beside the text, and state show prints JSON", async () => {
  const stack = await initialised({ "main.tf": 'resource "terraform_data" "a" { input = "x" }' });
  const bin = join(import.meta.dirname, "../../bin/rewild.js");
  const run = (...words: string[]) =>
    spawnSync(process.execPath, [bin, ...words], { cwd: stack.dir, env: stack.env, encoding: "utf8" }).stdout;
  expect(run("apply", "-auto-approve", "-json-into=events")).toContain("Apply complete!");
  expect(
    read(stack, "events")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).type),
  ).toContain("apply_complete");
  expect(statSync(join(stack.dir, "events")).mode & 0o777).toBe(0o600);
  expect(JSON.parse(run("state", "show", "-json", "terraform_data.a"))).toMatchObject({
    resource: { address: "terraform_data.a", values: { input: "x" } },
    diagnostics: [],
  });
});
