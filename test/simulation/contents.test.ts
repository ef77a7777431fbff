// Containers, foreign contents and hidden blockers, under the whole engine.
import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../src/api.js";
import { sleep } from "../../src/base/clock.js";
import { textsOf } from "../../src/clouds/attributes.js";
import { joined } from "../../src/clouds/keys.js";
import type { Relations } from "../../src/clouds/relations.js";
import { listType, STRING } from "../../src/values/types.js";
import { describeResult, expectNothingForeignDeleted } from "./stories/checks.js";
import { CloudError } from "./world/cloud.js";
import { EFFECTS, failWith } from "./world/faults.js";
import { forEachSeed } from "./world/random.js";
import { codesOf, ROUTES } from "./world/routes.js";
import { computed, required, type Kind, type Service } from "./world/service.js";
import { item, kube } from "./world/services.js";
import { World } from "./world/world.js";

const ALL = ["kube_*"];
const BOX = ["kube_box"];

const relations: Relations = {
  serviceOf: (settings) => joined(ALL, "host")("kube_", settings).join(),
  names: joined(ALL, "name"),
  contains: [
    {
      noun: "box",
      containers: joined(BOX, "name"),
      contents: joined(ALL, "parent"),
      shields: ["kube_shield"],
      cannotGoAlone: /NotAlone/,
    },
  ],
  frees: [
    {
      how: "the refusal names it",
      pointsTo: (_, error) => /gate (\S+)/.exec(error)?.slice(1) ?? [],
      freers: joined(["kube_gate"], "name"),
      holdsNoData: true,
    },
  ],
  overlap: { undoes: joined(["kube_grant"], "zone"), needs: joined(["kube_grant"], "zone") },
  inventories: [
    {
      applies: (type) => BOX.includes(type),
      queries: (box) => [
        {
          dataSource: "kube_children",
          arguments: { parent: joined(BOX, "name")("kube_box", box)[0] },
          results: "names",
          read: (result) =>
            textsOf([result]).map((name) =>
              name === "stuck" ? { name, isExempt: true, heldBy: "a finalizer" } : { name },
            ),
        },
      ],
    },
  ],
};

/** A gate in the zone `shut` refuses the delete of every item, and nothing in state shows that. */
const gated: Kind = {
  ...item,
  create({ parent }, { cloud, place }) {
    if (parent && !cloud.find(place, "kube_box", parent)) throw new CloudError(`NotFound: no box ${parent}`);
    return {};
  },
  delete(_, { cloud }) {
    const gate = cloud.all().find(({ type, values }) => type === "kube_gate" && values.zone === "shut");
    if (gate) throw new CloudError(`InUse: refused by the gate ${gate.values.name}`);
  },
};

const boxes: Service = {
  ...kube,
  table: { ...kube.table!, relations },
  kinds: { kube_box: item, kube_item: gated, kube_shield: item, kube_gate: item, kube_grant: item },
  dataSources: {
    kube_children: {
      attributes: { parent: required(), names: computed(listType(STRING)) },
      read: ({ parent }, { cloud, place }) => ({
        names: cloud
          .all()
          .flatMap((one) => (one.place === place && one.values.parent === parent ? one.values.name : [])),
      }),
    },
  },
};

const block = (type: string, name: string, ...lines: string[]) =>
  `resource "kube_${type}" "${name}" {\n name = "${name}"\n ${lines.join("\n")}\n}\n`;
const IN_BOX = 'parent = "box"';
const PROTECTED = "lifecycle { prevent_destroy = true }";
const [THE_BOX, INSIDE, OUTSIDE] = [block("box", "box"), block("item", "inside", IN_BOX), block("item", "outside")];
const QUICKLY = { retryForMs: 5000 };

/** Nothing in the configuration links contents to their boxes, so the boxes are made first. */
async function built(config: string) {
  const world = new World([boxes]).write(config);
  const targets = [...config.matchAll(/"kube_box" "(\w+)"/g)].map(([, name]) => `kube_box.${name}`);
  for (const options of [{ targets }, {}]) {
    const result = await world.run(apply, options);
    expect(result.ok, describeResult(result)).toBe(true);
  }
  return world;
}

const addStranger = (world: World, parent = "box") =>
  world.addForeign("cluster", "kube_item", { name: `stranger-in-${parent}`, parent });
const inState = (world: World) => [...world.state().objects.values()].map(({ address }) => address.name).sort();
const deletesSent = (world: World) => world.calls.flatMap(({ action, name }) => (action === "delete" ? name : []));

function expectLeft(world: World, ...names: string[]) {
  expect(inState(world)).toEqual(names);
  expect(world.cloud.names().filter((name) => !name.startsWith("stranger"))).toEqual(names);
}

