import { beforeAll, expect, test } from "vitest";
import { scratchStacks } from "./support.js";

const makeStack = scratchStacks();
const stack = makeStack("shapes");

beforeAll(() => {
  stack.tofu(["init"]);
  stack.tofu(["apply", "-auto-approve"]);
});

const both = (...args: string[]) => [stack.rewild(args).out, stack.tofu(args).out];

/**
 * Takes out where rewild means to differ: it words its warnings itself, hides the copy of a secret in terraform_data's
 * output, and also marks an attribute of no fixed type as forcing replacement.
 */
const comparable = (text: string) =>
  text
    .replace(/^ *# (Warning|display in UI).*\n/gm, "")
    .replace(/(triggers_replace = .*) # forces replacement/g, "$1")
    .replace(/"hush1?"/g, "(sensitive value)")
    .replace(/\n{3}/g, "\n\n");

const diffOf = (text: string) => comparable(/following actions:\n(.*?)(\n─|\nNote:|$)/s.exec(text)![1]!.trim());

test.each([[["-var=v=2"]], [["-destroy"]], [["-state=none.tfstate"]], [["-replace=tls_cert_request.c"]]])(
  "the diff of plan %j",
  (flags) => {
    const [actual, expected] = both("plan", ...flags);
    expect(diffOf(actual!)).toBe(diffOf(expected!));
    expect(actual).not.toContain("hush");
  },
);

test.each([
  [["show"]],
  [["state", "show", "tls_cert_request.c"]],
  [["output"]],
  [["output", "o"]],
  [["output", "-json"]],
  [["output", "-json", "o"]],
])("the text of %j", (args) => {
  const [actual, expected] = both(...args);
  expect(comparable(actual!)).toBe(comparable(expected!));
});

test("show -json of a state", () => {
  const [actual, expected] = both("show", "-json").map((text) => JSON.parse(text));
  expect(actual).toEqual(expected);
});

test("show -json of a plan", () => {
  stack.rewild(["plan", "-var=v=2", "-out=ours"]);
  stack.tofu(["plan", "-var=v=2", "-out=theirs"]);
  const actual = JSON.parse(stack.rewild(["show", "-json", "ours"]).out);
  const expected = JSON.parse(stack.tofu(["show", "-json", "theirs"]).out);
  for (const part of ["format_version", "resource_changes", "output_changes", "configuration", "checks", "errored"]) {
    expect.soft(actual[part], part).toEqual(expected[part]);
  }
  expect(actual.planned_values).toMatchObject(expected.planned_values);
  expect(actual.prior_state.values.root_module).toEqual(expected.prior_state.values.root_module);
  expect(actual.variables).toMatchObject({ secret: { value: "hush" }, req: { value: null } });
});

test("providers schema -json", () => {
  const [actual, expected] = both("providers", "schema", "-json").map((text) => JSON.parse(text).provider_schemas);
  expect(Object.keys(actual)).toEqual(Object.keys(expected));
  for (const name of ["local", "null", "tls"]) {
    expect(actual[`registry.opentofu.org/hashicorp/${name}`]).toEqual(
      expected[`registry.opentofu.org/hashicorp/${name}`],
    );
  }
});

test("providers schema -json has the identities, as Terraform gives them", () => {
  const cluster = makeStack({ "main.tf": 'provider "kubernetes" {}\n' });
  cluster.rewild(["init"]);
  const { provider_schemas: schemas } = JSON.parse(cluster.rewild(["providers", "schema", "-json"]).out);
  const required = { type: "string", required_for_import: true };
  expect(
    schemas["registry.opentofu.org/hashicorp/kubernetes"].resource_identity_schemas.kubernetes_namespace_v1,
  ).toEqual({
    version: 1,
    attributes: { api_version: required, kind: required, name: required },
  });
});

test("validate -json places an error as tofu does", () => {
  const broken = makeStack({ "main.tf": '# é\nresource "terraform_data" "x" {\n  input = var.b\n}\n' });
  const { code, out } = broken.rewild(["validate", "-json"]);
  expect([code, JSON.parse(out)]).toMatchObject([
    1,
    {
      valid: false,
      error_count: 1,
      diagnostics: [
        {
          range: {
            filename: "main.tf",
            start: { line: 3, column: 11, byte: 47 },
            end: { line: 3, column: 16, byte: 52 },
          },
          snippet: { context: 'resource "terraform_data" "x"', code: "  input = var.b", highlight_start_offset: 10 },
        },
      ],
    },
  ]);
});
