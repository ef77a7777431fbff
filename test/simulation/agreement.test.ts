// Places where users' tools depend on the stock engine's own answer.
import { expect, test } from "vitest";
import { apply, destroy, plan, show, validate } from "../../src/api.js";
import { isUnfinished } from "../../src/hcl/parse.js";
import { planJson } from "../../src/render/json/plan.js";
import { World } from "./world/world.js";

const thing = (name: string, more = "") => `resource "sim_thing" "${name}" {\n name = "${name}"\n${more}\n}\n`;
const condition = (kind: string) => `${kind} {\n condition = terraform.workspace == "prod"\n error_message = "No."\n}`;

async function savedJson(world: World, options = {}) {
  expect((await world.run(plan, { ...options, out: "saved" })).ok).toBe(true);
  return JSON.parse([...planJson((await world.run(show, { file: "saved" })).plan!)].join(""));
}

const ALIASES = `terraform {\n required_providers {\n sim = { configuration_aliases = [sim.west] }\n}\n}\n`;

test.each([
  ["an alias that a caller passes", ALIASES + thing("a", "provider = sim.west"), []],
  ["a mistake beside it", ALIASES + thing("a", "provider = sim.west\nnothing = 1"), ["error invalid-configuration"]],
  ["an alias that nothing declares", thing("a", "provider = sim.west"), ["error invalid-configuration"]],
  [
    "conditions that are false for now",
    thing("a", `lifecycle {\n${condition("precondition")}\n${condition("postcondition")}\n}`),
    [],
  ],
  ["a provider that nothing uses", `provider "sim" { nothing = 1 }`, []],
  ["a resource that refers to itself", thing("a", "zone = sim_thing.a.id"), ["warning cycle"]],
  ["a count that does", thing("a", "count = length(sim_thing.a)"), ["error cycle"]],
  [
    "a removed block beside its resource",
    `${thing("a")}removed {\n from = sim_thing.a\n lifecycle { destroy = false }\n}`,
    ["warning invalid-move"],
  ],
  [
    "a variable in provider_meta",
    `variable "a" {}\nterraform {\n provider_meta "sim" { a = var.a }\n}`,
    ["error invalid-expression"],
  ],
])("validate: %s", async (_, main, expected) => {
  const { diagnostics } = await new World().write(main).run(validate);
  expect(diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual(expected);
});

test("a plan's JSON has variables as they were given, from a JSON file of any name", async () => {
  const world = new World().write({
    "main.tf": `variable "on" { type = bool }\nvariable "rule" { type = object({ a = optional(number, 1) }) }\nvariable "n" { default = 2 }`,
    "tmp.Xa81": `{ "rule": {} }`,
  });
  const { variables } = await savedJson(world, {
    variableArguments: [{ name: "on", text: "true" }, { file: "tmp.Xa81" }],
  });
  expect(variables).toEqual({ on: { value: "true" }, rule: { value: {} }, n: { value: 2 } });
});

test("a resource's provider_config_key leads only as far up as each caller has an entry", async () => {
  const world = new World().write({
    "main.tf": `provider "sim" { account = tofu.workspace }\nmodule "a" { source = "./a" }\nmodule "b" { source = "./b" }`,
    "a/main.tf": thing("a"),
    "b/main.tf": `module "c" { source = "../a" }`,
  });
  const { provider_config, root_module } = (await savedJson(world)).configuration;
  const { a, b } = root_module.module_calls;
  expect([a, b.module.module_calls.c].map(({ module }) => module.resources[0].provider_config_key)).toEqual([
    "sim",
    "module.b.module.c:sim",
  ]);
  expect(provider_config.sim.expressions).toEqual({ account: { references: ["tofu.workspace"] } });
});

test("an output holds no instance that -target leaves out", async () => {
  const world = new World().write(
    `${thing("a", `for_each = toset(["x", "y"])`)}output "keys" { value = keys(sim_thing.a) }`,
  );
  expect((await savedJson(world, { targets: ['sim_thing.a["x"]'] })).output_changes.keys.after).toEqual(["x"]);
});

test("state follows an output's deprecation, and a partial destroy leaves the output", async () => {
  const main = (more: string) => `${thing("a")}output "id" {\n value = sim_thing.a.id\n${more}\n}`;
  const world = new World();
  await world.write(main(`deprecated = "Use another."`)).run(apply);
  expect(world.state().outputs.get("id")).toMatchObject({ deprecated: "Use another." });
  await world.write(main("")).run(apply);
  await world.run(destroy, { targets: ["sim_thing.a"] });
  expect(world.state().outputs.get("id")).not.toHaveProperty("deprecated");
});

test("an attribute that nests too deeply is refused by name", async () => {
  const world = new World().write(`resource "terraform_data" "a" { input = "deep" }`);
  await world.run(apply);
  const stored = world.states.get("terraform.tfstate")!;
  stored.content = Buffer.from(String(stored.content).replace('"deep"', "[".repeat(2000) + "]".repeat(2000)));
  expect((await world.run(destroy)).diagnostics).toMatchObject([
    { code: "limit-exceeded", address: "terraform_data.a" },
  ]);
});

test.each([
  ['"${upper("(")}"', false],
  ["1 /* ( */", false],
  ['"${join("<<", [])}"', false],
  ['"open', false],
  ["1 +", false],
  ["(1 1", false],
  ['upper("${")"}"', true],
  ["{ a = [1]", true],
  ['"${1 +', true],
  ["<<EOT\n)", true],
  ["<<EOT\n(\nEOT", false],
])("the console waits for more after %j: %s", (text, expected) => {
  expect(isUnfinished(`${text}\n`)).toBe(expected);
});
