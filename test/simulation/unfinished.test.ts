// Providers whose answer to a create or a delete does not say what became of the object.
import { describe, expect, test } from "vitest";
import { apply, destroy, leaks, moveState, refresh, removeState } from "../../src/api.js";
import { kubectl } from "../../src/clouds/tables/kubernetes.js";
import { listType, STRING } from "../../src/values/types.js";
import { CloudError } from "./world/cloud.js";
import { EFFECTS, failWith, type Effect, type Fault } from "./world/faults.js";
import { codesOf, ROUTES } from "./world/routes.js";
import { computed, optional, required, type Service } from "./world/service.js";
import { item, kube } from "./world/services.js";
import { World } from "./world/world.js";

const CONFIG = `
  resource "sim_thing" "disk" { name = "disk" }
  resource "kube_item" "app" {
    name       = "app"
    depends_on = [sim_thing.disk]
  }`;

const types = ["kube_item"];

function worldWith(table: Partial<NonNullable<Service["table"]>>) {
  const finalizers = {
    attributes: { name: required(), names: computed(listType(STRING)) },
    read: () => ({ names: ["backup"] }),
  };
  return new World([
    { ...kube, table: { ...kube.table!, ...table }, dataSources: { kube_finalizers: finalizers } },
  ]).write(CONFIG);
}

const keys = (world: World) => [...world.state().objects.keys()].sort();

const lateDeletes = {
  types,
  holders: () => ({ dataSource: "kube_finalizers", arguments: { name: "{name}" }, results: "names" }),
  hint: (names: readonly string[]) => `held by ${names.join()}`,
};
const accepted: Effect = async () => null;

test("an object that outlasts its delete stays in state with what it needs, and its finalizer is named", async () => {
  const world = worldWith({ lateDeletes });
  await world.run(apply);
  const result = await world.inject({ action: "delete", name: "app", effect: accepted }).run(destroy);
  expect(codesOf(result)).toEqual(["delete-unfinished"]);
  expect(result.report?.causes[0]?.failure.hint).toBe("held by backup");
  expect(keys(world)).toEqual(["kube_item.app", "sim_thing.disk"]);
});

test("a finalizer that lets go soon is waited for", async () => {
  const world = worldWith({ lateDeletes });
  await world.run(apply);
  const result = await world.inject({ action: "delete", name: "app", tries: [1, 2], effect: accepted }).run(destroy);
  expect([result.ok, world.cloud.names()]).toEqual([true, []]);
});

test("a finalizer that only an import shows is named", async () => {
  const attributes = { api_version: optional(), kind: optional(), namespace: optional(), yaml_body: computed() };
  const table = { ...kube.table!, lateDeletes: { ...kubectl.lateDeletes!, types } };
  const world = new World([{ ...kube, table, kinds: { kube_item: { ...item, attributes } } }]);
  const given = `name = "app"\napi_version = "a.io/v1"\nkind = "Widget"\nnamespace = "web"`;
  await world.write(`resource "kube_item" "app" {\n${given}\n}`).run(apply);
  const live: Effect = async () => ({ name: "app", yaml_body: "metadata:\n  finalizers:\n  - a.io/backup\n" });
  world.inject(
    { action: "delete", name: "app", effect: accepted },
    { action: "import", name: "a.io/v1//Widget//app//web", effect: live },
  );
  expect((await world.run(destroy)).report?.causes[0]?.failure.hint).toContain("finalizers: a.io/backup.");
});

const nextOf = ({ diagnostics, report }) =>
  [...diagnostics, ...(report?.causes.flatMap(({ failure }) => failure.diagnostics) ?? [])]
    .flatMap(({ next = [] }) => next)
    .map(({ words }) => words.join(" "));

