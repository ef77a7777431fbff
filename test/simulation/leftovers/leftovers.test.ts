// One case for each rule of docs/reference/leftovers.md.
import { describe, expect, test } from "vitest";
import { apply, destroy, leaks, newWorkspace, plan, removeState, sweep } from "../../../src/api.js";
import { KUBERNETES_LEFTOVERS } from "../../../src/clouds/tables/kubernetes-leftovers.js";
import { renderReceipt } from "../../../src/render/json/receipt.js";
import { renderLeftovers } from "../../../src/render/leftovers.js";
import { gather } from "../../../src/render/report/gather.js";
import { renderMarkdownSummary } from "../../../src/render/run/markdown.js";
import { EFFECTS, type Effect } from "../world/faults.js";
import { codesOf, ROUTES } from "../world/routes.js";
import { World } from "../world/world.js";
import { neighbour, newWorld, shop, stray } from "./shop.js";

const FN = `resource "shop_fn" "a" { name = "orders" }\n`;
const NET = `resource "shop_net" "a" { name = "net" }\n`;
const LOG = `resource "shop_log" "a" { name = "audit" }\n`;
const SWEEP = { sweep: true, retryForMs: 60_000 };
const TAG = { env: "pr-7" };

async function built(config: string) {
  const world = newWorld(config);
  expect((await world.run(apply)).ok).toBe(true);
  return world;
}

async function withLog(config = FN) {
  const world = await built(config);
  stray(world, "log", { name: "/fn/orders" });
  return world;
}

const inNet = (world: World) => [world.cloud.named("net")!.values.id];
const left = ({ leftovers }) => leftovers.left.map(({ id, evidence, heldBack }) => [id, evidence.kind, heldBack]);
const words = ({ leftovers }) => renderLeftovers(leftovers, { color: false });

/** Does something else to the cloud just after a call. */
const then =
  (act: () => unknown): Effect =>
  async (proceed) => {
    const values = await proceed();
    act();
    return values;
  };

