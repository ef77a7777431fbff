// Providers whose answer to a create or a delete does not say what became of the object.
import { expect, test } from "vitest";
import { apply, destroy } from "../../src/api.js";
import { listType, STRING } from "../../src/values/types.js";
import { CloudError } from "./world/cloud.js";
import { EFFECTS, type Effect } from "./world/faults.js";
import { codesOf } from "./world/routes.js";
import { computed, required, type Service } from "./world/service.js";
import { kube } from "./world/services.js";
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

test("where the provider erases its record first, gone after a failed delete is final", async () => {
  const world = worldWith({ erasesRecord: { types, hint: "look for what is left" } });
  await world.run(apply);
  const early = await world
    .fork()
    .inject({ action: "delete", name: "app", tries: [1], effect: EFFECTS.unavailable })
    .run(destroy);
  expect(early.ok).toBe(true);

  const { report } = await world.inject({ action: "delete", name: "app", effect: EFFECTS.failsLate }).run(destroy);
  expect(report?.causes[0]?.failure).toMatchObject({ verdict: "final", hint: "look for what is left" });
  expect(keys(world)).toEqual(["kube_item.app", "sim_thing.disk"]);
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
