import { expect, test } from "vitest";
import { validate } from "../../src/api.js";
import { junitXml } from "../../src/render/tests/junit.js";
import { holds, run, TEST_FILE, tested, verdicts, worldWith } from "./support.js";

const THING = `
  variable "name" { default = "a" }
  resource "sim_thing" "a" { name = var.name }
  output "id" { value = sim_thing.a.id }
`;

const GUARDED = `
  variable "size" {
    default = 1
    validation {
      condition     = var.size > 0
      error_message = "Too small."
    }
  }
  resource "sim_thing" "a" {
    count = 1
    name  = "a"
    size  = var.size
    lifecycle {
      postcondition {
        condition     = self.size < 10
        error_message = "Too big."
      }
    }
  }
  check "odd" {
    assert {
      condition     = var.size != 2
      error_message = "Even."
    }
  }
`;

const size = (value: number) => `variables { size = ${value} }`;
const PLAN = "command = plan";

test.each([
  [
    "a false assertion lets the file go on, and an error does not",
    THING,
    run("one", holds(`var.name == "b"`)) + run("two", holds("var.other")) + run("three"),
    ["one fail assertion-failed", "two error invalid-reference", "three skip"],
  ],
  [
    "a plan sees what is known, and cannot prove the rest",
    THING,
    run("known", PLAN, holds(`sim_thing.a.name == "a"`)) + run("unknown", PLAN, holds(`output.id != ""`)),
    ["known pass", "unknown error value-not-available"],
  ],
  [
    "run blocks share a state, and see each other's outputs",
    THING,
    run("first") +
      run("same", holds("output.id == run.first.id")) +
      run("again", "plan_options { replace = [sim_thing.a] }", holds("output.id != run.first.id")),
    ["first pass", "same pass", "again pass"],
  ],
  [
    "a block's variables win over the file's, and need no declaration",
    THING,
    `variables {\n name = "file"\n extra = ["x"]\n}\n` +
      run("file", holds(`sim_thing.a.name == "file" && var.extra == ["x"]`)) +
      run("own", `variables { name = upper(var.extra[0]) }`, holds(`sim_thing.a.name == "X"`)),
    ["file pass", "own pass"],
  ],
  [
    "expected failures are met by a validation, a condition and a check",
    GUARDED,
    run("small", PLAN, size(0), "expect_failures = [var.size]") +
      run("big", PLAN, size(11), "expect_failures = [sim_thing.a]") +
      run("even", size(2), "expect_failures = [check.odd]") +
      run("fine", "expect_failures = [sim_thing.a[0]]"),
    ["small pass", "big pass", "even pass", "fine error failure-missing"],
  ],
  ["a check that fails is an error", GUARDED, run("even", size(2)), ["even error condition-failed"]],
  [
    "an apply cannot expect its plan to fail",
    GUARDED,
    run("small", size(0), "expect_failures = [var.size]"),
    ["small error condition-failed"],
  ],
  [
    "a mock gives its defaults, makes up the rest, and gives way to an override",
    `resource "sim_server" "a" { name = "a" }\nresource "sim_server" "b" { name = "b" }\ndata "sim_identity" "me" {}`,
    `mock_provider "sim" {\n mock_resource "sim_server" { defaults = { endpoint = "mocked" } }\n}\n` +
      run(
        "mocked",
        `override_resource {\n target = sim_server.b\n values = { endpoint = "own" }\n}`,
        holds(`[sim_server.a.endpoint, sim_server.b.endpoint] == ["mocked", "own"]`),
        holds(`data.sim_identity.me.account != "main" && sim_server.a.id != ""`),
      ),
    ["mocked pass"],
  ],
  [
    "an override must name something, and only what is computed",
    THING,
    run("typo", "override_resource { target = sim_thing.b }"),
    ["typo error no-such-object"],
  ],
  [
    "an override cannot change an argument",
    THING,
    run("name", `override_resource {\n target = sim_thing.a\n values = { name = "b" }\n}`),
    ["name error provider-error"],
  ],
  ["a mistake in the file stops all tests", THING, run("bad", "command = destroy"), ['Invalid "command" keyword']],
])("%s", async (_, main, tests, expected) => {
  const world = worldWith(main, tests);
  const result = await tested(world);
  expect(verdicts(result)).toEqual(expected);
  expect(result.ok).toBe(expected.every((verdict) => verdict.endsWith(" pass")));
  expect(world.cloud.names()).toEqual([]);
  expect([...world.disk.files.keys()]).toEqual([]);
});