describe("naming", () => {
  test("a sweep that finds nothing says what it never looks for", async () => {
    const leftovers = { ...shop.table!.leftovers!, neverSearched: KUBERNETES_LEFTOVERS.neverSearched };
    const world = new World([{ ...shop, table: { ...shop.table!, leftovers } }]).write(`provider "shop" {}`);
    const result = await world.run(sweep, { tags: TAG });
    expect([result.ok, words(result)]).toEqual([
      true,
      expect.stringContaining("Not searched:\n  shop: custom resources"),
    ]);
    expect(JSON.parse(renderReceipt(result)).leftovers.searches[0].not_searched).toMatchObject([
      { what: "custom resources", failed: false },
    ]);
  });

  test("destroy names a leftover and leaves it, and so does leaks on another machine", async () => {
    const world = await withLog();
    const result = await world.run(destroy);
    expect([result.ok, left(result)]).toEqual([true, [["/fn/orders", "derived", undefined]]]);
    expect(result.leftovers!.searches).toMatchObject([{ where: { account: "main" }, notSearched: [] }]);
    expect(result.report!.counts).toMatchObject({ deleted: 1, left: 0, leftovers: 1 });

    const elsewhere = world.fork().write("");
    elsewhere.disk.files.clear();
    const found = await elsewhere.run(leaks);
    expect([found.ok, left(found)]).toEqual([true, left(result)]);
    expect(world.cloud.names()).toEqual(["/fn/orders"]);
  });

  test("a search that fails is no all clear, and fails a sweep and leaks", async () => {
    const world = (await built(FN)).inject({ action: "import", name: "/fn/orders", effect: EFFECTS.denied });
    const result = await world.run(destroy);
    expect(result.ok).toBe(true);
    expect(words(result)).toMatch(/Not searched:[^]*permission denied[^]*did not finish/);
    expect(words(result)).not.toContain("nothing left");
    expect(codesOf(await world.run(destroy, SWEEP))).toEqual(["not-searched"]);
    expect(codesOf(await world.run(leaks))).toEqual(["not-searched"]);
  });

  test("a service that never answers holds a destroy up only briefly", async () => {
    const world = (await built(FN)).inject({ action: "import", name: "orders", effect: () => new Promise(() => {}) });
    const began = world.clock.now();
    expect(words(await world.run(destroy))).toContain("no answer came");
    expect(world.clock.now() - began).toBeLessThan(30_000);
  });

  test("one object that crashes the provider hides no other", async () => {
    const world = (await built(FN)).inject({ action: "read", name: "bad", effect: EFFECTS.crashBefore });
    for (const name of ["a", "bad", "c"]) stray(world, "lb", { name, tags: TAG });
    const result = await world.run(destroy, { ...SWEEP, tags: TAG });
    expect([codesOf(result), world.cloud.names()]).toEqual([["leftover-not-swept"], ["bad"]]);
  });

  test("a blocker is named at the first refusal", async () => {
    const world = await built(NET);
    neighbour(world, "vm", { name: "tenant", holds: inNet(world) });
    const [began, heard] = [world.clock.now(), [] as unknown[]];
    const onEvent = (event) =>
      event.type === "step-blocked" && heard.push([event.blockers, world.clock.now() - began < 5000]);
    expect(left(await world.run(destroy, { onEvent }))).toEqual([["tenant", "inside", "it is running"]]);
    expect(heard).toEqual([[[{ id: "tenant" }], true]]);
  });

  test("a secret name is not kept as evidence, and that is said", async () => {
    const world = await built(`resource "shop_fn" "a" { name = sensitive("swordfish") }`);
    const result = await world.run(destroy);
    expect(words(result)).toContain("its name is a secret");
    expect(String(world.states.get("terraform.tfstate")!.content) + renderReceipt(result)).not.toContain("swordfish");
  });

  test("the receipt, the report and the CI summary show the same", async () => {
    const world = await withLog(`${FN} resource "shop_cluster" "a" { name = "k" }`);
    neighbour(world, "disk", { name: "data", tags: { cluster: "k" } });
    const result = await world.run(destroy, SWEEP);
    expect(JSON.parse(renderReceipt(result))).toMatchObject({
      ok: true,
      deleted: [{ address: "shop_cluster.a" }, { address: "shop_fn.a", id: "orders" }],
      left: [],
      leftovers: {
        swept: [{ type: "shop_log", id: "/fn/orders", evidence: { kind: "derived", of: "shop_fn.a" } }],
        left: [{ id: "data", only_named: "it may hold data" }],
        searches: [{ where: { account: "main" } }],
        search_finished: true,
      },
    });
    for (const text of [JSON.stringify(gather(result).leftovers), renderMarkdownSummary("title", result)]) {
      expect(text).toMatch(/Swept[^]*\/fn\/orders[^]*Left in the cloud[^]*data[^]*account main/);
    }
  });
});

