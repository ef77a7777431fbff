import { expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { parseExpression } from "../../src/hcl/parse.js";
import { conform, parseTypeConstraint } from "../../src/lang/type-constraint.js";
import { ConversionError } from "../../src/values/convert.js";
import { oneLine, run } from "./harness.js";

function constrain(type: string, value: string): string {
  const diagnostics = new Diagnostics();
  const constraint = parseTypeConstraint(parseExpression({ name: "type", text: type }, diagnostics), diagnostics);
  if (diagnostics.hasErrors) return diagnostics.all[0].summary;
  const result = conform(run(value).value, constraint);
  return result instanceof ConversionError ? "does not fit" : oneLine(result);
}

const WITH_DEFAULT = "object({ a = optional(number, 1) })";

test.each([
  ["any", "[1]", "[ 1, ]"],
  ["list", '[1, "a"]', 'tolist([ "1", "a", ])'],
  ["map(set(string))", "{ a = [1, 1] }", 'tomap({ "a" = toset([ "1", ]) })'],
  ["tuple([string, bool])", "[1]", "does not fit"],
  ["object({ a = string })", "{}", "does not fit"],
  ["object({ a = optional(string) })", "{ b = 1 }", '{ "a" = tostring(null) }'],
  [WITH_DEFAULT, "{ a = null }", '{ "a" = 1 }'],
  [WITH_DEFAULT, "tomap({})", '{ "a" = 1 }'],
  [WITH_DEFAULT, "null", "null /* object */"],
  [WITH_DEFAULT, "sensitive({})", "(sensitive value)"],
  [`list(${WITH_DEFAULT})`, "[{}, { a = 2 }]", 'tolist([ { "a" = 1 }, { "a" = 2 }, ])'],
  [`map(${WITH_DEFAULT})`, "{ k = {} }", 'tomap({ "k" = { "a" = 1 } })'],
  [`set(${WITH_DEFAULT})`, "toset([{ a = null }, { a = 1 }])", 'toset([ { "a" = 1 }, ])'],
  [`tuple([bool, ${WITH_DEFAULT}])`, "[true, {}]", '[ true, { "a" = 1 }, ]'],
  [`object({ o = optional(${WITH_DEFAULT}, {}) })`, "{}", '{ "o" = { "a" = 1 } }'],
  [`object({ o = optional(${WITH_DEFAULT}) })`, "{}", '{ "o" = null /* object */ }'],
  ['object({ a = optional(number, "a") })', "{}", "Invalid default value for optional attribute"],
  ["object({ a = optional(number, var.a) })", "{}", "Variables not allowed"],
])("%s takes %s", (type, value, expected) => {
  expect(constrain(type, value)).toBe(expected);
});

test.each([
  "text",
  '"string"',
  "set",
  "list(list)",
  "string()",
  "list(string, number)",
  "list(optional(string))",
  "object({ a = optional() })",
  'object({ "a" = string })',
  "object({ a = string, a = number })",
  "object([string])",
  "tuple(string)",
])("%s is not a type", (type) => {
  expect(constrain(type, "null")).toBe("Invalid type specification");
});