test.each([EFFECTS.denied, failWith("ExpiredToken")])("a read-back that is refused proves nothing", async (refusal) => {
  const world = worldWith({ lateDeletes });
  await world.run(apply);
  let isSent = false;
  const send: Effect = async () => ((isSent = true), null);
  const read: Effect = (proceed, provider) => (isSent ? refusal(proceed, provider) : proceed());
  world.inject({ action: "delete", name: "app", effect: send }, { action: "read", name: "app", effect: read });
  const result = await world.run(destroy);
  expect([result.ok, keys(world)]).toEqual([false, ["kube_item.app", "sim_thing.disk"]]);
  if (refusal === EFFECTS.denied) expect(nextOf(result)).toEqual(["state rm kube_item.app"]);
  expect([(await world.inject().run(destroy)).ok, world.cloud.names()]).toEqual([true, []]);
});

describe("where the provider erases its record first", () => {
  async function after(...faults: Fault[]) {
    const world = worldWith({ erasesRecord: { types, hint: "look for what is left" } });
    await world.run(apply);
    const result = await world.inject(...faults).run(destroy);
    return { world: world.inject(), result };
  }
  const erasing = { action: "delete", name: "app", effect: EFFECTS.failsLate } as const;

  test("a failure that left the record is retried, and does not cast doubt on a later absence", async () => {
    expect((await after({ ...erasing, tries: [1], effect: EFFECTS.unavailable })).result.ok).toBe(true);
    const { world } = await after({ ...erasing, effect: EFFECTS.denied });
    world.cloud.remove(world.cloud.named("app")!);
    expect([(await world.run(destroy)).ok, keys(world)]).toEqual([true, []]);
  });

  test.each([EFFECTS.failsLate, EFFECTS.crashAfter])("no later run takes it for gone", async (effect) => {
    const { world, result } = await after({ ...erasing, effect });
    expect(nextOf(result)).toEqual(["state rm kube_item.app"]);
    const runs = Object.values(ROUTES).flatMap((route) => [
      () => route(world),
      () => route(world, { mode: "destroy" }),
      () => route(world, { mode: "destroy", refresh: false }),
    ]);
    for (const run of [...runs, () => world.run(refresh)]) {
      const again = await run();
      expect([codesOf(again), nextOf(again)]).toEqual([["delete-unfinished"], ["state rm kube_item.app"]]);
      expect(keys(world)).toEqual(["kube_item.app", "sim_thing.disk"]);
    }
  });

  test("the doubt moves with the record, and ends when the user lets go", async () => {
    const { world } = await after(erasing);
    await world.run(moveState, { from: "kube_item.app", to: "kube_item.moved" });
    expect(nextOf(await world.run(destroy))).toEqual(["state rm kube_item.moved"]);
    await world.run(removeState, { addresses: ["kube_item.moved"] });
    expect([(await world.run(destroy)).ok, world.cloud.names()]).toEqual([true, []]);
    expect(codesOf(await world.run(leaks))).toEqual([]);
  });

  test("the doubt ends when the object is found again", async () => {
    const { world } = await after(erasing);
    const object = world.cloud.deleted[0]!;
    world.cloud.put(object);
    await world.run(refresh);
    world.cloud.remove(object);
    expect([(await world.run(destroy)).ok, keys(world)]).toEqual([true, []]);
  });
});

test("a failed create is recorded as tainted only when the provider says that it made the object", async () => {
  const world = worldWith({ failedCreates: { types, says: /was created but/ } });
  const taken = world.fork();
  taken.addForeign("cluster", "kube_item", { name: "app" });
  expect([(await taken.run(apply)).ok, keys(taken)]).toEqual([false, ["sim_thing.disk"]]);

  // This provider finds its objects by id, which a real one takes from the name.
  const failsAlive: Effect = async (proceed) => {
    await proceed();
    throw new CloudError("app was created but has a failed status");
  };
  const byName: Effect = async () => world.cloud.named("app")!.values;
  world.inject({ action: "create", name: "app", effect: failsAlive }, { action: "read", name: "app", effect: byName });
  expect((await world.run(apply)).ok).toBe(false);
  expect(world.state().objects.get("kube_item.app")?.tainted).toBe(true);
  expect([(await world.inject().run(destroy)).ok, world.cloud.names()]).toEqual([true, []]);
});