describe("sweeping", () => {
  test.each(Object.entries(ROUTES))(
    "%s: a leftover goes after its owner, and before its container",
    async (_, route) => {
      const world = await withLog(FN + NET);
      stray(world, "nic", { name: "idle", holds: inNet(world) });
      expect(codesOf(await route(world, { ...SWEEP, mode: "destroy" }))).toEqual([]);
      const order = world.calls.filter(({ action }) => action === "delete").map(({ name }) => name);
      expect(order.filter((name) => name.includes("orders"))).toEqual(["orders", "/fn/orders"]);
      expect(order.filter((name) => !name.includes("orders"))).toEqual(["idle", "net"]);
    },
  );

  test("a leftover that cannot be deleted does not enter state", async () => {
    const world = (await withLog()).inject({ action: "delete", name: "/fn/orders", effect: EFFECTS.inUse });
    expect((await world.run(destroy, SWEEP)).ok).toBe(false);
    expect(world.state().objects.size).toBe(0);
  });

  test.each([
    ["cannot be deleted", FN, { action: "delete", name: "orders", effect: EFFECTS.denied }],
    ["is kept", FN.replace("}", "\n locked = true\n}").replace("{", "{\n"), undefined],
  ] as const)("what an owner that %s has made stays", async (_, config, fault) => {
    const world = (await withLog(config)).inject(...(fault ? [fault] : []));
    expect(left(await world.run(destroy, { ...SWEEP, keepProtected: true }))).toEqual([]);
    expect(world.cloud.names()).toEqual(["/fn/orders", "orders"]);
  });

  test("guards hold for a leftover", async () => {
    const world = await built(FN);
    stray(world, "log", { name: "/fn/orders", locked: true });
    expect(codesOf(await world.run(destroy, SWEEP))).toEqual(["protected"]);
    const kept = await world.run(destroy, { ...SWEEP, keepProtected: true });
    expect([kept.ok, kept.rounds!.length, kept.leftovers!.left[0]!.heldBy]).toEqual([true, 1, "guard"]);
    expect((await world.run(destroy, { ...SWEEP, unprotect: [`shop_log.leftover["/fn/orders"]`] })).ok).toBe(true);
    expect(world.cloud.names()).toEqual([]);
  });

  test("one that keeps coming back is named within -retry-for", async () => {
    const world = await built(LOG);
    world.inject({ action: "delete", name: "audit", effect: then(() => stray(world, "log", { name: "audit" })) });
    const began = world.clock.now();
    const result = await world.run(destroy, SWEEP);
    expect([codesOf(result), left(result)]).toEqual([["leftover-returns"], [["audit", "alive-again", undefined]]]);
    expect(world.clock.now() - began).toBeLessThan(70_000);
  });

  test("what turns up later needs a second approval, which a saved plan does not give", async () => {
    const world = await built(FN);
    const [saved, asked] = [world.fork(), [] as string[][]];
    for (const each of [world, saved]) {
      each.inject({ action: "delete", name: "orders", effect: then(() => stray(each, "log", { name: "/fn/orders" })) });
    }
    const approve = async ({ changes }) => asked.push(changes.map(({ key }) => key)) === 1;
    expect(codesOf(await world.run(destroy, { ...SWEEP, approve }))).toEqual(["leftover-not-swept"]);
    expect(asked).toEqual([["shop_fn.a"], [`shop_log.leftover["/fn/orders"]`]]);
    expect(codesOf(await ROUTES.saved(saved, { ...SWEEP, mode: "destroy" }))).toEqual(["leftover-not-swept"]);
    expect([world.cloud.names(), saved.cloud.names()]).toEqual([["/fn/orders"], ["/fn/orders"]]);
  });

  test("a later round of a partial plan takes in no more of state", async () => {
    const world = await built(FN + LOG);
    world.inject({ action: "delete", name: "orders", effect: then(() => stray(world, "log", { name: "/fn/orders" })) });
    await world.run(plan, { ...SWEEP, mode: "destroy", targets: ["shop_fn.a"], out: "p" });
    expect((await world.run(apply, { planFile: "p", approve: async () => true })).ok).toBe(true);
    expect([world.cloud.names(), [...world.state().objects.keys()]]).toEqual([["audit"], ["shop_log.a"]]);
  });

  test("a blocker that comes free during the run is swept without waiting for -retry-for", async () => {
    const world = await built(`${NET} resource "shop_fn" "a" {\n name = "orders"\n holds = [shop_net.a.id]\n}`);
    const nic = stray(world, "nic", { name: "nic", holds: inNet(world), attached: true });
    const detach = () => world.cloud.put({ ...nic, values: { ...nic.values, attached: false } });
    world.inject({ action: "delete", name: "orders", effect: then(detach) });
    const began = world.clock.now();
    const result = await world.run(destroy, { sweep: true });
    expect([result.ok, result.report!.counts.deleted, world.cloud.names()]).toEqual([true, 3, []]);
    expect(world.clock.now() - began).toBeLessThan(60_000);
  });
});

describe("evidence is checked again", () => {
  const changes: [string, (world: World) => unknown][] = [
    ["its owner's name is taken", (world) => neighbour(world, "fn", { name: "orders" })],
    ["someone tags it", (world) => neighbour(world, "log", { name: "/fn/orders", tags: { team: "other" } })],
    [
      "the account is another",
      (world) => (world.env.SIM_ACCOUNT = neighbour(world, "log", { name: "/fn/orders" }, "other").place),
    ],
  ];

  describe.each(changes)("when %s", (_, change) => {
    test.each(["before the plan", "after the plan"])("%s", async (when) => {
      const world = await withLog();
      await world.run(destroy);
      if (when === "before the plan") change(world);
      await world.run(plan, { ...SWEEP, mode: "destroy", out: "p" });
      if (when === "after the plan") change(world);
      await world.run(apply, { planFile: "p", approve: async () => true });
      expect(world.cloud.deleted.map(({ values }) => values.name)).toEqual(["orders"]);
    });
  });

  test("an interface that was attached after the plan stays", async () => {
    const world = await built(NET);
    const values = stray(world, "nic", { name: "nic", holds: inNet(world) }).values;
    const approve = async () => Boolean(neighbour(world, "nic", { ...values, attached: true }));
    expect(codesOf(await world.run(destroy, { ...SWEEP, approve }))).toEqual(["leftover-changed"]);
    expect(world.cloud.names()).toEqual(["net", "nic"]);
  });
});

