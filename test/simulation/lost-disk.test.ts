// Whenever a run dies, the backend alone accounts for every object that may exist.
import { expect, test } from "vitest";
import { apply, destroy, dismissCreates, plan } from "../../src/api.js";
import { unknownCreates } from "../../src/state/unknown-creates.js";
import { EFFECTS } from "./world/faults.js";
import { forEachSeed, type Random } from "./world/random.js";
import { codesOf, ROUTES } from "./world/routes.js";
import { WatchedDisk } from "./world/storage.js";
import { World } from "./world/world.js";

const namedIn = (world: World) => unknownCreates(world.state()).map((create) => create.arguments.name);
const heldIn = (world: World) =>
  [...world.state().objects.values()].map(({ attributes }) => JSON.parse(attributes!).name);
const withoutDisk = (world: World) => Object.assign(world.fork(), { disk: new WatchedDisk() });

/** Every name has its generation, so the next one replaces all the objects. */
function stacksFor(random: Random) {
  const lifecycle = `lifecycle { create_before_destroy = ${random.chance(0.5)} }`;
  const groups = Array.from({ length: 2 + random.below(3) }, (_, index) => ({
    count: 1 + random.below(8),
    after: index > 0 && random.chance(0.7) ? `depends_on = [sim_thing.g${random.below(index)}]` : "",
  }));
  return (generation: number) =>
    groups
      .map(
        ({ count, after }, index) => `resource "sim_thing" "g${index}" {
        count = ${count}
        name  = "g${index}-\${count.index}-${generation}"
        ${after}
        ${lifecycle}
      }`,
      )
      .join("\n");
}

test("at every instant the backend holds or names all that is alive, and no destroy then lies", () =>
  forEachSeed(12, async (random) => {
    const world = new World();
    const stack = stacksFor(random);
    const lost = new Set<unknown>();
    const kills: World[] = [];
    world.onChange = () => {
      const known = [...heldIn(world), ...namedIn(world)];
      for (const name of world.cloud.names()) if (!known.includes(name)) lost.add(name);
      if (random.chance(0.01)) kills.push(withoutDisk(world));
    };
    const route = random.pick(Object.values(ROUTES));
    await route(world.write(stack(0)));
    const effect = random.pick([EFFECTS.denied, EFFECTS.failsLate, EFFECTS.crashAfter, EFFECTS.interruptAfter]);
    await route(world.write(stack(1)).inject({ action: "create", name: "g1-0-1", effect }));
    await world.inject().run(destroy);
    expect([...lost]).toEqual([]);

    for (const next of kills) {
      const named = namedIn(next);
      // Deletes that only the lost journal knew of can leave a state whose objects are all gone, which is rightly said.
      const held = heldIn(next);
      const isAllGone = held.length > 0 && !held.some((name) => next.cloud.named(name));
      const result = await next.run(destroy);
      expect(named).toEqual(expect.arrayContaining(next.cloud.names()));
      expect(codesOf(result).includes("all-objects-gone")).toBe(isAllGone);
      if (next.cloud.names().length === 0) continue;
      const warnings = isAllGone ? ["all-objects-gone"] : [];
      expect([result.ok, codesOf(result)]).toEqual([false, [...warnings, "create-outcome-unknown"]]);
    }
  }));

const BARE = `resource "bare_item" "a" { name = "a" }`;

async function cutOff(config = BARE, options = {}) {
  const world = new World().write(config).inject({ action: "create", name: "a", effect: EFFECTS.crashAfter });
  await world.run(apply, options);
  return withoutDisk(world);
}

test.each(Object.entries(ROUTES))("%s: every destroy fails until the create is dismissed", async (_, route) => {
  const world = await cutOff();
  for (let turn = 0; turn < 2; turn++) {
    const { ok, diagnostics } = await route(world, { mode: "destroy" });
    const error = diagnostics.find(({ severity }) => severity === "error");
    expect([ok, error?.next?.at(-1)?.words]).toEqual([false, ["state", "dismiss", "bare_item.a"]]);
  }
  expect(codesOf(await world.run(dismissCreates, { addresses: ["bare_item.b"] }))).toEqual(["no-such-object"]);
  expect(await world.run(dismissCreates, { addresses: ["bare_item.a"] })).toMatchObject({ dismissed: ["bare_item.a"] });
  expect((await route(world, { mode: "destroy" })).ok).toBe(true);
});

test("a create of unknown outcome blocks no apply, and an import accounts for it", async () => {
  const world = await cutOff();
  expect((await world.write(`resource "bare_item" "b" { name = "b" }`).run(apply)).ok).toBe(true);
  expect(namedIn(world)).toEqual(["a"]);
  await world.write(`${BARE}\nimport {\n to = bare_item.a\n id = "a"\n}`).run(apply);
  expect([namedIn(world), heldIn(world)]).toEqual([[], ["a"]]);
});

test("the listed arguments hold no secret, marked or copied", async () => {
  const world = await cutOff(`
    locals { secret = sensitive("s3cr3t-text") }
    resource "terraform_data" "copy" { input = local.secret }
    resource "bare_item" "a" {
      name = "a"
      tags = { team = "blue", marked = local.secret, copied = "x-\${terraform_data.copy.output}" }
    }`);
  expect(unknownCreates(world.state()).map((create) => create.arguments.tags)).toEqual([{ team: "blue" }]);
});

/** The world as it is killed once `a` has been deleted and journalled, and before state says so. */
async function killedAfterDelete() {
  const world = new World().write(BARE);
  await world.run(apply);
  let killed: World | undefined;
  world.onChange = () => {
    if ([...world.disk.files.values()].some((bytes) => bytes.includes('"remove"'))) killed ??= world.fork();
  };
  await world.run(destroy);
  return killed!;
}

test("a replayed delete is believed when the object is gone", async () => {
  const world = await killedAfterDelete();
  expect(codesOf(await world.run(destroy))).toEqual(["run-recovered"]);
  expect([heldIn(world), world.state().sections.size]).toEqual([[], 0]);
});

test.each([true, false])("an object that is back outlives its replayed delete, with refresh %s", async (refresh) => {
  const world = await killedAfterDelete();
  world.addForeign(world.cloud.deleted[0]!.place, "bare_item", world.cloud.deleted[0]!.values);
  const { plan: made } = await world.run(plan, { refresh });
  expect(made?.changes.map(({ action }) => action)).toEqual(["no-op"]);
  await world.run(apply, { refresh });
  expect([heldIn(world), [...world.state().sections.keys()]]).toEqual([["a"], ["scopes"]]);
});
