import { expect, test } from "vitest";
import { apply, test as command } from "../../src/api.js";
import { renderCleanUp } from "../../src/render/tests/text.js";
import { toPlain } from "../../src/values/plain.js";
import { EFFECTS } from "../simulation/world/faults.js";
import { sim } from "../simulation/world/services.js";
import { World } from "../simulation/world/world.js";
import { holds, run, tested, verdicts, worldWith } from "./support.js";

const THING = `resource "sim_thing" "a" { name = "a" }`;

const SETUP = {
  "setup/main.tf": `resource "sim_server" "s" { name = "s" }\noutput "endpoint" { value = sim_server.s.endpoint }`,
};
const setup = (name = "setup") => run(name, `module { source = "./setup" }`);
const ON_SERVER = `
  variable "host" {}
  provider "kube" { host = var.host }
  resource "kube_item" "app" { name = "app" }
`;
const app = run("app", "variables { host = run.setup.endpoint }");

const codes = ({ diagnostics, cleanUps }) =>
  [...cleanUps.flatMap((one) => one.diagnostics), ...diagnostics].map(({ code }) => code);

function expectClean(world: World, alive: string[] = []) {
  expect(world.cloud.names()).toEqual(alive);
  expect([...world.disk.files.keys()].filter((path) => path.includes("/rewild/tests/"))).toEqual([]);
}

test("a refused delete is tried again, and the stack's own state is left alone", async () => {
  const world = worldWith(`variable "name" {}\nresource "sim_thing" "a" { name = var.name }`, run("one"));
  await world.run(apply, { variables: { name: "real" } });
  const before = world.states.get("terraform.tfstate")!.content;
  world.inject({ action: "delete", name: "test", tries: [1, 2], effect: EFFECTS.inUse });
  const shared = { stateAddress: "terraform.tfstate" };
  expect((await tested(world, { ...shared, variables: { name: "test" } })).ok).toBe(true);
  expectClean(world, ["real"]);
  expect(world.states.get("terraform.tfstate")!.content).toBe(before);
});

test("what cannot be deleted fails the command, keeps what it needs, and goes with a later clean-up", async () => {
  const world = worldWith(ON_SERVER, setup() + app + setup("again"), SETUP);
  world.inject({ action: "delete", name: "app", effect: EFFECTS.denied });
  const failed = await tested(world, { retryForMs: 1000 });
  expect(failed.ok).toBe(false);
  expect(failed.cleanUps!.map(({ left }) => left)).toEqual([
    [{ address: "kube_item.app" }],
    [{ address: "sim_server.s" }],
  ]);
  expect(codes(failed)).toEqual(["still-needed", "test-not-cleaned-up"]);

  // The clean-up needs neither the test file nor the variables again.
  world.inject().write({ "main.tf": ON_SERVER, ...SETUP });
  expect(codes(await tested(world))).toEqual(["test-not-cleaned-up"]);
  expect((await tested(world, { cleanup: true })).ok).toBe(true);
  expectClean(world);
});

test("after a kill at any instant, -cleanup deletes all that is known, and gives no false all clear", async () => {
  const world = worldWith(ON_SERVER, setup() + app, SETUP);
  const kills: World[] = [];
  world.onChange = () => kills.push(world.fork());
  expect((await tested(world)).ok).toBe(true);
  expect(kills.length).toBeGreaterThan(10);
  for (const killed of kills) {
    const result = await tested(killed, { cleanup: true });
    if (result.ok) expectClean(killed);
    else expect(codes(result).join()).toMatch(/create-outcome-unknown|not-proved/);
    expect(killed.calls.filter(({ action }) => action === "create")).toEqual([]);
  }
});

test("a create of unknown outcome stays on record until it is dismissed", async () => {
  const world = worldWith(`resource "bare_item" "a" { name = "a" }`, run("one"));
  world.inject({ action: "create", name: "a", effect: EFFECTS.crashBefore });
  const { cleanUps } = await tested(world);
  expect(cleanUps![0]!.diagnostics.at(-1)!.next![0]!.words).toEqual(["test", "-cleanup", "-dismiss=bare_item.a"]);
  expect((await tested(world, { cleanup: true })).ok).toBe(false);
  expect((await tested(world, { cleanup: true, dismiss: ["bare_item.a"] })).ok).toBe(true);
  expectClean(world);
});

test("-cleanup leaves a test that is still running alone", async () => {
  const world = worldWith(THING, run("one") + run("two"));
  let during;
  const result = await world.run(async (options: Parameters<typeof command>[0]) => {
    world.inject({
      action: "read",
      name: "a",
      tries: [1],
      async effect(proceed) {
        during = await command({ ...options, cleanup: true });
        return proceed();
      },
    });
    return command(options);
  });
  expect(during).toMatchObject({ ok: true, cleanUps: [] });
  expect(result.ok).toBe(true);
});

