import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { textOf } from "../../src/base/source.js";
import { inputOrigin, inputValue, undeclaredInputs } from "../../src/config/inputs.js";
import { configFromSnapshot, loadConfig, MAX_MODULE_DEPTH } from "../../src/config/load.js";
import { findProviderBlock, resolveProvider } from "../../src/config/provider-resolution.js";
import { allModules, moduleAt, requiredSources } from "../../src/config/tree.js";
import { toPlain } from "../../src/values/plain.js";
import { errorsIn, hcl, load, optionsFor, scratch } from "./support.js";

test("an override changes lifecycle argument by argument, and JSON mixes with native syntax", () => {
  const { root, problems } = load({
    "main.tf": hcl(
      'resource "a_b" "c" { x = 1; y = 1; lifecycle { prevent_destroy = true } }; variable "v" { default = 1 }',
    ),
    "z_override.tf.json": JSON.stringify({
      resource: { a_b: { c: { y: 2, count: 2, lifecycle: { ignore_changes: ["tags.a"] } } } },
      variable: { v: { type: "string" } },
    }),
  });
  const resource = root.module.resources.get("a_b.c")!;
  expect(problems).toEqual([]);
  expect(resource).toMatchObject({
    preventDestroy: { value: { value: true } },
    ignoreChanges: [["tags", "a"]],
    repetition: { kind: "count" },
  });
  expect([...resource.body.survey().attributes.values()].map((a) => textOf(a.expression.range))).toEqual(["1", "2"]);
  expect(root.module.variables.get("v")?.default).toMatchObject({ value: "1" });
});

test("what 0.11 wrote is still read", () => {
  const { module } = load(
    hcl(
      'variable "v" { type = "map"; default { a = "b" } }; resource "a_b" "c" { provider = "a.w"; depends_on = ["a_b.d"] }',
    ),
  ).root;
  expect(toPlain(module.variables.get("v")!.default!)).toEqual({ a: "b" });
  expect(module.resources.get("a_b.c")).toMatchObject({
    provider: { alias: "w" },
    dependsOn: [{ resource: { name: "d" } }],
  });
});

test("one directory serves many calls, each with the source that its own variables give", () => {
  const dir = scratch({
    "main.tf": hcl(
      'variable "v" {}; module "a" { source = "./m"; to = var.v }; module "b" { source = "./m/"; to = "y" }',
    ),
    "m/main.tf": hcl('variable "to" {}; module "inner" { source = "../${var.to}" }'),
    "x/main.tf": "",
    "y/main.tf": "",
  });
  const config = loadConfig(optionsFor(dir, { env: { TF_VAR_v: "x" } }));
  expect(allModules(config.root).map((node) => node.dir)).toEqual([".", "m", "m", "x", "y"]);
  expect(config.snapshot.files.length).toBe(4);

  rmSync(join(dir, "m"), { recursive: true });
  const again = configFromSnapshot(config.snapshot, optionsFor(dir));
  expect([again.problems, allModules(again.root).map((node) => node.dir)]).toEqual([[], [".", "m", "m", "x", "y"]]);
});

test("a link to a local module is followed, and a link to no file is a hazard", () => {
  const dir = scratch({ "main.tf": hcl('module "a" { source = "./link" }'), "real/m/main.tf": "" });
  symlinkSync("real/m", join(dir, "link"));
  symlinkSync("nowhere", join(dir, "providers.tf"));
  const { root, unreadable } = loadConfig(optionsFor(dir));
  expect([root.children.get("a")?.dir, unreadable.length]).toEqual(["real/m", 1]);
});

test.each([
  ['source = "a/b/c"; version = "~> 1.0"', []],
  ['source = "a/b/c"; version = "~> 2.0"', ["Module version requirements have changed"]],
  ['source = "a/b/d"', ["Module source has changed"]],
])("an installed module and the call %s", (body, errors) => {
  const record = { Key: "m", Source: "registry.terraform.io/a/b/c", Version: "1.2.0", Dir: ".terraform/modules/m" };
  const config = load({
    "main.tf": hcl(`module "m" { ${body} }`),
    ".terraform/modules/modules.json": JSON.stringify({ Modules: [record] }),
    ".terraform/modules/m/main.tf": "",
  });
  expect([errorsIn(config.problems), config.uninstalled.length]).toEqual([errors, errors.length]);
});

