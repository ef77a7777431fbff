import fc from "fast-check";
import { expect, test } from "vitest";
import { GUARD_NAMES } from "../../src/clouds/tables/guard-names.js";
import { CLOUDS } from "../../src/clouds/tables/registry.js";
import { ConfigProblems } from "../../src/config/blocks/unreadable.js";
import { readModule } from "../../src/config/module.js";
import { errorsIn, hcl, load, type Files } from "./support.js";

const resource = (body: string) => `resource "a_b" "c" { ${body} }`;
const PROTECTED = resource("lifecycle { prevent_destroy = true }");
const EVERYTHING = `terraform { backend "local" {}; required_providers { a = "1" } }; provider "a" {}; ${PROTECTED}`;
const child = (text: string) => ({ "m/main.tf": hcl(text) });

test.each<[string, Files?]>([
  ['output "a" { value = [1, }'],
  ['output "a" { description = "the provider"; value = provider::a::b( }'],
  ['# provider "a" {}; locals { # prevent_destroy; a = = 1 }'],
  [`${resource("provider = a.west; x = = 1")}; provider "a" { alias = "west" }`],
  [`locals { a = = 1 }; ${PROTECTED}`],
  [resource('provisioner "chef" { inline = [] }')],
  [resource('provisioner "local-exec" { command = = 1 }')],
  [resource('tags { "a.b" = 1 }; lifecycle { ignore_changes = ["*"] }')],
  ['terraform { required_version = "~> 0.11" }; variable "a" { type = "map" }'],
  ['module "m" { source = "./m" }'],
  ['module "m" { source = "./m"; a = = 1 }'],
  ['module "m" { source = "./m"; a = = 1 }', child(resource("x = 1"))],
  ['module "m { source = "./m" }', child(resource("x = 1"))],
  ['module "m" { source = "./m"; tags { a = 1 } }', child(`variable "tags" {}; ${PROTECTED}`)],
  ['module "m" { source = "./m" }', child('terraform { backend "s3" { a = = 1 } }')],
  ['variable "deletion_protection" { default = = true }'],
  ['output "a" { value = [a_b.c.final_snapshot_identifier, var.force_destroy }'],
  [resource('description = "by terraform"; backend { group = = 1 }')],
  ['terraform = { required_version = ">= 0.11" }'],
  ['module "m" { source = "./m"; a = = 1 }', child(PROTECTED.replace("true", "false"))],
  [EVERYTHING, { "main copy.tf": hcl(EVERYTHING) }],
  ["", { "a.tf.json": '{"output": {"a": {"value": 1}' }],
])("no hazard: %s", (text, more) => {
  const { problems, unreadable } = load({ "main.tf": hcl(text), ...more });
  expect(errorsIn(problems)).not.toEqual([]);
  expect(unreadable).toEqual([]);
});

