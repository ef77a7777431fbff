import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { flatAttributesToJson } from "../../src/providers/plugin/calls/flat-attributes.js";
import { parseState, serializeState } from "../../src/state/format.js";
import { rewild } from "../support/tools.js";
import { scratch } from "./support.js";

const instance = (id: string, more = {}) => ({
  id,
  attributes: { "triggers.%": "1", "triggers.a": "b" },
  meta: {},
  ...more,
});
const resource = (more = {}) => ({
  depends_on: [],
  primary: instance("1"),
  deposed: [],
  provider: "provider.null",
  ...more,
});
const stateOf = (...modules: object[]) =>
  JSON.stringify({ version: 3, terraform_version: "0.11.14", serial: 7, lineage: "old", modules });

const OLD = stateOf(
  {
    path: ["root"],
    outputs: {
      name: { sensitive: true, type: "string", value: "x" },
      zones: { type: "list", value: [{ a: "1" }, { b: "2" }] },
      mixed: { type: "map", value: { a: "1", b: [] } },
    },
    resources: {
      "data.null_data_source.d": resource({ provider: "" }),
      "null_resource.a.0": resource({
        primary: instance("2", { tainted: true, meta: { schema_version: "1", timeouts: { create: 6 } } }),
      }),
      "null_resource.a.1": resource({ primary: null, deposed: [instance("3"), instance("4")] }),
      "null_resource.b": resource({
        depends_on: ["null_resource.a.*", "module.m", "local.x", "data.null_data_source.d"],
      }),
    },
  },
  {
    path: ["root", "m", "n"],
    outputs: { inner: { value: "y" } },
    resources: { "null_resource.c": resource({ provider: "null.west" }) },
  },
);

test("format 3 is read as tofu reads it, and keeps its order too", async () => {
  const stack = scratch({ "terraform.tfstate": OLD });
  const [ours, theirs] = [OLD, await stack.tofu("state", "pull")].map((text) => parseState(text, "state"));
  expect(ours!.objects.get("null_resource.b")!.dependencies).toEqual(["data.null_data_source.d", "null_resource.a"]);
  for (const object of ours!.objects.values()) ours!.put({ ...object, dependencies: [] });
  expect(JSON.parse(serializeState(ours!))).toEqual(JSON.parse(serializeState(theirs!)));
});

test("a stack from 0.11 is destroyed, with no configuration left", async () => {
  const file = { id: "11f6ad8ec52a2984abaafd7c3b516503785c2072", attributes: { filename: "made", content: "x" } };
  const resources = {
    "local_file.a": resource({ primary: file, provider: "provider.local" }),
    "null_resource.b": resource(),
  };
  const stack = scratch({ "terraform.tfstate": stateOf({ path: ["root"], resources }), made: "x" });
  expect((await stack.run(rewild, "destroy", "-auto-approve")).output).toContain("2 destroyed");
  expect([existsSync(stack.path("made")), JSON.parse(stack.read("terraform.tfstate"))]).toMatchObject([
    false,
    { version: 4, lineage: "old", resources: [] },
  ]);
});

test.each([
  ['{"version":3,"backend":{"type":"s3"},"modules":[{"path":["root"],"resources":{}}]}', "which backend"],
  ['{"version":3,"resources":[]}', "version is wrong"],
  [OLD.replace("null_resource.a.1", "null_resource.a.0").replace('"primary":null', '"primary":{}'), "recorded twice"],
  [OLD.replace("null_resource.b", "b"), "resource address"],
  [OLD.replace("null.west", "null.${var.x}"), "provider address"],
])("what would lose an object is refused: %#", (text, why) => {
  expect(() => parseState(text, "state")).toThrow(why);
});

test("flat attributes are nested for a provider that takes only JSON", () => {
  const flat = { id: "1", "tags.%": "1", "tags.a.b": "c", "rule.#": "2", "rule.10.port": "80", "rule.9.cidrs.#": "0" };
  expect(JSON.parse(flatAttributesToJson(flat))).toEqual({
    id: "1",
    tags: { "a.b": "c" },
    rule: [{ cidrs: [] }, { port: "80" }],
  });
});