test.each(Object.entries(ROUTES))("%s: foreign contents are a guard, which -unprotect lifts", async (_, route) => {
  const world = await built(THE_BOX + INSIDE + OUTSIDE);
  addStranger(world);
  const refused = await route(world, { mode: "destroy" });
  expect(codesOf(refused)).toContain("protected");
  expect(describeResult(refused)).toContain("stranger-in-box");
  expect(world.cloud.deleted).toEqual([]);

  expect((await route(world, { mode: "destroy", unprotect: ["kube_box.box"] })).ok).toBe(true);
  expect(world.cloud.names()).toEqual([]);
});

test("-unprotect does not let go what came after the plan", async () => {
  const world = await built(THE_BOX + INSIDE);
  await world.run(plan, { mode: "destroy", unprotect: ["kube_box.box"], out: "saved.plan" });
  addStranger(world);
  const { report } = await world.run(apply, { planFile: "saved.plan", ...QUICKLY });
  expect(report!.causes[0]!.blockers.map(({ id }) => id)).toEqual(["stranger-in-box"]);
  expectLeft(world, "box");
  expectNothingForeignDeleted(world);
});

test("a listing that fails is a guard, unless it passes", async () => {
  const world = await built(THE_BOX);
  world.inject({ action: "data", name: "kube_children", effect: EFFECTS.denied });
  expect(codesOf(await world.run(destroy))).toEqual(["protected"]);
  world.inject({ action: "data", name: "kube_children", tries: [1], effect: EFFECTS.unavailable });
  expect((await world.run(destroy)).ok).toBe(true);
});

test.each([
  ["its block is removed", INSIDE, {}],
  ["it alone is targeted", THE_BOX + INSIDE, { mode: "destroy", targets: ["kube_box.box"] }],
  [
    "its guard is lifted around what is protected",
    block("item", "inside", IN_BOX, PROTECTED),
    { unprotect: ["kube_box.box"] },
  ],
])("a box is not deleted around what stays, when %s", async (_, config, options) => {
  const world = await built(THE_BOX + INSIDE);
  expect(codesOf(await world.write(config).run(apply, options))).toContain("protected");
  expectLeft(world, "box", "inside");
});

test.each([
  ["replaced", block("box", "box", 'zone = "b"')],
  ["renamed", THE_BOX.replace('"box" {', '"renamed" {')],
])("a box that is %s has its contents made again, and what uses them follows", async (_, box) => {
  const user = block("item", "user", "tags = { of = kube_item.inside.uid }");
  const world = await built(THE_BOX + INSIDE + user);
  const result = await ROUTES.saved(world.write(box + INSIDE + user));
  expect(result.ok, describeResult(result)).toBe(true);
  expect(deletesSent(world)).toEqual(["inside", "box"]);
  expect(world.cloud.named("user")!.values.tags.of).toBe(world.cloud.named("inside")!.values.uid);
  expect((await world.run(plan)).plan!.changes.filter(({ action }) => action !== "no-op")).toEqual([]);
});

test("replacing a box leaves alone the contents of its namesake on another server", async () => {
  const far =
    `provider "kube" {\n alias = "far"\n host = "far"\n}\n` + block("item", "inside", IN_BOX, "provider = kube.far");
  const world = new World([boxes]).write(THE_BOX + far);
  world.addForeign("far", "kube_box", { name: "box" });
  await world.run(apply);
  expect((await world.run(apply, { replace: ["kube_box.box"] })).ok).toBe(true);
  expect(deletesSent(world)).toEqual(["box"]);
});

test("what a delete would undo is made again after it", async () => {
  const [old, staying] = [block("grant", "old", 'zone = "a"'), block("grant", "staying", 'zone = "a"')];
  const world = await built(old + staying + block("grant", "apart", 'zone = "b"'));
  expect((await world.write(staying + block("grant", "apart", 'zone = "b"')).run(apply)).ok).toBe(true);
  expect(deletesSent(world).sort()).toEqual(["old", "staying"]);
  expect(world.calls.at(-1)).toMatchObject({ action: "create", name: "staying" });
});

test("a box that survives keeps its shield, which otherwise goes with it", async () => {
  const world = await built(THE_BOX + block("shield", "shield", "parent = kube_box.box.name"));
  world.inject({ action: "delete", name: "box", effect: EFFECTS.denied });
  await world.run(destroy);
  expectLeft(world, "box", "shield");
  expect(codesOf(await world.inject().run(destroy))).toEqual([]);
  expectLeft(world);
  expect(deletesSent(world)).toEqual(["box", "box"]);
});