test.each<[string, string, Files?]>([
  [PROTECTED.replace('"c"', '"c'), "prevent_destroy"],
  [PROTECTED.replace("resource", "resouce"), "prevent_destroy"],
  [PROTECTED.replace(' "c"', ""), "prevent_destroy"],
  [PROTECTED.replace("lifecycle", "lifecycle ="), "prevent_destroy"],
  [PROTECTED.replace("lifecycle", "lifecyle"), "prevent_destroy"],
  [PROTECTED.replace("lifecycle", 'lifecycle "x"'), "prevent_destroy"],
  [PROTECTED.replace("true", '"yes"'), "prevent_destroy"],
  [PROTECTED.replace("destroy", "destory"), "prevent_destroy"],
  [`/* never closed; ${PROTECTED}`, "prevent_destroy"],
  [resource("a = <<EOT; lifecycle { prevent_destroy = true }"), "prevent_destroy"],
  [`${resource("x = 1")}; ${PROTECTED}`, "prevent_destroy"],
  [resource("lifecycle {}; lifecycle { prevent_destroy = true }"), "prevent_destroy"],
  [PROTECTED.replace('"c"', '"c "'), "prevent_destroy"],
  ['module "m " { source = "./m" }', "a module with prevent_destroy", child(PROTECTED)],
  [`locals { ${PROTECTED} }`, "prevent_destroy"],
  ['output "a" { value = 1; removed { from = a_b.c } }', "a removed block"],
  ['cloud { organization = "a" }', "the backend"],
  [resource("lifecycle { destroy = var.v }"), "a protection"],
  [resource("force_destroy = = false"), "a guard against deletion"],
  [resource('provisioner "chef" { when = destroy }'), "a destroy-time provisioner"],
  ...[
    "lifecycle {\n action_trigger {\n events = [before_destory]\n actions = [action.a_b.c]\n}\n}",
    "lifecycle {\n action_triger {\n events = [before_destroy]\n}\n}",
    "lifecycle {\n action_trigger {\n events = [before_destroy\n}\n}",
  ].map((text) => [resource(text), "an action_trigger for a destroy"]),
  [resource('provisioner "local-exec" { when = destory }'), "a destroy-time provisioner"],
  [resource('provisioner "local-exec" { when = destroy; command = "x }'), "a destroy-time provisioner"],
  ['provider "a" { region = }', "a provider's settings"],
  ['provder "a" {}', "a provider's settings"],
  ['+provider "a" {}', "a provider's settings"],
  ['provider "a" { region = "x" }; provider "a" {}', "a provider's settings"],
  ['terraform { backend "s3" { key = } }', "the backend"],
  ['terraform { backnd "s3" {} }', "the backend"],
  ['terraform = { required_version = "1"; backend = "s3" }', "the backend"],
  ['terraform { backend "s3" { key = "a" }; backend "s3" { key = "b" } }', "the backend"],
  [resource("skip_final_snapshot = = var.skip_final_snapshot"), "a guard against deletion"],
  ["terraform { cloud { a = } }", "the backend"],
  ["terraform { encryption { a = } }", "the state's encryption"],
  ["terraform { required_providers { a = { source = 1 + } } }", "required_providers"],
  ["moved { from = a_b.c }", "a moved block"],
  ["removed { from = a_b.c; lifecycle { destroy = maybe } }", "a removed block"],
  ['module "m" { source = "./m"; providers = { a = } }', "the providers passed to a module"],
  ['module "m { source = "./m" }', "a module with prevent_destroy", child(PROTECTED)],
  [
    'module "m" { source = "./m"; a = = 1 }',
    "a module with a guard against deletion",
    child(resource("force_destroy = var.a")),
  ],
  ['module "m" { source = }', "a module with a protection or a provider's settings"],
  ['variable "v" {}; module "m" { source = var.v }', "a protection or a provider's settings"],
  ["", "an override", { "override.tf": "locals {" }],
  ["", "prevent_destroy", { "a.tf": Buffer.from(`\uFEFF${hcl(PROTECTED)}`, "utf16le") }],
  ["", "a provider's settings", { "a.tf.json": '{"provider": {"a": {}}' }],
  ["", "prevent_destroy", { "a.tf.json": '{"resource": {"a_b": {"c": {"lifecycle": "prevent_destroy"}}}}' }],
])("hazard: %s", (text, mightHold, more) => {
  const { problems, unreadable } = load({ "main.tf": hcl(text), ...more });
  expect(errorsIn(problems)).not.toEqual([]);
  expect(unreadable.map((part) => part.mightHold)).toContain(mightHold);
});

test.each([
  [resource("prevent_destroy = true"), [["prevent_destroy", "a_b.c"]]],
  [resource("timeouts { lifecycle { prevent_destroy = true } }"), [["prevent_destroy", "a_b.c"]]],
  [resource('provisoner "local-exec" { when = destroy }'), [["a destroy-time provisioner", "a_b.c"]]],
  [`resource "x_y" "z" { tags { provider "a" { region = 1 } } }`, [["a provider's settings", undefined]]],
  [`data "x_y" "z" { ${PROTECTED} }`, [["prevent_destroy", undefined]]],
  [resource("prevent_destroy = false"), []],
  [resource('terraform { version = 1 }; removed { after = 1 }; tags = { prevent_destroy = "true" }'), []],
])("what only a provider's schema would refuse: %s", (text, expected) => {
  expect(load(hcl(text)).unreadable.map(({ mightHold, resource }) => [mightHold, resource])).toEqual(expected);
});

test("every argument that a cloud's guards go by is looked for in unreadable text", () => {
  const names = CLOUDS.flatMap(({ guards = [] }) => guards.map(({ attribute }) => attribute.split(".").at(-1)));
  const missed = [...new Set(names)].filter((name) => load(hcl(resource(`${name} = = 1`))).unreadable.length === 0);
  expect([names.length > 0, missed]).toEqual([true, []]);
});

