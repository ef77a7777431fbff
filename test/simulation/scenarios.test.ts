import { getEventListeners } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { apply, destroy } from "../../src/api.js";
import { EFFECTS } from "./world/faults.js";
import { codesOf, ROUTES } from "./world/routes.js";
import { World } from "./world/world.js";

const CLUSTER = `
  resource "sim_server" "main" { name = "server" }
  data "sim_server" "main" { id = sim_server.main.id }
  provider "kube" { host = data.sim_server.main.endpoint }
  resource "kube_item" "app" { name = "app" }
`;

async function applied(config: string) {
  const world = new World().write(config);
  expect(await world.run(apply)).toMatchObject({ ok: true, diagnostics: [] });
  return world;
}

test("a delete that is throttled is tried again", async () => {
  const world = await applied(`resource "sim_thing" "a" { name = "a" }`);
  world.inject({ action: "delete", name: "a", tries: [1, 2], effect: EFFECTS.throttled });
  expect((await world.run(destroy)).ok).toBe(true);
  expect(world.calls.filter(({ action }) => action === "delete")).toHaveLength(3);
  expect(world.cloud.names()).toEqual([]);
});

test.each(Object.entries(ROUTES))("%s: a cluster's objects are deleted before it", async (_, route) => {
  const world = await applied(CLUSTER);
  expect(codesOf(await route(world, { mode: "destroy" }))).toEqual([]);
  expect(world.cloud.deleted.map(({ values }) => values.name)).toEqual(["app", "server"]);
  expect(world.state().objects.size).toBe(0);
});

test("a namesake in another cluster is left alone", async () => {
  const world = await applied(`resource "kube_item" "app" { name = "app" }`);
  world.addForeign("other", "kube_item", { name: "app" });
  world.env.KUBE_HOST = "other";
  expect((await world.run(destroy)).ok).toBe(false);
  expect(world.cloud.deleted).toEqual([]);
  expect([...world.state().objects.keys()]).toEqual(["kube_item.app"]);
});

test.each(Object.entries(ROUTES))("%s: a destroy finishes when the cluster is gone already", async (_, route) => {
  const world = await applied(CLUSTER);
  world.cloud.remove(world.cloud.named("server")!);
  expect((await route(world, { mode: "destroy" })).ok).toBe(true);
  expect(world.state().objects.size).toBe(0);
});

test.each(["destroy", "normal"] as const)(
  "a gone object that provider settings come from stays in state when a %s run fails",
  async (mode) => {
    const config = `
      resource "sim_thing" "key" { name = "key" }
      provider "bare" { endpoint = sim_thing.key.name }
      resource "bare_item" "app" { name = "app" }
    `;
    const world = await applied(config);
    world.cloud.remove(world.cloud.named("key")!);
    world.inject(
      { action: "delete", name: "app", effect: EFFECTS.denied },
      { action: "create", name: "key", effect: EFFECTS.denied },
    );
    expect((await world.run(apply, { mode })).ok).toBe(false);
    expect((await world.inject().run(destroy)).ok).toBe(true);
    expect(world.cloud.names()).toEqual([]);
    expect(world.state().objects.size).toBe(0);
  },
);

test("a destroy that is killed just before its last save can be finished", async () => {
  const world = await applied(CLUSTER);
  const kills: World[] = [];
  world.onChange = () => kills.push(world.fork());
  await world.run(destroy);
  const killed = kills.findLast((one) => one.state().objects.size > 0)!;
  expect((await killed.run(destroy)).ok).toBe(true);
  expect(killed.state().objects.size).toBe(0);
});

test.each(Object.entries(ROUTES))("%s: a sign-in that ends during the plan is not used to delete", async (_, route) => {
  const world = await applied(`resource "bare_item" "a" {\n count = 2\n name = "a\${count.index}"\n}`);
  world.inject({ action: "read", name: "a1", effect: EFFECTS.expired });
  expect((await route(world, { mode: "destroy", parallelism: 1 })).ok).toBe(false);
  expect(world.cloud.names()).toEqual(["a1"]);
});

test("a run leaves no listener on its signals, by which Node would keep all its memory", async () => {
  const combine = vi.spyOn(AbortSignal, "any");
  onTestFinished(() => combine.mockRestore());
  await applied(CLUSTER);
  expect(combine).toHaveBeenCalled();
  expect(combine.mock.results.flatMap(({ value }) => getEventListeners(value, "abort"))).toEqual([]);
});
