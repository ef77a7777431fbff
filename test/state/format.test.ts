import fc from "fast-check";
import { expect, test } from "vitest";
import { DiagnosticError } from "../../src/base/diagnostic.js";
import { editBetween } from "../../src/state/edit.js";
import { decodeState, encodeState, parseState, serializeState } from "../../src/state/format.js";
import { Scanner } from "../../src/state/format/scanner.js";
import { terraform } from "../support/tools.js";
import { keysOf, object, scratch, stateOf, stateText } from "./support.js";

const AWS = String.raw`provider[\"registry.opentofu.org/hashicorp/aws\"]`;
const RICH = String.raw`{"version":4,"terraform_version":"1.11.5","serial":7,"lineage":"l",
"outputs":{"big":{"value":123456789012345678901234567890,"type":"number","sensitive":true,"deprecated":"gone"}},
"resources":[{"mode":"data","type":"a_b","name":"old","provider":"${AWS}","instances":[
{"schema_version":0,"attributes_flat":{"__proto__":"x","id":"1"},"sensitive_attributes":[],"identity_schema_version":0}]},
{"module":"module.m[\"k\"]","mode":"managed","type":"a_b","name":"c","instances":[
{"index_key":2,"status":"tainted","provider":"${AWS}.r[\"x\"]","schema_version":2,
"attributes":{"n":0.1000000000000000000000001,"s":"top-secret é \u003c"},
"sensitive_attributes":[[{"type":"get_attr","value":"s"},{"type":"index","value":{"value":"k","type":"string"}}]],
"identity_schema_version":1,"identity":{"id":"i"},"private":"bnVsbA==","dependencies":["a_b.d"],
"create_before_destroy":true,"later":[1e400]},
{"index_key":2,"deposed":"0000000a","provider":"${AWS}.r[\"y\"]","schema_version":0,"attributes":{},"sensitive_attributes":[]},
{"index_key":10,"provider":"${AWS}.r[\"y\"]","schema_version":0,"attributes":{},"sensitive_attributes":[]}],"each":"list"}],
"check_results":[{"object_kind":"future","config_addr":"x.y","status":"fail","objects":[
{"object_addr":"x.y","status":"fail","failure_messages":["no"],"more":1}],"most":2}],"extra":{"a":null}}`.replaceAll(
  "\n",
  "",
);

const CONFIG = `
resource "terraform_data" "many" {
  count = 11
  input = { text = "<é> \\u2028", big = 12345678901234567890123, secret = sensitive(["s"]) }
}
resource "terraform_data" "keyed" {
  for_each   = toset(["b", "a \\"q\\"", "Z"])
  depends_on = [terraform_data.many]
  lifecycle {
    create_before_destroy = true
  }
}
module "part" {
  source = "./part"
  count  = 2
}
output "set" {
  value     = toset([1.5, 2])
  sensitive = true
  precondition {
    condition     = path.module != ""
    error_message = "never"
  }
}`;
const FILES = { "main.tf": CONFIG, "part/main.tf": 'resource "terraform_data" "inner" {}' };

test("every field, known or not, is written back as it came", () => {
  expect(serializeState(parseState(RICH, "s"))).toBe(`${RICH}\n`);
});

test("a byte order mark, CRLF and odd spacing change nothing", () => {
  const spaced = `\ufeff ${RICH.replaceAll(',"', ' ,\r\n\t"').replaceAll('":', '" : ')}\r\n`;
  expect(serializeState(parseState(spaced, "s"))).toBe(`${RICH}\n`);
});

test("what OpenTofu wrote is written back byte for byte, from any order", async () => {
  const stack = scratch(FILES);
  await stack.tofu("init");
  await stack.tofu("apply", "-auto-approve");
  const state = parseState(stack.read("terraform.tfstate"), "s");
  state.objects = new Map([...state.objects].reverse());
  expect(encodeState(state).toString()).toBe(stack.read("terraform.tfstate"));
});

test("Terraform sees no change in its state after a rewrite", async () => {
  const stack = scratch(FILES);
  await stack.run(terraform, "init");
  await stack.run(terraform, "apply", "-auto-approve");
  const original = stack.read("terraform.tfstate");
  stack.write("terraform.tfstate", serializeState(parseState(original, "s")));
  expect(JSON.parse(stack.read("terraform.tfstate")).resources).toEqual(JSON.parse(original).resources);
  expect((await stack.run(terraform, "plan", "-detailed-exitcode")).code).toBe(0);
});