test.each(['region = = "eu"', 'regoin = "eu"'])(
  "after %s in a call, that variable does not fall back on its default",
  (line) => {
    const { root, problems } = load({
      "main.tf": hcl(`module "m" { source = "./m"; ${line} }; module "sound" { source = "./m" }`),
      ...child('variable "region" { default = "us" }; variable "other" { default = 1 }'),
    });
    const defaulted = (name: string) =>
      [...root.children.get(name)!.module.variables.values()].flatMap((one) => (one.default ? one.name : []));
    expect([defaulted("m"), defaulted("sound"), problems.length]).toEqual([["other"], ["region", "other"], 1]);
  },
);

test("a misspelt sensitive still hides the value", () => {
  expect(load(hcl('variable "v" { sensitve = true }')).root.module.variables.get("v")?.sensitive).toBe(true);
});

test("a hazard inside one readable resource is confined to it", () => {
  const broken = resource("x = = 1; lifecycle { prevent_destroy = true }");
  const { unreadable } = load({ "main.tf": hcl('module "m" { source = "./m" }'), ...child(broken) });
  expect(unreadable).toMatchObject([{ modulePath: ["m"], resource: "a_b.c" }]);
});

test.each([
  ['module "m" { source = "./m"; a = = 1 }', ["m"]],
  ['module "m" { a = 1 }', ["m"]],
  ['module "m x" { source = "./m" }', []],
  ['module "m x { source = "./m" }', []],
  ['module "m" { source = "./m"; "n" { source = "./m"; a = = 1 }', []],
])("the hazard of %s concerns the objects under %j", (text, path) => {
  const { unreadable } = load({ "main.tf": hcl(text), ...child(PROTECTED) });
  const widest = unreadable.map(({ modulePath }) => modulePath).toSorted((a, b) => a.length - b.length)[0];
  expect(widest).toEqual(path);
});

test.each([
  ['module "n" { source = var.v }; variable "v" {}', "Give it with -var or -var-file."],
  ['module "m" { source = "./m" }', "Set it in the module block."],
  ['module "m" { source = "./m"; v = null }', "The module block must not set it to null."],
])("a source that lacks a variable in %s says: %s", (text, advice) => {
  const inner = child('variable "v" { nullable = false }; module "n" { source = var.v }');
  const { problems } = load({ "main.tf": hcl(text), ...inner });
  expect(problems.map(({ detail }) => detail)).toContainEqual(expect.stringContaining(advice));
});

test("a value that is in doubt is left out", () => {
  const { module } = load(
    hcl(
      'locals { a = 1; b = 1 }; locals { a = 2; b = 1 }; data "a_b" "c" { x = = 1 }; variable "v" { sensitive = = true }',
    ),
  ).root;
  expect([[...module.locals.keys()], module.resources.size, module.variables.get("v")?.sensitive]).toEqual([
    ["b"],
    0,
    true,
  ]);
});

test("whatever one slip does to a file, its protection is either read or a hazard", () => {
  const text = hcl(
    `output "o" { value = "\${a_b.c.id}" }; ${resource("tags = { a = [1] }; lifecycle { prevent_destroy = true }")}`,
  );
  const keyword = text.indexOf("prevent_destroy");
  const slip = fc.tuple(
    fc.nat(text.length - 1),
    fc.constantFrom("", '"', "{", "}", "[", "(", "=", "\n", "${", "/*", "<<E\n"),
  );
  fc.assert(
    fc.property(slip, ([at, insert]) => {
      fc.pre(at < keyword - 1 || at > keyword + "prevent_destroy".length);
      const problems = new ConfigProblems(GUARD_NAMES);
      const damaged = text.slice(0, at) + insert + text.slice(insert ? at : at + 1);
      const { declarations } = readModule([{ name: "main.tf", text: damaged }], "example.com", problems);
      const read = [...declarations.resources.values()].some(({ preventDestroy }) => preventDestroy);
      expect(read || problems.unreadable.length > 0, damaged).toBe(true);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

test.each(["lifecyle { action_trigger { events = [after_destroy] } }", "action_trigger { events = [before_destroy] }"])(
  "a trigger that has no effect where it stands: %s",
  (text) => {
    const { unreadable } = load({ "main.tf": hcl(resource(text)) });
    expect(unreadable).toMatchObject([{ mightHold: "an action_trigger for a destroy", resource: "a_b.c" }]);
  },
);
