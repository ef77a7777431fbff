import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BUILT_IN_PROVIDER } from "../../src/addresses/provider.js";
import { readRemoteState } from "../../src/backends/remote-state.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { entryOf, stringValue } from "../../src/values/value.js";
import { engineEnv, tofu } from "../support/tools.js";
import { blockOf, create, object, ok, open, plan, scratch, source } from "./support.js";

const TYPE = "terraform_data";
const start = (options = {}) => open(options).catalog.start(BUILT_IN_PROVIDER);

test.each([
  ["nothing", { input: "a" }, ["string", "string"], []],
  ["the input", { input: ["a"] }, ["string", "unknown"], []],
  ["a trigger", { input: "a", triggers_replace: 1 }, ["unknown", "unknown"], [["triggers_replace"]]],
])("terraform_data with a change of %s", async (_name, config, kinds, replacePaths) => {
  const provider = await start();
  const made = await ok(create(provider, TYPE, { input: "a" }));
  expect(toPlain(made.value)).toMatchObject({ output: "a", id: expect.stringMatching(/^[\da-f-]{36}$/) });
  const planned = await ok(plan(provider, TYPE, config, made));
  expect(["id", "output"].map((name) => entryOf(planned.value, name)?.kind)).toEqual(kinds);
  expect(planned.replacePaths).toEqual(replacePaths);
});

test("terraform_data is imported, moved from a null_resource, and checked", async () => {
  const provider = await start();
  expect(toPlain((await ok(provider.import(TYPE, { id: "x" }))).objects[0].value)).toMatchObject({
    id: "x",
    input: null,
  });
  const stored = { schemaVersion: 0, attributes: '{"id":"1","triggers":{"a":"b"}}' };
  const moved = await ok(provider.move({ source: source("null"), type: "null_resource", object: stored }, TYPE));
  expect((await ok(plan(provider, TYPE, { triggers_replace: { a: "b" } }, moved))).replacePaths).toEqual([]);

  const refusals = await Promise.all([
    provider.move({ source: source("time"), type: "time_static", object: stored }, TYPE),
    provider.upgrade(TYPE, { schemaVersion: 0, attributes: '{"input":1}' }),
    provider.validate("managed", TYPE, object(blockOf(provider, TYPE), { id: "x" })),
  ]);
  expect(refusals.map(({ diagnostics }) => diagnostics[0].summary)).toEqual([
    "Unsupported move",
    "Invalid object in state",
    "Invalid argument",
  ]);
});

test("terraform_remote_state gives outputs over defaults, and refuses a state that is not there", async () => {
  const dir = scratch();
  const outputs = { a: { value: "stored", type: "string" } };
  writeFileSync(
    join(dir, "other.tfstate"),
    JSON.stringify({ version: 4, serial: 1, lineage: "l", outputs, resources: [] }),
  );
  const provider = await start({
    readRemoteState: (type, settings, workspace) => readRemoteState(type, settings, workspace, { dir, env: {} }),
  });
  const { block } = provider.schema.resource("data", "terraform_remote_state")!;
  const read = (config: object) =>
    provider.readData("terraform_remote_state", object(block, { backend: "local", ...config }));
  const found = await ok(read({ config: { path: "other.tfstate" }, defaults: { a: "default", b: 2 } }));
  expect(toPlain(entryOf(found.value, "outputs")!)).toEqual({ a: "stored", b: 2 });
  expect((await read({ config: { path: "none" } })).diagnostics).toMatchObject([{ severity: "error" }]);
  expect((await read({ defaults: "a" })).diagnostics).toMatchObject([{ path: ["defaults"] }]);
});

test("the functions write what tofu writes, and read it back", async () => {
  const samples = [
    {},
    { a: 1.5, longer: null, z: true, empty: {}, none: [] },
    { text: 'q"\\\n\t\r ${a} %{b} $$ $${c} \u0001 é\u00a0😀\u{e0001}', n: -3 },
    { list: [{ a: 1, bbb: [1, { c: 2 }] }, {}, [{ x: 1 }]], map: { "a b": 1, "1": 2, "x-y": { é: 3 }, null: 1 } },
  ];
  const dir = scratch();
  writeFileSync(join(dir, "samples.json"), JSON.stringify(samples));
  writeFileSync(
    join(dir, "main.tf"),
    `terraform {\nrequired_providers {\nterraform = { source = "${BUILT_IN_PROVIDER}" }\n}\n}
    output "texts" {\nvalue = [for s in jsondecode(file("samples.json")) :
      [provider::terraform::encode_tfvars(s), provider::terraform::encode_expr(s), provider::terraform::encode_expr([s])]]\n}`,
  );
  const run = (...args: string[]) => execFileSync(tofu, args, { cwd: dir, env: engineEnv(dir), encoding: "utf8" });
  run("apply", "-auto-approve");

  const provider = await start();
  const call = async (name: string, argument: unknown) =>
    toPlain((await ok(provider.callFunction(name, [fromPlain(argument)]))).value);
  const texts = await Promise.all(
    samples.map((s) => Promise.all([call("encode_tfvars", s), call("encode_expr", s), call("encode_expr", [s])])),
  );
  expect(texts).toEqual(JSON.parse(run("output", "-json", "texts")));
  expect(await Promise.all(texts.map(([tfvars]) => call("decode_tfvars", tfvars)))).toEqual(samples);
});

test.each([
  ["decode_tfvars", stringValue("a = hunter2")],
  ["decode_tfvars", stringValue("hunter2 {}")],
  ["encode_tfvars", stringValue("hunter2")],
  ["encode_tfvars", fromPlain({ "hunter2 x": 1 })],
])("%s refuses bad input without quoting it", async (name, argument) => {
  const { diagnostics } = await (await start()).callFunction(name, [argument]);
  expect(diagnostics).toMatchObject([
    { summary: "Invalid function argument", detail: expect.not.stringContaining("hunter2") },
  ]);
});
