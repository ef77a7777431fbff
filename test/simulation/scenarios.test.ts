import { expect, test } from "vitest";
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