test("mocked objects that share a made-up id are not taken for one", async () => {
  const main = `variable "size" { default = 2 }\nresource "sim_thing" "a" {\n count = var.size\n name = "a"\n}`;
  const { files } = await tested(worldWith(main, `mock_provider "sim" {}\n${run("two")}${run("one", size(1))}`));
  expect(files![0]!.runs.flatMap(({ diagnostics }) => diagnostics)).toEqual([]);
});

test("mocks and overridden modules make no call", async () => {
  const world = worldWith(
    `module "inner" { source = "./inner" }\nresource "kube_item" "app" { name = module.inner.id }`,
    `mock_provider "kube" {}\noverride_module {\n target = module.inner\n outputs = { id = "given" }\n}\n` +
      run("only", holds(`kube_item.app.name == "given"`)),
    { "inner/main.tf": THING },
  );
  expect(verdicts(await tested(world))).toEqual(["only pass"]);
  expect(world.calls).toEqual([]);
});

test("a test file sets a provider up from an earlier block, under an alias that only it has", async () => {
  const world = worldWith(
    `resource "kube_item" "app" {\n provider = kube.there\n name = "app"\n}`,
    `provider "kube" {\n alias = "there"\n host = run.setup.endpoint\n}\n` +
      run("setup", `module { source = "./setup" }`) +
      run("app"),
    {
      "setup/main.tf": `resource "sim_server" "s" { name = "s" }\noutput "endpoint" { value = sim_server.s.endpoint }`,
    },
  );
  expect(verdicts(await tested(world))).toEqual(["setup pass", "app pass"]);
  expect(world.cloud.deleted.map(({ place, values }) => `${values.name} ${place.slice(0, 5)}`)).toEqual([
    "app https",
    "s main",
  ]);
});

test("files are found in both forms and both places, and -filter picks among them", async () => {
  const json = { run: { json: { assert: { condition: '${var.name == "nested"}', error_message: "No." } } } };
  const world = worldWith(THING, run("hidden"), {
    "main.tofutest.hcl": run("tofu", PLAN),
    "tests/a.tftest.json": JSON.stringify(json),
    "tests/terraform.tfvars": `name = "nested"`,
  });
  expect(verdicts(await tested(world))).toEqual(["tofu pass", "json pass"]);
  expect(verdicts(await tested(world, { filter: ["./tests/a.tftest.json"] }))).toEqual(["json pass"]);
  expect(verdicts(await tested(world, { filter: [TEST_FILE] }))).toEqual(["Unknown test file"]);
});

test("a secret that one block hands to the next is in no message, nor in the JUnit file", async () => {
  const world = worldWith(
    THING,
    run("setup", `module { source = "./setup" }`) +
      run(
        "leaky",
        "variables { name = run.setup.token }",
        `assert {\n condition = sim_thing.a.name == "<b>"\n error_message = "It is \${sim_thing.a.name} & not <b>."\n}`,
      ),
    { "setup/main.tf": `output "token" {\n value = lower("HUNTER2-TOKEN")\n sensitive = true\n}` },
  );
  const xml = junitXml(await tested(world));
  expect(xml).toContain(`<testsuite name="${TEST_FILE}" tests="2" skipped="0" failures="1" errors="0">`);
  expect(xml).toContain("&#38; not &#60;b&#62;.");
  expect(xml).not.toContain("hunter2-token");
});

test("validate checks test files and their modules, unless told not to", async () => {
  const world = worldWith(THING, run("setup", `module { source = "./setup" }`), {
    "setup/main.tf": `output "x" { value = var.missing }`,
  });
  expect((await world.run(validate)).diagnostics.map(({ code }) => code)).toEqual(["invalid-reference"]);
  expect((await world.run(validate, { tests: false })).ok).toBe(true);
});