test("a long chain of locals needs no stack, and endless modules are refused", () => {
  const chain = Array.from({ length: 20_000 }, (_, i) => `n${i + 1} = local.n${i}\n`).join("");
  const main = `locals {\nn0 = "./m"\n${chain}}\nmodule "m" {\nsource = local.n20000\n}\n`;
  expect(load({ "main.tf": main, "m/main.tf": "" }).root.children.get("m")?.dir).toBe("m");

  const levels = Array.from({ length: MAX_MODULE_DEPTH + 1 }, (_, i) => [
    `m${i}/main.tf`,
    hcl(`module "m" { source = "../m${i + 1}" }`),
  ]);
  const deep = load({ "main.tf": hcl('module "m" { source = "./m0" }'), ...Object.fromEntries(levels) });
  expect(errorsIn(deep.problems)).toEqual(["Modules nested too deeply"]);
});

test.each([
  [{}, "registry.opentofu.org"],
  [{ ".terraform.lock.hcl": 'provider "registry.terraform.io/hashicorp/a" {}' }, "registry.terraform.io"],
  [{ ".terraform/providers/registry.terraform.io/x": "" }, "registry.terraform.io"],
])("implied sources follow the registry in use: %j", (files, host) => {
  expect(requiredSources(load({ "main.tf": 'resource "a_b" "c" {}', ...files }))).toEqual([`${host}/hashicorp/a`]);
});

test("providers are found through inheritance, passing and other local names", () => {
  const { root, problems } = load({
    "main.tf": hcl(
      'provider "a" { n = 1 }; provider "a" { alias = "w"; for_each = {}; n = 2 }; ' +
        'module "plain" { source = "./m" }; module "given" { source = "./m"; providers = { mine = a.w["k"] } }',
    ),
    "m/main.tf": hcl(
      'terraform { required_providers { mine = { source = "hashicorp/a" } } }; module "inner" { source = "./i" }',
    ),
    "m/i/main.tf": 'resource "a_b" "c" {}\nresource "z_b" "c" {}',
  });
  const from = (path: string[], name: string, alias?: string) =>
    resolveProvider(moduleAt(root, path)!, { name, alias });
  expect(problems).toEqual([]);
  expect(from(["plain", "inner"], "a")?.block).toBe(root.module.providers.get("a"));
  const given = from(["given", "inner"], "a");
  expect([given?.alias, given?.key?.call?.name, given?.key?.node === root]).toEqual(["w", "given", true]);
  expect([from(["given", "inner"], "z")?.node === root, from(["plain", "inner"], "a", "w")]).toEqual([true, undefined]);
  const inState = { module: [], source: "registry.terraform.io/hashicorp/a", alias: "w" };
  expect(findProviderBlock(root, inState)?.block).toBe(root.module.providers.get("a.w"));
});

function given(files: Record<string, string>, options: Parameters<typeof optionsFor>[1], name = "v") {
  const stack = optionsFor(scratch(files), options);
  const { module } = loadConfig(stack).root;
  const diagnostics = new Diagnostics();
  const value = inputValue(stack.inputs, module.variables.get(name)!, diagnostics);
  return { value: diagnostics.hasErrors ? undefined : value && toPlain(value), diagnostics, module, ...stack };
}

test("each source of a variable wins over those before it", () => {
  const files = Object.entries({
    "terraform.tfvars": 'v = "terraform.tfvars:1"',
    "terraform.tfvars.json": '{"v": "terraform.tfvars.json:1"}',
    "a.auto.tfvars.json": '{"v": "a.auto.tfvars.json:1"}',
    "b.auto.tfvars": '\uFEFFv = "b.auto.tfvars:1"\r\n',
  });
  const env = { TF_VAR_v: "TF_VAR_v" };
  for (const [count, expected] of ["TF_VAR_v", ...files.map(([name]) => `${name}:1`)].entries()) {
    const { value, inputs } = given(
      { "main.tf": 'variable "v" {}', ...Object.fromEntries(files.slice(0, count)) },
      { env },
    );
    expect([value, inputOrigin(inputs, "v")]).toEqual([expected, expected]);
  }
  const all = { "main.tf": 'variable "v" {}', x: 'v = "file"', ...Object.fromEntries(files) };
  const [flag, file] = [{ name: "v", text: "[1]" }, { file: "x" }];
  expect(given(all, { variableArguments: [flag, file] }).value).toBe("file");
  expect(given(all, { variableArguments: [file, flag] }).value).toBe("[1]");
  expect(given(all, { variableArguments: [flag], variables: { v: { a: 1 } } }).value).toEqual({ a: 1 });
});

