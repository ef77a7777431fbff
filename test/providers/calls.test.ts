import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assertObjectCompatible } from "../../src/providers/contract/compatible.js";
import { valueFromWire } from "../../src/providers/plugin/wire.js";
import { valueToJson } from "../../src/values/json.js";
import { withMarks } from "../../src/values/marks.js";
import { toPlain } from "../../src/values/plain.js";
import { listType, NUMBER } from "../../src/values/types.js";
import { entryOf, nullValue, SENSITIVE, stringValue } from "../../src/values/value.js";
import { blockOf, configured, create, object, ok, open, plan, remove, source } from "./support.js";

test("an object's whole life, in the stack's folder", async () => {
  const { dir, provider } = await configured("local");
  const type = "local_file";
  const content = "é" + "x".repeat(4_500_000);
  const planned = await ok(plan(provider, type, { filename: "a.txt", content }));
  const made = await ok(create(provider, type, { filename: "a.txt", content }));
  expect(entryOf(planned.value, "id")?.kind).toBe("unknown");
  expect(assertObjectCompatible(blockOf(provider, type), planned.value, made.value)).toEqual([]);
  expect(readFileSync(join(dir, "a.txt"), "utf8") === content).toBe(true);

  const attributes = valueToJson(made.value, blockOf(provider, type).type);
  const stored = await ok(provider.upgrade(type, { schemaVersion: 0, attributes }));
  const current = await ok(provider.read(type, { value: withMarks(stored.value, SENSITIVE) }));
  expect([current.value.marks, entryOf(current.value, "id")]).toEqual([0, entryOf(made.value, "id")]);
  const changed = await ok(plan(provider, type, { filename: "a.txt", content: "b" }, current));
  expect(changed.replacePaths).toEqual([["content"]]);

  expect((await ok(remove(provider, type, current))).value.kind).toBe("null");
  expect(existsSync(join(dir, "a.txt"))).toBe(false);
  expect((await ok(provider.read(type, current))).value.kind).toBe("null");
});

test("a diagnostic names its attribute", async () => {
  const { provider } = await configured("local");
  const config = object(blockOf(provider, "local_file"), { filename: "a", content: "", file_permission: "9" });
  const { diagnostics } = await provider.validate("managed", "local_file", config);
  expect(diagnostics).toMatchObject([{ severity: "error", path: ["file_permission"] }]);
});

test("import, and upgrades from an old and a newer schema", async () => {
  const { provider } = await configured("random");
  const { objects } = await ok(provider.import("random_integer", { id: "15,1,50" }));
  expect(objects.map(({ type, value }) => [type, toPlain(value)])).toMatchObject([["random_integer", { result: 15 }]]);
  const attributes = JSON.stringify({ id: "abc", result: "abc", length: 3, number: false });
  const old = await ok(provider.upgrade("random_string", { schemaVersion: 1, attributes, private: "e30=" }));
  expect([toPlain(old.value), old.private]).toMatchObject([{ numeric: false }, "e30="]);
  const newer = await provider.upgrade("random_string", { schemaVersion: 99, attributes });
  expect(newer.diagnostics[0].summary).toMatch(/newer provider/);
});

test("functions", async () => {
  const { provider } = await configured("time");
  expect(provider.schema.functionNames()).toContain("rfc3339_parse");
  const parsed = await ok(provider.callFunction("rfc3339_parse", [stringValue("2024-02-29T00:00:00Z")]));
  expect(toPlain(parsed.value)).toMatchObject({ year: 2024, year_day: 60 });
  expect((await ok(provider.configuredFunction!("rfc3339_parse"))).signature).toEqual(
    provider.schema.function("rfc3339_parse"),
  );
  const refused = await provider.callFunction("rfc3339_parse", [stringValue("soon")]);
  expect(refused.diagnostics).toMatchObject([{ detail: expect.stringContaining('"timestamp" parameter') }]);
});

