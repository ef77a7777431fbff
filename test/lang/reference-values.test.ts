import { expect, test } from "vitest";
import { Diagnostics, type Diagnostic } from "../../src/base/diagnostic.js";
import { parseExpression, parseFile } from "../../src/hcl/parse.js";
import { decodeBody } from "../../src/lang/decode.js";
import { referenceValues } from "../../src/lang/reference-values.js";
import { withMarks } from "../../src/values/marks.js";
import { blockSchema } from "../../src/values/schema.js";
import { NUMBER } from "../../src/values/types.js";
import { EPHEMERAL } from "../../src/values/value.js";
import { run, scopeOf } from "./harness.js";

const SOURCES = {
  n: "2",
  text: '"a\\n"',
  long: 'format("%200s", "")',
  none: "null",
  later: "tostring(local.d)",
  list: 'tolist(["a", "b"])',
  object: '{ inner = tomap({ k = true }), secret = sensitive({ hush = ["hush"] }) }',
  set: 'toset(["a", sensitive("hush")])',
};
const values = Object.entries(SOURCES).map(([name, text]) => [name, run(text).value]);
const scope = scopeOf({ ...Object.fromEntries(values), token: withMarks(run('"hush"').value, EPHEMERAL) });

const lines = ({ values = [] }: Pick<Diagnostic, "values">) =>
  values.map(({ traversal, statement }) => `${traversal} ${statement}`);

test.each([
  ["local.list[2]", ["local.list is a list of string with 2 elements"]],
  ["[local.text, local.list[local.n]]", ["local.list is a list of string with 2 elements", "local.n is 2"]],
  ["local.n + local.text", ['local.text is "a\\n"']],
  ["local.n > 1 ? abs(local.long) : 0", ["local.long is a long string"]],
  ["local.none.a", ["local.none is null"]],
  ["local.object.nope", ["local.object is an object with 2 attributes"]],
  ['local.object.inner["x"].y', ["local.object.inner is a map of bool with 1 element"]],
  [
    "abs([local.later, local.d, local.d])",
    ["local.later is a string that is not known yet", "local.d is not known yet"],
  ],
  ["[for local in [{ n = true }] : abs(local.n)]", []],
  ["local.undeclared", []],
  ["abs(local.object.secret.hush)", ["local.object.secret has a sensitive value"]],
  ["local.set[0]", ["local.set has a sensitive value"]],
  ["abs(local.token)", ["local.token has an ephemeral value"]],
])("the error in %s tells what the references held", (text, expected) => {
  expect(run(text, scope).errors.map(lines)).toEqual([expected]);
});

const attributes = {
  open: { type: NUMBER, optional: true },
  secret: { type: NUMBER, optional: true, sensitive: true },
};
const nested = { nesting: "list", block: blockSchema({ attributes }), minItems: 0, maxItems: 0 } as const;
const dynamic = (forEach: string) => `dynamic "b" {\nfor_each = ${forEach}\ncontent { open = b.value }\n}`;

test.each([
  ["open = local.text", ['local.text is "a\\n"']],
  ['{"open": "${local.list[5]}"}', ["local.list is a list of string with 2 elements"]],
  ["secret = local.text", []],
  [dynamic("local.n"), ["local.n is 2"]],
  [dynamic('["x"]'), ['b.value is "x"']],
  [dynamic('sensitive(["hush"])'), ["b has a sensitive value"]],
])("the error in the body %j tells what the references held", (text, expected) => {
  const diagnostics = new Diagnostics();
  const { body } = parseFile({ name: text.startsWith("{") ? "a.json" : "a.tf", text }, diagnostics);
  decodeBody(body, blockSchema({ attributes, blocks: { b: nested } }), scope, diagnostics);
  expect(diagnostics.all.map(lines)).toEqual([expected]);
});

test("the references of a condition can be told without an error", () => {
  const condition = parseExpression({ name: "test", text: "local.n < 1 && local.object.inner.k" }, new Diagnostics());
  expect(lines({ values: referenceValues(condition, scope) })).toEqual([
    "local.n is 2",
    "local.object.inner.k is true",
  ]);
});