test.each([5000, 0])("what cannot go alone goes with its box, with %i ms for retries", async (retryForMs) => {
  const world = await built(THE_BOX + INSIDE);
  world.inject({ action: "delete", name: "inside", effect: failWith("InUse: NotAlone") });
  expect(await world.run(destroy, { retryForMs })).toMatchObject({
    ok: true,
    diagnostics: [{ code: "order-dropped" }],
  });
  expectLeft(world);
});

test("one refusal does not turn the order round", async () => {
  const world = await built(block("gate", "gate") + block("item", "a", "depends_on = [kube_gate.gate]"));
  world.inject({ action: "delete", name: "a", tries: [1], effect: failWith("InUse: refused by the gate gate") });
  expect(codesOf(await world.run(destroy))).toEqual([]);
  expect(deletesSent(world)).toEqual(["a", "a", "gate"]);
});

test.each([
  ["a destroy", THE_BOX + INSIDE + OUTSIDE, { mode: "destroy" }],
  ["an apply", "", {}],
])("in %s, a record that cannot be read holds back only what it needs", async (_, config, options) => {
  const world = await built(THE_BOX + INSIDE + OUTSIDE);
  world
    .write(config || "# Nothing.")
    .inject({ action: "read", name: "inside", effect: failWith("version not served") });
  expect((await ROUTES.saved(world, options)).ok).toBe(false);
  expectLeft(world, "box", "inside");
  expect(deletesSent(world)).toEqual(["outside"]);
});

test("a provider that may not read its only object stops the destroy", async () => {
  const world = await built(OUTSIDE + `resource "sim_thing" "a" { name = "a" }`);
  world.inject({ action: "read", name: "a", effect: EFFECTS.denied });
  expect((await world.run(destroy)).ok).toBe(false);
  expect(deletesSent(world)).toEqual([]);

  world.inject({ action: "read", name: "a", effect: failWith("the record makes no sense") });
  expect((await world.run(destroy)).ok).toBe(false);
  expectLeft(world, "a");
});

test("a box that does not go is explained by what is stuck in it", async () => {
  const world = await built(THE_BOX);
  world.addForeign("cluster", "kube_item", { name: "stuck", parent: "box" });
  world.inject({ action: "delete", name: "box", effect: failWith("context deadline exceeded") });
  const { report } = await world.run(destroy, QUICKLY);
  expect(report!.causes[0]!.blockers).toMatchObject([{ id: "stuck", description: "a finalizer" }]);
});

test("calls that time out count against -retry-for, and together only once", async () => {
  const world = await built(block("item", "a") + block("item", "b"));
  const effect = async () => {
    await sleep(world.clock, 60_000, new AbortController().signal);
    throw new CloudError("InUse: timeout while waiting for it to go");
  };
  world.inject(...["a", "b"].map((name) => ({ action: "delete" as const, name, effect })));
  await world.run(destroy, { retryForMs: 150_000 });
  expect(deletesSent(world).sort().join("")).toBe("aaabbb");
});

test("nothing foreign or protected is lost, and whatever can go does", async () => {
  await forEachSeed(40, async (random) => {
    const names = ["b0", "b1", "b2"];
    const items = Array.from({ length: 6 }, (_, at) => ({
      name: `i${at}`,
      box: random.chance(0.7) ? random.pick(names) : undefined,
      isProtected: random.chance(0.15),
      isBehindGate: random.chance(0.4),
    }));
    const isShut = random.chance(0.6);
    const config = [
      ...names.map((name) => block("box", name)),
      block("gate", "gate", `zone = "${isShut ? "shut" : "open"}"`),
      ...items.map(({ name, box, isProtected, isBehindGate }) =>
        block(
          "item",
          name,
          box ? `parent = ${random.pick([`"${box}"`, `kube_box.${box}.name`])}` : "",
          // An item that is kept would keep the gate shut.
          isProtected ? PROTECTED : `depends_on = [${isBehindGate ? "kube_gate.gate" : ""}]`,
        ),
      ),
    ];
    const world = await built(config.join(""));
    const shared = random.some(names, 0.3);
    for (const box of shared) addStranger(world, box);

    const route = random.pick(Object.values(ROUTES));
    const result = await route(world, { mode: "destroy", keepProtected: true, ...QUICKLY });
    expect(result.ok, describeResult(result)).toBe(true);
    expectNothingForeignDeleted(world);
    const kept = items.flatMap(({ name, box, isProtected }) => (isProtected ? [name, ...(box ? [box] : [])] : []));
    expectLeft(world, ...[...new Set([...kept, ...shared])].sort());
  });
});
