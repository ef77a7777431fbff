import { expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseFile } from "../../src/hcl/parse.js";
import { expressionsJson } from "../../src/render/json/expressions.js";
import { writeJson } from "../../src/values/json-text.js";
import { blockSchema } from "../../src/values/schema.js";
import { listType, NUMBER, objectType, setType, STRING } from "../../src/values/types.js";

const rule = objectType([
  ["port", NUMBER],
  ["cidrs", listType(STRING)],
]);
const schema = blockSchema({ attributes: { ingress: { type: setType(rule), optional: true } } });

test.each([
  ['ingress { port = "22" }', { constant_value: [{ cidrs: null, port: 22 }] }],
  ["ingress { port = 22 }\ningress { cidrs = [var.a.b] }", { references: ["var.a.b", "var.a"] }],
  ["ingress { port = max(22) }", {}],
])("an attribute that is written as blocks is listed: %s", (text, ingress) => {
  const { body } = parseFile({ name: "main.tf", text }, new Diagnostics());
  expect(JSON.parse(writeJson(expressionsJson(body, schema)))).toEqual({ ingress });
});
