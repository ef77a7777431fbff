import { expect, test } from "vitest";
import { serializeState } from "../../src/state/format.js";
import { locatorsOf, lostItsName } from "../../src/state/history/locators.js";
import { stringValue, type Path } from "../../src/values/value.js";
import { object, stateOf } from "./support.js";

const SECRET = "s3cr3t-text";
const key = (name: string) => ({ key: stringValue(name) });
const holder = object("a.holder", { attributes: `{"id":"h","value":"${SECRET}"}`, sensitivePaths: [["value"]] });

test.each<[string, object, Path[], object, boolean]>([
  [
    "names, places, numbers and switches stay, and other texts go although they have no mark",
    { id: "i-1", subnet_ids: ["s-1"], port: 5432, skip_destroy: true, user_data: "text", password: "unmarked" },
    [],
    { id: "i-1", subnet_ids: ["s-1"], port: 5432, skip_destroy: true },
    false,
  ],
  ["a part of the id stays", { id: "repo/main", branch: "main" }, [], { id: "repo/main", branch: "main" }, false],
  [
    "a block keeps its names",
    { metadata: [{ name: "n", annotations: { note: "text" } }], data: { name: "marked" } },
    [["data", key("other")]],
    { metadata: [{ name: "n" }] },
    true,
  ],
  ["a copy of another object's secret goes", { id: `db:${SECRET}@host`, name: "n" }, [], { name: "n" }, true],
  ["a marked number goes", { id: "x", code: 123456 }, [["code"]], { id: "x" }, false],
  [
    "a value of no fixed type keeps its type",
    { object: { value: { kind: "K", spec: "text", name: "hidden" }, type: "T" } },
    [["object", key("name")]],
    { object: { value: { kind: "K" }, type: "T" } },
    true,
  ],
])("%s", (_name, attributes, sensitivePaths, kept, isLost) => {
  const locators = locatorsOf(
    stateOf(holder, object("a.x", { attributes: JSON.stringify(attributes), sensitivePaths })),
  );
  expect([JSON.parse(locators.objects.get("a.x")!.attributes!), lostItsName(locators, "a.x")]).toEqual([kept, isLost]);
});

test("outputs, data sources, private data and a secret identity go", () => {
  const identity = { json: `{"name":"${SECRET}"}`, schemaVersion: 0 };
  const state = stateOf(
    object("a.x", { private: SECRET, identity, attributes: `{"name":"${SECRET}"}` }),
    object("data.a.y", { attributes: `{"id":"${SECRET}"}` }),
  );
  state.outputs.set("o", { value: stringValue(SECRET), sensitive: true });
  expect(serializeState(locatorsOf(state))).not.toContain(SECRET);
});