describe("what is spared", () => {
  const tagged = (more = "") => `resource "shop_log" "a" {\n name = "audit"\n tags = { env = "pr-7" }\n${more}\n}\n`;
  const REMOVED = `provider "shop" {}\nremoved {\n from = shop_log.a\n lifecycle { destroy = false }\n}`;

  test.each<[string, string, (world: World) => Promise<unknown>]>([
    [
      "skip_destroy",
      tagged("skip_destroy = true"),
      (world) => world.inject({ action: "delete", name: "audit", tries: [1], effect: async () => null }).run(destroy),
    ],
    ["an earlier removed block", tagged(), (world) => world.write(REMOVED).run(apply)],
    ["state rm", tagged(), (world) => world.run(removeState, { addresses: ["shop_log.a"] })],
  ])("%s, even with its tag typed", async (_, config, letGo) => {
    const world = await built(config);
    await letGo(world);
    world.write(`provider "shop" {}`);
    stray(world, "log", { name: "stray", tags: TAG });
    for (const result of [await world.run(destroy, { ...SWEEP, tags: TAG }), await world.run(sweep, { tags: TAG })]) {
      expect([result.ok, left(result), world.cloud.names()]).toEqual([true, [], ["audit"]]);
    }
  });

  test("it is reported without an id that repeats another object's secret", async () => {
    const world = await built(`
      resource "terraform_data" "copy" { input = sensitive("s3cr3t-text") }
      resource "shop_log" "a" {
        name = "for-\${terraform_data.copy.output}"
        skip_destroy = true
      }
      resource "shop_log" "b" {
        name = "audit"
        skip_destroy = true
      }`);
    const result = await world.run(destroy);
    const ids = Object.fromEntries(result.leftovers!.kept.map(({ address, id }) => [address, id]));
    expect(ids).toStrictEqual({ "shop_log.a": undefined, "shop_log.b": "audit" });
    expect(renderReceipt(result)).not.toContain("s3cr3t");
  });

  test("what the stack only reads", async () => {
    const world = await withLog(`${FN} data "shop_log" "a" { name = "/fn/orders" }`);
    for (const run of [1, 2]) expect([run, left(await world.run(destroy, SWEEP))]).toEqual([run, []]);
    expect(world.cloud.names()).toEqual(["/fn/orders"]);
  });

  test("what a workspace may have made since, when its state cannot be read", async () => {
    const world = await built(LOG);
    await world.run(destroy);
    await world.run(newWorkspace, { name: "next" });
    await world.run(apply, { workspace: "next" });
    world.states.get("terraform.tfstate.d/next/terraform.tfstate")!.content = Buffer.from("{ damaged");
    const result = await world.run(destroy, { ...SWEEP, workspace: "default" });
    const why = "the state of the workspace next cannot be read, and may have it";
    expect(left(result)).toEqual([["audit", "alive-again", why]]);
    expect(world.cloud.names()).toEqual(["audit"]);
  });

  test("what another workspace has made since, under the same name", async () => {
    const world = await built(LOG);
    await world.run(destroy);
    expect((await world.run(newWorkspace, { name: "next" })).ok).toBe(true);
    await world.run(apply, { workspace: "next" });
    const result = await world.run(destroy, { ...SWEEP, workspace: "default" });
    expect(left(result)).toEqual([["audit", "alive-again", "the workspace next has it in its state"]]);
    expect(world.cloud.names()).toEqual(["audit"]);
  });

  test("what has the typed tag in another account than the stack's", async () => {
    const world = await built(FN);
    await world.run(destroy);
    world.env.SIM_ACCOUNT = neighbour(world, "log", { name: "theirs", tags: TAG }, "other").place;
    expect(codesOf(await world.run(destroy, { ...SWEEP, tags: TAG }))).toEqual(["not-searched"]);
    expect(world.cloud.names()).toEqual(["theirs"]);
  });

  test("the id of an object that someone else had deleted", async () => {
    const world = await built(LOG + NET);
    world.cloud.remove(world.cloud.named("audit")!);
    await world.run(destroy);
    neighbour(world, "log", { name: "audit" });
    expect(left(await world.run(destroy, SWEEP))).toEqual([]);
    expect(world.cloud.names()).toEqual(["audit"]);
  });
});

