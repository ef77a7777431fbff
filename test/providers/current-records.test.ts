import { expect, test } from "vitest";
import { CurrentRecords } from "../../src/providers/plugin/calls/current-records.js";
import { valueFromJson, valueToJson } from "../../src/values/json.js";
import { object, open, source } from "./support.js";

test("once a provider has changed a record that looked current, it is asked about every one of that type", async () => {
  const schema = await open().catalog.schema(source("local"));
  const { block } = schema.resource("managed", "local_file")!;
  const textOf = (filename: string) => valueToJson(object(block, { filename }), block.type);
  const records = new CurrentRecords(schema);
  const asked: string[] = [];
  const upgrade = (filename: string) =>
    records.upgrade("local_file", { schemaVersion: 0, attributes: textOf(filename) }, async () => {
      asked.push(filename);
      return { value: valueFromJson(textOf(filename.toLowerCase()), block.type), diagnostics: [] };
    });
  await Promise.all([upgrade("A"), upgrade("b")]);
  await upgrade("c");
  await upgrade("d");
  expect(asked).toEqual(["A", "b", "c", "d"]);
});