test("instances of one resource keep their different providers, in a form that OpenTofu reads", async () => {
  const provider = { ...object("a.b").provider, alias: "other" };
  const state = stateOf("terraform_data.a[0]", object("terraform_data.a[1]", { provider }));
  const stack = scratch({ "terraform.tfstate": serializeState(state) });
  expect(editBetween(state, parseState(serializeState(state), "s"))).toBeUndefined();
  expect(await stack.tofu("state", "list")).toBe("terraform_data.a[0]\nterraform_data.a[1]\n");
});

test("objects share equal dependencies and providers", () => {
  const text = stateText(...["a.x", "a.y"].map((name) => object(name, { dependencies: ["b.c"] })));
  const [first, second] = parseState(text, "s").objects.values();
  expect(first.dependencies).toBe(second.dependencies);
  expect(first.provider).toBe(second.provider);
});

test("a provider address from before provider sources is read", () => {
  const [found] = parseState(RICH.replace(AWS, "provider.aws.west"), "s").objects.values();
  expect(found.provider).toMatchObject({ source: "registry.opentofu.org/-/aws", alias: "west" });
});

test("a large state with wide characters is encoded whole", () => {
  const state = stateOf(...Array.from({ length: 500 }, (_, index) => `a.b["日本語${index}"]`));
  expect(keysOf(decodeState(encodeState(state), "s"))).toEqual(keysOf(state));
});

test.each([
  ["truncated", RICH.slice(0, RICH.indexOf("top-secret") + 10), /line 1, column \d+: .*truncated/],
  ["merge conflict", RICH.replace('"resources"', '\n<<<<<<< HEAD\n"resources"'), /line 2, column 1: .*merge conflict/],
  ["newer", RICH.replace('"version":4', '"version":5'), /version 5/],
  ["older", '{"modules":[],"version":2}', /version 2/],
  ["no version", RICH.replace('"version":4,', ""), /no "version"/],
  ["not an object", "[]", /must be an object/],
  ["resources not a list", '{"version":4,"resources":"top-secret"}', /"resources" must be a list/],
  ["duplicate", RICH.replace('"index_key":10', '"index_key":2'), /a_b.c\[2\] is recorded twice/],
  ["bad attributes", RICH.replace('"top-secret', "top-secret"), /not a JSON value/],
  ["bad mode", RICH.replace('"data"', '"top-secret"'), /mode/],
  ["bad status", RICH.replace('"tainted"', '"top-secret"'), /status/],
  ["bad module", RICH.replace("module.m[", "top-secret["), /module address/],
  ["no provider", RICH.replace(`"provider":"${AWS}",`, ""), /data.a_b.old has no provider/],
  ["bad output", RICH.replace("123456789012345678901234567890", '"top-secret"'), /output "big"/],
  ["two documents", RICH + RICH, /more text/],
  ["too deep", RICH.replace("[1e400]", "[".repeat(20_000)), /nest more than/],
])("a state that is unusable says where and why, and quotes nothing: %s", (_name, text, message) => {
  const parse = () => parseState(text, "my.tfstate");
  expect(parse).toThrow(DiagnosticError);
  expect(parse).toThrow(message);
  expect(parse).toThrow("my.tfstate");
  expect(parse).not.toThrow("top-secret");
});

test.each([
  ["Latin-1", Buffer.from(RICH, "latin1"), "not valid UTF-8"],
  ["UTF-16", Buffer.from(`\ufeff${RICH}`, "utf16le"), "is UTF-16"],
  ["UTF-16, big-endian", Buffer.from(`\ufeff${RICH}`, "utf16le").swap16(), "is UTF-16"],
])("a state in %s is refused for its encoding", (_name, bytes, message) => {
  expect(() => decodeState(bytes, "s")).toThrow(message);
});

test("no prefix of a state passes for a state", () => {
  for (let end = 0; end < RICH.length; end++)
    expect(() => parseState(RICH.slice(0, end), "s")).toThrow(DiagnosticError);
});

test("the scanner accepts exactly what JSON.parse does", () => {
  const outcome = (read: () => unknown) => {
    try {
      return { value: read() };
    } catch {
      return undefined;
    }
  };
  const noise = fc.constantFrom("", " ", "\n", ",", ":", '"', "\\", "[", "]", "{", "}", "0", "-", "e", ".");
  fc.assert(
    fc.property(fc.jsonValue(), fc.nat(), fc.nat(1), noise, (value, at, cut, inserted) => {
      const json = JSON.stringify(value, null, 1);
      const text = json.slice(0, at % json.length) + inserted + json.slice((at % json.length) + cut);
      const scanned = outcome(() => {
        const scanner = new Scanner(text, "s");
        const raw = scanner.raw();
        scanner.end();
        return raw;
      });
      expect(scanned && { value: JSON.parse(scanned.value as string) }).toEqual(outcome(() => JSON.parse(text)));
    }),
    { seed: 1, numRuns: 1500 },
  );
});
