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

const refused = (action: "create" | "delete", name: string) => ({ action, name, effect: EFFECTS.denied });

test("a destroy finishes after the source of a provider's token was deleted and could not be made again", async () => {
  const config = (zone: number) => `
    resource "sim_thing" "key" {
      name = "key"
      zone = ${zone}
    }
    provider "kube" { token = sim_thing.key.name }
    resource "kube_item" "app" { name = "app" }
  `;
  const world = (await applied(config(1))).write(config(2));
  expect((await world.inject(refused("create", "key")).run(apply)).ok).toBe(false);
  expect(world.cloud.names()).toEqual(["app"]);
  expect(world.state().objects.get("sim_thing.key")).toMatchObject({ tainted: true });

  const mended = world.fork();
  expect((await mended.run(apply)).ok).toBe(true);
  expect([mended.cloud.names(), [...mended.state().objects.keys()].sort()]).toEqual([
    ["app", "key"],
    ["kube_item.app", "sim_thing.key"],
  ]);
  expect((await world.inject().run(destroy)).ok).toBe(true);
  expect([world.cloud.names(), world.state().objects.size]).toEqual([[], 0]);
});

test("what was deposed on a server that is down goes with it, after its replacement has failed half-way", async () => {
  const config = (zone: number) =>
    CLUSTER.replace(
      `name = "server" }`,
      `\nname = "server"\nzone = ${zone}\nlifecycle { create_before_destroy = true }\n}`,
    );
  const world = (await applied(config(1))).write(config(2));
  world.down.add(world.cloud.named("server")!.values.endpoint as string);
  expect((await world.inject(refused("delete", "server")).run(apply)).ok).toBe(false);
  expect(world.cloud.names()).toEqual(["app", "app", "server", "server"]);

  const stuck = world.fork().inject(refused("delete", "server"));
  expect((await stuck.run(destroy)).ok).toBe(false);
  expect([...stuck.state().objects.values()].filter(({ deposed }) => deposed)).toHaveLength(2);
  for (const [command, left] of [
    [apply, ["app", "server"]],
    [destroy, []],
  ] as const) {
    const next = world.fork();
    expect([codesOf(await next.run(command)), next.cloud.names()]).toEqual([["went-with-server"], left]);
  }
});

test("the records of a server that is gone leave state before the new server enters it", async () => {
  const world = await applied(CLUSTER);
  world.cloud.remove(world.cloud.named("server")!);
  const kills: World[] = [];
  world.onChange = () => kills.push(world.fork());
  expect((await world.run(apply, { parallelism: 1 })).ok).toBe(true);
  const codes = [];
  for (const killed of kills) codes.push(...codesOf(await killed.run(destroy)));
  expect(codes).toContain("run-recovered");
  expect(codes).not.toContain("scope-changed");
});
