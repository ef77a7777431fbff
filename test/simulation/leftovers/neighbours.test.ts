// Random stacks among neighbours that look like theirs. Whatever goes wrong, none of those is deleted.
import { expect, test } from "vitest";
import { apply, destroy, leaks } from "../../../src/api.js";
import { EFFECTS, type Fault } from "../world/faults.js";
import { forEachSeed, type Random } from "../world/random.js";
import { ROUTES } from "../world/routes.js";
import type { World } from "../world/world.js";
import { neighbour, newWorld, stray } from "./shop.js";

const TAGS = { team: "shop" };

const stack = (names: string[]) => `
  locals { names = toset(${JSON.stringify(names)}) }
  resource "shop_net" "all" {
    for_each = local.names
    name     = "net-\${each.key}"
    tags     = { team = "shop" }
  }
  resource "shop_cluster" "all" {
    for_each = local.names
    name     = "k-\${each.key}"
    holds    = [shop_net.all[each.key].id]
  }
  resource "shop_fn" "all" {
    for_each = local.names
    name     = "fn-\${each.key}"
    tags     = { team = "shop" }
  }`;

/** Gives whether something that no sweep may delete lies in one of the stack's networks. */
function populate(world: World, random: Random, name: string, isTyped: boolean): boolean {
  const [fn, cluster, holds] = [`fn-${name}`, `k-${name}`, [world.cloud.named(`net-${name}`)!.values.id]];
  const next = neighbour(world, "net", { name: `net-${name}`, tags: TAGS }).values.id;
  const makers = [
    () => stray(world, "log", { name: `/fn/${fn}` }),
    () => stray(world, "nic", { name: `idle-${name}`, holds }),
    () => stray(world, "lb", { name: `lb-${name}`, holds, tags: { cluster } }),
    () => isTyped && stray(world, "disk", { name: `typed-${name}`, tags: { env: "pr-7" } }),
    () => neighbour(world, "log", { name: `/fn/${fn}-v2` }),
    () => neighbour(world, "log", { name: `/fn/${fn.toUpperCase()}`, tags: TAGS }),
    () => neighbour(world, "log", { name: `/fn/${fn}` }, "other"),
    () => neighbour(world, "nic", { name: `next-door-${name}`, holds: [next], tags: TAGS }),
    () => neighbour(world, "lb", { name: `lb-${name}-2`, holds: [next], tags: { cluster: `${cluster}-2` } }),
    () => neighbour(world, "lb", { name: `lb-${name}`, tags: { cluster } }, "other"),
    () => neighbour(world, "disk", { name: `data-${name}`, tags: { cluster } }),
    () => neighbour(world, "disk", { name: `similar-${name}`, tags: { env: "pr-70", Env: "pr-7" } }),
    () => neighbour(world, "disk", { name: `abroad-${name}`, tags: { env: "pr-7" } }, "other"),
  ];
  const tenants = [
    () => neighbour(world, "vm", { name: `vm-${name}`, holds }),
    () => neighbour(world, "lb", { name: `untagged-${name}`, holds }),
    () => neighbour(world, "nic", { name: `attached-${name}`, holds, attached: true }),
    () => neighbour(world, "nic", { name: `claimed-${name}`, holds, tags: { cluster: "another" } }),
  ];
  const moved = random.some(tenants, 0.1);
  for (const make of [...random.some(makers, 0.7), ...moved]) make();
  return moved.length > 0;
}

function trouble(random: Random, names: string[]): Fault[] {
  const name = random.pick(names);
  const calls = [
    ["data", "shop_find"],
    ["data", "shop_identity"],
    ["import", `/fn/fn-${name}`],
    ["import", `fn-${name}`],
    ["read", `idle-${name}`],
    ["delete", `fn-${name}`],
    ["delete", `k-${name}`],
    ["delete", `lb-${name}`],
  ] as const;
  const effects = [
    EFFECTS.denied,
    EFFECTS.unavailable,
    EFFECTS.crashBefore,
    EFFECTS.crashAfter,
    EFFECTS.interruptAfter,
  ];
  return random.some(calls, 0.15).map(([action, name]) => ({
    ...{ action, name, effect: random.pick(effects) },
    tries: random.pick([[1], [2], [2, 3, 4], undefined]),
  }));
}

const foreignDeleted = ({ cloud }: World) =>
  cloud.deleted.filter(({ foreign }) => foreign).map(({ values }) => values.name);
const ours = ({ cloud }: World) =>
  cloud
    .all()
    .filter(({ foreign }) => !foreign)
    .map(({ values }) => values.name);

test("a sweep never deletes a neighbour, and never succeeds while a leftover lives", () =>
  forEachSeed(20, async (random) => {
    const names = ["a", "a-b", "b"].slice(0, 1 + random.below(3));
    const world = newWorld(stack(names));
    await world.run(apply);
    const route = random.pick(Object.keys(ROUTES));
    const tags = route !== "all" && random.chance(0.5) ? { env: "pr-7" } : undefined;
    const hasTenants = names.map((name) => populate(world, random, name, tags !== undefined)).includes(true);
    const options = { sweep: true, tags, retryForMs: 10_000 };

    const kills: World[] = [];
    world.onChange = () => void (random.chance(0.03) && kills.push(world.fork()));
    const first = await ROUTES[route](world.inject(...trouble(random, names)), { ...options, mode: "destroy" });
    world.onChange = () => {};
    if (first.ok) expect(ours(world)).toEqual([]);

    for (const next of [world.inject(), ...kills.slice(0, 2)]) {
      next.env.SIM_ACCOUNT = "other";
      await next.run(destroy, { ...options, tags: undefined });
      next.env.SIM_ACCOUNT = undefined;
      const { ok } = await next.run(destroy, options);
      expect([foreignDeleted(next), ok]).toEqual([[], !hasTenants]);
      if (!ok) continue;
      const named = (await next.run(leaks)).leftovers!.left;
      const data = next.cloud.names().filter((name) => name.startsWith("data-"));
      expect(named.map(({ id }) => id).sort()).toEqual([...data, ...ours(next)].sort());
      // Only evidence from a run that could not tell its account is too weak to sweep by.
      for (const { id, heldBack } of named) if (!data.includes(id)) expect(heldBack).toContain("signed in");
    }
  }));
