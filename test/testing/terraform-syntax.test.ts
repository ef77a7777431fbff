import { expect, test } from "vitest";
import { holds, run, tested, verdicts, worldWith } from "./support.js";

const THING = `
  variable "name" {}
  resource "sim_thing" "a" { name = var.name }
  output "id" { value = sim_thing.a.id }
`;
const SEVERAL = `
  resource "sim_thing" "a" {
    count = 2
    name  = "a\${count.index}"
  }
  module "m" {
    for_each = toset(["x", "y"])
    source   = "./thing"
    name     = each.key
  }
`;
const FILES = {
  "thing/main.tf": THING,
  "mocks/a.tfmock.hcl": `mock_resource "sim_thing" {\n defaults = { id = upper("shared"), name = "unused" }\n}`,
  "renamed/main.tf": `
    resource "sim_thing" "b" { name = "n" }
    output "id" { value = sim_thing.b.id }
    moved {
      from = sim_thing.a
      to   = sim_thing.b
    }`,
};
const PLAN = "command = plan";
const named = (name: string) => `variables { name = ${name} }\n`;
const NAME = named('"n"');
const key = (name: string) => `state_key = "${name}"`;
const module = (source: string) => `module { source = "./${source}" }`;
const override = (kind: string, target: string, ...rest: string[]) =>
  `override_${kind} {\n target = ${target}\n${rest.join("\n")}\n}\n`;
const id = (text: string) => `values = { id = "${text}" }`;

test.each([
  [
    "a state key parts the blocks of one module, and joins those of two",
    THING,
    NAME +
      run("one", key("a")) +
      run("two", key("b"), named('"other"'), holds("output.id != run.one.id")) +
      run("three", key("a"), module("renamed"), holds("output.id == run.one.id")),
    ["one pass", "two pass", "three pass"],
  ],
  [
    "a real object that moves to a mock is still deleted",
    THING,
    NAME + run("one", key("a")) + run("two", key("a"), module("renamed"), override("resource", "sim_thing.b", id("x"))),
    ["one pass", "two pass"],
  ],
  [
    "a parallel block waits for its state and for the outputs that it uses, and for no other error",
    THING,
    `test { parallel = true }\n${NAME}` +
      run("one", key("a")) +
      run("bad", key("b"), PLAN, holds("var.missing")) +
      run("user", key("c"), named('"of-${run.one.id}"')) +
      run("same", key("b")) +
      run("alone", key("d"), "parallel = false"),
    ["one pass", "bad error invalid-reference", "user pass", "same skip", "alone skip"],
  ],
  [
    "a file declares variables, and its values use each other",
    THING,
    `variable "parts" {\n type = list(string)\n default = [1]\n}\nvariables {\n name = "\${var.first}!"\n first = var.parts[0]\n}\n` +
      run("one", PLAN, holds('sim_thing.a.name == "1!" && var.parts[0] == "1"')),
    ["one pass"],
  ],
  ["a value cannot use itself", THING, named("var.name") + run("one"), ["one error invalid-reference"]],
  [
    "mock files are shared, and an override_during of its own wins",
    THING,
    `mock_provider "sim" {\n source = "./mocks"\n override_during = apply\n}\n${NAME}` +
      run(
        "early",
        PLAN,
        override("resource", "sim_thing.a", id("x"), "override_during = plan"),
        holds('output.id == "x"'),
      ) +
      run("made", key("a"), holds('output.id == "SHARED" && sim_thing.a.name == "n"')) +
      run("late", PLAN, holds('output.id == "SHARED"')),
    ["early pass", "made pass", "late error value-not-available"],
  ],
  [
    "a missing directory of mocks is an error",
    THING,
    `mock_provider "sim" { source = "./none" }\n${NAME}${run("one")}`,
    ["one error invalid-configuration"],
  ],
  [
    "an override with a key is for that instance",
    SEVERAL,
    override("resource", "sim_thing.a", id("any")) +
      override("resource", "sim_thing.a[1]", id("one")) +
      override("module", 'module.m["x"]', 'outputs = { id = "x" }') +
      run(
        "all",
        override("module", "module.m", 'outputs = { id = "rest" }'),
        holds('join(",", sim_thing.a[*].id, values(module.m)[*].id) == "any,one,x,rest"'),
      ) +
      run("some"),
    ["all pass", "some error unsupported"],
  ],
])("%s", async (_name, main, tests, expected) => {
  const world = worldWith(main, tests, FILES);
  const result = await tested(world);
  expect(verdicts(result)).toEqual(expected);
  expect(result.cleanUps!.flatMap(({ left }) => left)).toEqual([]);
  expect(world.cloud.names()).toEqual([]);
});

test("an imported object that a later module moves is still not deleted", async () => {
  const world = worldWith("", NAME + run("one", key("a")) + run("two", key("a"), module("renamed")), FILES);
  const found = world.addForeign("main", "sim_thing", { name: "n" }).values.id;
  world.write({ ...world.files, "main.tf": `${THING}\nimport {\n to = sim_thing.a\n id = "${found}"\n}` });
  expect(verdicts(await tested(world))).toEqual(["one pass", "two pass"]);
  expect(world.cloud.names()).toEqual(["n"]);
});

test("parallel blocks overlap", async () => {
  const both = ["a", "b"].map((name) => run(name, key(name), named(`"${name}"`)));
  const world = worldWith(THING, `test { parallel = true }\n${both.join("")}`);
  let release;
  const hasBegun = new Promise((resolve) => (release = resolve));
  world.inject({ action: "create", name: "a", effect: (proceed) => hasBegun.then(proceed) });
  world.inject({ action: "create", name: "b", effect: (proceed) => (release(), proceed()) });
  expect(verdicts(await tested(world))).toEqual(["a pass", "b pass"]);
  expect(world.cloud.names()).toEqual([]);
});