test("an ephemeral resource", async () => {
  const { provider } = await configured("tls");
  const config = object(provider.schema.resource("ephemeral", "tls_private_key")!.block, { algorithm: "ED25519" });
  await ok(provider.validate("ephemeral", "tls_private_key", config));
  const key = await ok(provider.openEphemeral("tls_private_key", config));
  expect(toPlain(entryOf(key.value, "private_key_pem")!)).toMatch(/BEGIN PRIVATE KEY/);
  expect(key.renewAt).toBeUndefined();
  expect((await provider.renewEphemeral("tls_private_key", key)).diagnostics[0].summary).toMatch(
    /Renew Not Implemented/,
  );
  await ok(provider.closeEphemeral("tls_private_key", key));
});

test("protocol 6: nested attributes, write-only attributes and identities", async () => {
  const { provider } = await configured("kubernetes");
  const type = "kubernetes_secret_v1";
  expect(blockOf(provider, type).attributes.get("data_wo")?.writeOnly).toBe(true);
  const secret = { metadata: [{ name: "a" }], data_wo: { key: "hunter2" }, data_wo_revision: 1 };
  await ok(provider.validate("managed", type, object(blockOf(provider, type), secret)));
  const planned = await ok(plan(provider, type, secret));
  expect([planned.legacy, entryOf(planned.value, "data_wo")?.kind]).toEqual([true, "null"]);
  expect(planned.private).toBeDefined();
  expect(blockOf(provider, "kubernetes_manifest").attributes.get("manifest")?.type.kind).toBe("dynamic");
  const { nested, type: implied } = blockOf(provider, "kubernetes_validating_admission_policy_v1").attributes.get(
    "metadata",
  )!;
  expect([nested?.nesting, nested?.block.attributes.has("name"), implied]).toEqual([
    "single",
    true,
    nested?.block.type,
  ]);

  const identity = provider.schema.identity(type)!;
  expect(identity.block.attributes.get("name")?.required).toBe(true);
  const ahead = { json: "{}", schemaVersion: identity.version + 1 };
  const stored = { schemaVersion: 0, attributes: '{"id":"default/a"}' };
  const json = '{"api_version":"v1","kind":"Secret","name":"a","namespace":"default"}';
  const upgraded = await ok(provider.upgrade(type, { ...stored, identity: { json, schemaVersion: 0 } }));
  expect(upgraded.identity).toEqual({ json, schemaVersion: 1 });
  const refused = await provider.upgrade(type, { ...stored, identity: ahead });
  expect([refused.diagnostics[0].summary, refused.identity]).toEqual([expect.stringMatching(/newer/), ahead]);
});

test("an old provider: data sources, flat state, and calls that it lacks", async () => {
  const { provider } = await configured("template");
  const { block } = provider.schema.resource("data", "template_file")!;
  const read = await ok(provider.readData("template_file", object(block, { template: "${a}!", vars: { a: "hi" } })));
  expect(toPlain(read.value)).toMatchObject({ rendered: "hi!" });
  const attributesFlat = { id: "x", source_dir: "a", destination_dir: "b", "vars.%": "1", "vars.k": "v" };
  const flat = await ok(provider.upgrade("template_dir", { schemaVersion: 0, attributesFlat }));
  expect(toPlain(flat.value)).toMatchObject({ vars: { k: "v" } });

  const from = { source: source("null"), type: "null_resource", object: { schemaVersion: 0, attributes: "{}" } };
  const moved = await provider.move(from, "template_dir");
  expect(moved).toMatchObject({ lost: false, diagnostics: [{ summary: "Not supported by the provider" }] });
  expect(provider.schema.identity("template_dir")).toBeUndefined();
});

test("a type that the provider lacks is an error in the reply", async () => {
  const provider = await open().catalog.start(source("null"));
  const { diagnostics } = await provider.read("null_thing", { value: nullValue() });
  expect(diagnostics).toMatchObject([{ summary: "Invalid resource type" }]);
});

test("a value may come as JSON", () => {
  expect(toPlain(valueFromWire({ json: "[1,2]" }, listType(NUMBER)))).toEqual([1, 2]);
});