test.each([
  [{ "terraform.tfvars": 'v = "hunter2' }, {}],
  [{ "terraform.tfvars": "v = hunter2" }, {}],
  [{ "terraform.tfvars": 'v = hunter2("x")' }, {}],
  [{ "terraform.tfvars.json": '{"v": hunter2}' }, {}],
  [{}, { env: { TF_VAR_v: '["hunter2"' } }],
])("a broken value is an error that shows no secret: %j %j", (files, options) => {
  const main = hcl('variable "v" { type = any; sensitive = true; default = "fallback" }');
  const { diagnostics, inputs } = given({ "main.tf": main, ...files }, options);
  expect(diagnostics.hasErrors).toBe(true);
  expect(JSON.stringify([diagnostics.all, inputs.problems])).not.toContain("hunter2");
});

test.each([
  ["main.tf", '# caf\xe9\nlocals { a = "b" }', []],
  ["main.tf", 'locals { a = "caf\xe9" }', ["File is not UTF-8 text"]],
  ["main.tf", "locals {\na = <<E\n# caf\xe9\nE\n}", ["File is not UTF-8 text"]],
  ["main.tf.json", '{"locals": {"a": "caf\xe9"}}', ["File is not UTF-8 text"]],
  ["terraform.tfvars", 'v = "caf\xe9"', ["File is not UTF-8 text"]],
])("%s in Latin-1: %j", (name, text, errors) => {
  const stack = optionsFor(scratch({ [name]: Buffer.from(text, "latin1") }));
  expect(errorsIn([...loadConfig(stack).problems, ...stack.inputs.problems])).toEqual(errors);
});

test("a value from the library that is not data is an error that names the variable", () => {
  const { diagnostics } = given({ "main.tf": 'variable "v" {}' }, { variables: { v: [NaN] } });
  expect(diagnostics.all.map(({ detail }) => detail)).toEqual([expect.stringMatching(/"v".*NaN/)]);
});

test("a broken file spoils only the variables that it might set", () => {
  const files = { "main.tf": 'variable "v" {}\nvariable "w" {}', "terraform.tfvars": "w = 2\nstray = 3\nv = = 1\n" };
  const { value, inputs, module } = given(files, { variableArguments: [{ name: "vv", text: "" }] }, "w");
  expect([value, inputs.problems.length]).toEqual([2, 1]);
  expect(undeclaredInputs(inputs, module).map(({ severity }) => severity)).toEqual(["warning", "error"]);
  expect(given(files, { variableArguments: [{ file: "missing" }] }, "w").diagnostics.hasErrors).toBe(true);
});

test("a provider's source and version may use variables and locals, which differ at each call", () => {
  const files = {
    "main.tf": hcl(
      'variable "v" {}; module "a" { source = "./m"; by = var.v }; module "b" { source = "./m"; by = "two" }',
    ),
    "m/main.tf": hcl(
      'variable "by" {}; locals { least = "1.0" }; terraform { required_providers { p = { source = "${var.by}/p"; version = ">= ${local.least}" } } }',
    ),
  };
  const { root, problems } = load(files, { variables: { v: "one" } });
  expect(problems).toEqual([]);
  expect([...root.children.values()].map(({ module }) => module.requiredProviders.get("p"))).toMatchObject([
    { source: "registry.opentofu.org/one/p", versions: [">= 1.0"] },
    { source: "registry.opentofu.org/two/p", versions: [">= 1.0"] },
  ]);
  // A destroy must not guess at the provider.
  expect(load(files).unreadable).toMatchObject([{ modulePath: ["a"], cause: { code: "variable-missing" } }]);
});