describe("a create of unknown outcome", () => {
  const CONFIG = `${LOG} resource "shop_net" "a" {\n name = "net"\n size = 2\n tags = { team = "shop" }\n depends_on = [shop_log.a]\n}`;
  const alike = { name: "net", size: 2, tags: { team: "shop" } };

  async function killed(effect: Effect, config = CONFIG) {
    const world = newWorld(config).inject({ action: "create", name: "net", effect });
    expect((await world.run(apply)).ok).toBe(false);
    return world.inject();
  }

  test.each([
    ["with others in state", CONFIG],
    ["alone", CONFIG.replace(LOG, "").replace(/depends_on.*/, "")],
  ])("%s: its only match is named, then swept", async (_, config) => {
    const world = await killed(EFFECTS.crashAfter, config);
    const others = [{ size: 3 }, { tags: { team: "other" } }].map((one) =>
      neighbour(world, "net", { ...alike, ...one }),
    );
    const named = await world.run(destroy);
    expect([codesOf(named), left(named)]).toEqual([
      ["create-outcome-unknown"],
      [["net:main/net.1", "create", undefined]],
    ]);
    expect(codesOf(await world.run(destroy, SWEEP))).toEqual([]);
    expect(world.cloud.all()).toEqual(others);
  });

  test("one of two matches is never swept", async () => {
    const world = await killed(EFFECTS.crashAfter);
    neighbour(world, "net", alike);
    expect(codesOf(await world.run(destroy, SWEEP))).toEqual(["create-outcome-unknown"]);
    expect(world.cloud.names()).toEqual(["net", "net"]);
  });

  test("with no match it is settled, but not by a listing that failed or in another account", async () => {
    const world = await killed(EFFECTS.crashBefore);
    world.inject({ action: "list", name: "shop_net", effect: EFFECTS.denied });
    expect(codesOf(await world.run(destroy))).toEqual(["create-outcome-unknown"]);
    world.inject().env.SIM_ACCOUNT = neighbour(world, "net", alike, "other").place;
    expect(codesOf(await world.run(destroy, SWEEP))).toEqual(["create-outcome-unknown", "not-searched"]);
    world.env.SIM_ACCOUNT = undefined;
    expect([codesOf(await world.run(destroy)), world.cloud.names()]).toEqual([[], ["net"]]);
  });
});

describe("sweep", () => {
  test("covers each provider block, also of a provider without a table, and leaves state alone", async () => {
    const world = await built(`
      provider "shop" {
        for_each = toset(["main", "second"])
        alias    = "each"
        account  = each.key
      }
      resource "bare_item" "a" {
        name = "in state"
        tags = { env = "pr-7" }
      }
      output "a" { value = bare_item.a.id }`);
    for (const place of ["main", "second", "third"]) neighbour(world, "vm", { name: place, tags: TAG }, place);
    for (const env of ["pr-7", "pr-70"]) world.addForeign("server", "bare_item", { name: env, tags: { env } });
    expect(codesOf(await world.run(sweep, { tags: TAG }))).toEqual([]);
    expect(world.cloud.names()).toEqual(["in state", "pr-70", "third"]);
    expect([[...world.state().objects.keys()], [...world.state().outputs.keys()]]).toEqual([["bare_item.a"], ["a"]]);
  });

  test.each([
    [sweep, { tags: {} }],
    [sweep, { tags: { env: "" } }],
    [destroy, { tags: TAG }],
    [destroy, { sweep: true, tags: TAG, targets: ["shop_fn.a"] }],
    [apply, { sweep: true }],
  ])("refuses options that would reach too far or do nothing: %# %j", async (command, options) => {
    const world = await built(FN);
    expect([codesOf(await world.run(command as typeof apply, options)), world.cloud.deleted]).toEqual([
      ["invalid-option"],
      [],
    ]);
  });
});