test("an interrupt skips the rest, and the clean-up still runs", async () => {
  const world = worldWith(THING, run("one") + run("two"));
  world.inject({ action: "create", name: "a", effect: EFFECTS.interruptAfter });
  expect(verdicts(await tested(world))).toEqual(["one error interrupted", "two skip"]);
  expectClean(world);
});

test.each([
  ["an override", `override_resource { target = module.m.sim_thing.a }`],
  ["an overridden module", `override_module { target = module.m }`],
  ["a mock provider", "providers = { sim = sim.mock }"],
])("a real object is not lost behind %s", async (_, mocking) => {
  const main = `module "m" { source = "./m" }\noutput "id" { value = module.m.id }`;
  const blocks = `mock_provider "sim" { alias = "mock" }\n` + run("real") + run("mocked", mocking);
  const files = { "m/main.tf": `${THING}\noutput "id" { value = sim_thing.a.id }` };
  for (const tests of [blocks, blocks + run("back", holds("output.id == run.real.id"))]) {
    const world = worldWith(main, tests, files);
    expect((await tested(world)).ok).toBe(true);
    expect(world.cloud.deleted).toHaveLength(1);
    expectClean(world);
  }
});

test("a made-up id never reaches a real provider", async () => {
  const world = worldWith(THING, "");
  const { id } = world.addForeign("main", "sim_thing", { name: "theirs" }).values;
  const mocked = run("mocked", `override_resource {\n target = sim_thing.a\n values = { id = "${id}" }\n}`);
  for (const tests of [mocked, mocked + run("real")]) {
    expect((await tested(world.write({ "main.tf": THING, "a.tftest.hcl": tests }))).ok).toBe(true);
    expect(world.calls.filter(({ name }) => name === "theirs")).toEqual([]);
    expectClean(world, ["theirs"]);
  }
});

test("an object that the test only imported is not deleted", async () => {
  const world = worldWith("", run("one"));
  const { id } = world.addForeign("main", "sim_thing", { name: "a" }).values;
  world.write({ ...world.files, "main.tf": `${THING}\nimport {\n to = sim_thing.a\n id = "${id}"\n}` });
  const result = await tested(world);
  expect([result.ok, ...codes(result)]).toEqual([true, "objects-forgotten"]);
  expectClean(world, ["a"]);
});

test("a protection holds until it is lifted, but not for a mock", async () => {
  const main = `resource "sim_thing" "a" {\n name = "a"\n lifecycle { prevent_destroy = true }\n}\nresource "sim_thing" "b" { name = "b" }`;
  expect((await tested(worldWith(main, `mock_provider "sim" {}\n${run("one")}`))).ok).toBe(true);
  const world = worldWith(main, run("one"));
  expect((await tested(world)).ok).toBe(false);
  expect(world.cloud.names()).toEqual(["a"]);
  expect((await tested(world, { cleanup: true, unprotect: ["sim_thing.a"] })).ok).toBe(true);
  expectClean(world);
});

test("an ephemeral variable is never written, nor what is made from it", async () => {
  const main = `variable "token" { ephemeral = true }\nprovider "bare" { token = var.token }\nresource "bare_item" "a" { name = "a" }`;
  const world = worldWith(main, `variables { copy = var.token }\nprovider "bare" { token = var.copy }\n${run("one")}`);
  world.onChange = () => expect(Buffer.concat([...world.disk.files.values()]).includes("hunter2")).toBe(false);
  expect((await tested(world, { variables: { token: "hunter2" } })).ok).toBe(true);
  expectClean(world);
});

test("a leftover is named, and its evidence is kept until a sweep deletes it", async () => {
  const logOf = (owner) => ({ types: ["sim_thing"], id: `${toPlain(owner).id}-log` });
  const leftovers = {
    ...{ types: ["sim_thing"], tagsOf: () => ({}), byTags: () => [], gone: /NotFound/, claims: /^$/ },
    ...{ isIdle: {}, running: [], holdingData: [] },
    trails: [
      {
        from: ["sim_server"],
        evidence: "derived",
        reads: ["id"],
        queries: (owner) => [{ finds: "sim_thing", kind: "import", object: logOf(owner) }],
      },
    ],
  };
  const world = new World([{ ...sim, table: { ...sim.table, leftovers } }]);
  world.write({ "main.tf": SETUP["setup/main.tf"], "a.tftest.hcl": run("one") }).inject({
    action: "create",
    name: "s",
    async effect(proceed) {
      const made = await proceed();
      world.addForeign("main", "sim_thing", { name: "log", id: `${made!.id}-log` });
      return made;
    },
  });
  const result = await tested(world);
  expect(renderCleanUp(result.cleanUps![0]!, { color: false })).toContain("Leftovers: 1 alive outside state.");
  expect(result).toMatchObject({ ok: true, diagnostics: [{ next: [{ words: ["test", "-cleanup", "-sweep"] }] }] });
  expect((await tested(world, { cleanup: true, sweep: true })).ok).toBe(true);
  expectClean(world);
});
