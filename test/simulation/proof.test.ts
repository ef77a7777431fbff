// Nothing is deleted, dropped or called gone without proof, for a provider that the engine has never heard of too.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { apply, destroy, importObject, leaks, plan, refresh } from "../../src/api.js";
import { BOOL, mapType, STRING } from "../../src/values/types.js";
import { failWith } from "./world/faults.js";
import { forEachSeed } from "./world/random.js";
import { codesOf, ROUTES, type Route } from "./world/routes.js";
import { computed, optional, type Service } from "./world/service.js";
import { bare, item, sim, thing } from "./world/services.js";
import { World } from "./world/world.js";

const uuidOf = (text: string) =>
  createHash("md5")
    .update(text)
    .digest("hex")
    .replace(/(.{8})(.{4}).(.{3})(.{4})(.{12})/, "$1-$2-4$3-$4-$5");

/** As `bare`, but a token may choose the account, and a `bare_key` has an id that its server makes up. */
const server: Service = {
  ...bare,
  settings: {
    ...bare.settings,
    token: { ...optional(), sensitive: true },
    role: optional(),
    sslrootcert: optional(),
    timeout: optional(),
    default_tags: optional(mapType(STRING)),
  },
  placeOf(settings, env) {
    const place = bare.placeOf(settings, env);
    return (settings.token ?? env.BARE_TOKEN) === "stranger"
      ? "stranger"
      : place.replace(/^address-.*|^alias$/, "server");
  },
  kinds: {
    bare_item: { ...item, attributes: { ...item.attributes, skip_destroy: optional(BOOL) } },
    bare_key: { ...item, create: ({ uid }) => ({ id: uuidOf(uid) }) },
  },
};

/** A `sim_address` only leads to the server, which lives outside the stack. */
const cloud: Service = {
  ...sim,
  kinds: {
    ...sim.kinds,
    sim_address: {
      ...thing,
      attributes: { ...thing.attributes, ip: computed() },
      create: ({ uid }) => ({ id: `sim:${uid}`, ip: `address-${uid}` }),
    },
  },
};

const ITEMS = `resource "bare_item" "a" { name = "a" }\nresource "bare_item" "b" { name = "b" }\n`;
const KEY = `resource "bare_key" "k" { name = "k" }\n`;
const DESTROY = { mode: "destroy", retryForMs: 0 } as const;
const routes = Object.entries(ROUTES);

async function applied(config: string, env = {}) {
  const world = new World([server, cloud]).write(config);
  world.env = { ...env };
  expect(await world.run(apply)).toMatchObject({ ok: true, diagnostics: [] });
  return world;
}

/** As a stock engine leaves it. */
function dropRecord(world: World) {
  const stored = world.states.get("terraform.tfstate")!;
  stored.content = Buffer.from(JSON.stringify({ ...JSON.parse(stored.content!.toString()), rewild: undefined }));
  return world;
}

const keys = (world: World) => [...world.state().objects.keys()].sort();
const stateText = (world: World) => world.states.get("terraform.tfstate")!.content!.toString();
const remove = (world: World, ...names: string[]) =>
  names.forEach((name) => world.cloud.remove(world.cloud.named(name)!));
const namesakes = (world: World, ...names: string[]) =>
  names.forEach((name) => world.addForeign("other", "bare_item", { name }));

/** Plans as `-replace` would, which `-all` does not take. */
const withNewZone = (world: World) =>
  world.write(world.files["main.tf"]!.replace(/name = "db"[^}]*/, `\nname = "db"\nzone = "${world.calls.length}"\n`));

async function leaksSince(world: World, earlier: string) {
  world.write({ ...world.files, "earlier.tfstate": earlier });
  return (await world.run(leaks, { files: ["earlier.tfstate"] })).leaks!;
}

async function expectStop(world: World, code: string, run: () => ReturnType<Route>) {
  const [before, alive] = [stateText(world), world.cloud.all()];
  const result = await run();
  expect(codesOf(result)).toEqual([code]);
  expect([result.ok, stateText(world), world.cloud.all()]).toEqual([false, before, alive]);
  return result.diagnostics.map(({ detail }) => detail).join("\n");
}

describe.each(routes)("%s", (_, route) => {
  test.each([true, false])("namesakes on a second server are left alone, with refresh %s", async (refreshes) => {
    const world = await applied(ITEMS);
    namesakes(world, "a", "b");
    world.env.BARE_ENDPOINT = "other";
    const said = await expectStop(world, "scope-changed", () => route(world, { ...DESTROY, refresh: refreshes }));
    expect(said).toMatch(/the environment variable BARE_ENDPOINT[^]*bare_item\.a[^]*-accept-scope=bare/);
  });

  test.each([true, false])("without a record, one missing object stops it, with refresh %s", async (refreshes) => {
    const world = dropRecord(await applied(ITEMS));
    namesakes(world, "a");
    world.env.BARE_ENDPOINT = "other";
    const said = await expectStop(world, "not-proved", () => route(world, { ...DESTROY, refresh: refreshes }));
    expect(said).toContain("bare_item.b");
    expect(said).not.toContain("bare_item.a");
  });

  test("objects that were really deleted stop nothing, on another machine too", async () => {
    const world = await applied(ITEMS, { BARE_TIMEOUT: "1", CI_JOB_TOKEN: "1" });
    remove(world, "a", "b");
    world.env = { BARE_TIMEOUT: "2", CI_JOB_TOKEN: "2", HOME: "/elsewhere", BUILD_ENDPOINT: "x" };
    expect((await route(world, DESTROY)).report?.counts.alreadyGone).toBe(2);
    expect(stateText(world)).not.toContain("scopes");
  });

  test("a witness proves the server at a new address, and without a record", async () => {
    for (const world of [await applied(ITEMS + KEY), dropRecord(await applied(ITEMS + KEY))]) {
      remove(world, "a");
      world.env.BARE_ENDPOINT = "alias";
      expect((await route(world, DESTROY)).ok).toBe(true);
      expect(world.cloud.names()).toEqual([]);
    }
  });

  test("without a record it goes on while all is found, and an apply records", async () => {
    const world = dropRecord(await applied(ITEMS));
    expect(codesOf(await route(world))).toEqual([]);
    remove(world, "a", "b");
    expect((await route(world, DESTROY)).ok).toBe(true);
  });

  test("replacing an address replaces nothing behind it", async () => {
    const world = await applied(`resource "sim_address" "db" { name = "db" }
      provider "bare" { endpoint = sim_address.db.ip }\n${ITEMS}`);
    expect((await route(withNewZone(world))).ok).toBe(true);
    expect(world.cloud.deleted.map(({ type }) => type)).toEqual(["sim_address"]);
  });

  test("objects that are out of reach do not go with an address", async () => {
    const world = await applied(`resource "sim_address" "db" { name = "db" }
      provider "bare" { endpoint = sim_address.db.ip }\n${ITEMS}`);
    world.inject(
      { action: "read", name: "a", effect: failWith("connection refused") },
      { action: "read", name: "b", effect: failWith("connection refused") },
    );
    expect((await route(world, DESTROY)).ok).toBe(false);
    expect([keys(world).length, world.cloud.deleted]).toEqual([3, []]);
  });

  test("objects are made again on the server that replaces theirs, which is then the recorded one", async () => {
    const world = await applied(`resource "sim_server" "db" { name = "db" }
      provider "bare" { endpoint = sim_server.db.endpoint }\n${ITEMS}`);
    expect(codesOf(await route(withNewZone(world)))).toEqual([]);
    expect(world.cloud.named("a")?.place).toBe(world.cloud.named("db")?.values.endpoint);
    expect(codesOf(await route(world, DESTROY))).toEqual([]);
  });

  test("an object with skip_destroy is not counted as deleted", async () => {
    const world = await applied(`${ITEMS} resource "bare_item" "c" {\nname = "c"\nskip_destroy = true\n}`);
    world.inject({ action: "delete", name: "c", effect: async () => null });
    const earlier = stateText(world);
    const { report } = await route(world, DESTROY);
    expect(report?.counts).toMatchObject({ deleted: 2, forgotten: 1 });
    expect(report?.results.flatMap(({ step }) => step.change.leftAlive ?? [])).toEqual(["skip_destroy = true"]);
    const found = (await leaksSince(world, earlier)).filter(({ status }) => status !== "gone");
    expect(found).toMatchObject([{ address: "bare_item.c", status: "alive", released: true }]);
  });

  test("a provider gains settings from a resource that is yet to be made", async () => {
    const world = await applied(ITEMS);
    world.write(`resource "sim_thing" "new" { name = "new" }
      provider "bare" {\ntoken = sim_thing.new.id\ndefault_tags = { a = sim_thing.new.id }\n}\n${ITEMS}`);
    expect(codesOf(await route(world))).toEqual([]);
    expect([world.cloud.names(), world.cloud.deleted]).toEqual([["a", "b", "new"], []]);
  });
});

async function actionOnReplacing(world: World, address: string) {
  const planned = await world.run(plan, { replace: [address] });
  return planned.plan?.changes.find(({ key }) => key === "bare_item.a")?.action;
}

test.each([
  ["db10", "no-op"],
  ["old-db1", "no-op"],
  ["db1.example.com", "no-op"],
  ["tcp://db1:5432/app", "delete-then-create"],
])("a server that holds %s, when db1 is looked up by its name, means %s", async (held, action) => {
  const kinds = { sim_server: { ...thing, attributes: { url: computed() }, create: () => ({ url: held }) } };
  const sim_host = { attributes: { of: optional(), host: computed() }, read: () => ({ host: "db1" }) };
  const world = new World([server, { ...sim, kinds, dataSources: { ...sim.dataSources, sim_host } }]);
  world.write(`resource "sim_server" "db" { name = "db" }
    data "sim_host" "db" { of = sim_server.db.name }
    provider "bare" { endpoint = data.sim_host.db.host }\n${ITEMS}`);
  await world.run(apply);
  expect(await actionOnReplacing(world, "sim_server.db")).toBe(action);
});

test.each([
  ['"ca.pem"', "delete-then-create"],
  ['file("ca.pem")', "delete-then-create"],
  ['"other.pem"', "no-op"],
])("a server that scripts make is known by sslrootcert = %s: %s", async (setting, action) => {
  const pem = (body: string) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`;
  const config = `resource "terraform_data" "db" {
      input = file("ca.pem")
      provisioner "local-exec" {\nwhen = destroy\ncommand = "true"\n}
    }
    provider "bare" {\nendpoint = "address-\${terraform_data.db.id}"\nsslrootcert = ${setting}\n}\n${ITEMS}`;
  const world = new World([server]).write({ "main.tf": config, "ca.pem": pem("AA"), "other.pem": pem("BB") });
  await world.run(apply);
  expect(await actionOnReplacing(world, "terraform_data.db")).toBe(action);
});

test("an apply and a refresh stop too", async () => {
  const world = await applied(ITEMS);
  world.env.BARE_ENDPOINT = "other";
  await expectStop(world, "scope-changed", () => world.run(apply));
  await expectStop(world, "scope-changed", () => world.run(refresh));
});

test("a saved plan is applied only where it was made, whatever state records", async () => {
  const world = dropRecord(await applied(ITEMS));
  namesakes(world, "a", "b");
  await world.run(plan, { mode: "destroy", targets: ["bare_item.a"], out: "saved.plan" });
  world.env.BARE_ENDPOINT = "other";
  await expectStop(world, "scope-changed", () => world.run(apply, { planFile: "saved.plan" }));
  world.env = {};
  expect((await world.run(apply, { planFile: "saved.plan" })).ok).toBe(true);
});

test.each(routes.slice(0, 2))("%s: a run that has not read every object records nothing", async (_, route) => {
  const world = dropRecord(await applied(ITEMS)).write(`${ITEMS} resource "bare_item" "c" { name = "c" }`);
  world.env.BARE_ENDPOINT = "other";
  expect((await route(world, { targets: ["bare_item.c"] })).ok).toBe(true);
  await expectStop(world, "not-proved", () => route(world, DESTROY));
});

test("a new secret is enough only while something is found, and state does not hold it", async () => {
  const world = await applied(ITEMS, { BARE_TOKEN: "first-secret" });
  expect(stateText(world)).toMatch(/"credentials": ?"scrypt:[\da-f]{5}"/);
  world.env.BARE_TOKEN = "stranger";
  await expectStop(world, "not-proved", () => world.run(destroy));
  world.env.BARE_TOKEN = "second-secret";
  remove(world, "a");
  expect((await world.run(destroy)).ok).toBe(true);
});

test("an endpoint that is sensitive is no mere secret", async () => {
  const config = (place: string) => `provider "bare" { endpoint = sensitive("${place}") }\n${ITEMS}`;
  const world = await applied(config("server"));
  namesakes(world, "a", "b");
  world.write(config("other"));
  expect(await expectStop(world, "scope-changed", () => world.run(destroy))).toContain(
    "the setting endpoint at main.tf",
  );
});

test("an apply with the same inputs writes no state, and a value may move from the environment to the block", async () => {
  const world = await applied(ITEMS, { BARE_ENDPOINT: "server" });
  const before = stateText(world);
  world.env = {};
  expect(codesOf(await world.write(`provider "bare" { endpoint = "server" }\n${ITEMS}`).run(apply))).toEqual([]);
  expect(stateText(world)).toBe(before);
});

test("an object that moves to another configuration of the provider is held to the old one's inputs", async () => {
  const config = (place: string) => `provider "bare" {\nalias = "second"\nendpoint = "${place}"\n}
    resource "bare_item" "a" {\nname = "a"\nprovider = bare.second\n}`;
  const world = await applied(`resource "bare_item" "a" { name = "a" }`, { BARE_ENDPOINT: "server" });
  namesakes(world, "a");
  await expectStop(world, "scope-changed", () => world.write(config("other")).run(destroy));
  expect((await world.write(config("server")).run(destroy)).ok).toBe(true);
});

test("only the flag that names the provider, or a yes, answers the stop", async () => {
  const world = await applied(ITEMS);
  world.env.BARE_ENDPOINT = "alias";
  const asked: string[] = [];
  const answer =
    (yes: boolean) =>
    async ({ provider, problem }) =>
      asked.push(`${provider} ${problem.code}`) > 0 && yes;
  await expectStop(world, "scope-changed", () =>
    world.run(apply, { acceptScope: ["sim"], confirmScope: answer(false) }),
  );
  expect((await world.fork().run(destroy, { confirmScope: answer(true) })).ok).toBe(true);
  expect(asked).toEqual(["bare scope-changed", "bare scope-changed"]);
  expect((await world.run(apply, { acceptScope: ["bare"] })).ok).toBe(true);
  expect((await world.run(destroy)).ok).toBe(true);
});

test("a saved plan needs no second answer for the objects that it was told are gone", async () => {
  const world = dropRecord(await applied(ITEMS));
  remove(world, "a", "b");
  expect(codesOf(await ROUTES.saved(world, { acceptScope: ["bare"] }))).toEqual(["all-objects-gone"]);
  expect(world.cloud.names()).toEqual(["a", "b"]);
});

test("an import records where its object is", async () => {
  const world = new World([server]).write(ITEMS);
  namesakes(world, "a");
  world.env.BARE_ENDPOINT = "other";
  await world.run(importObject, { address: "bare_item.a", id: "a" });
  world.env = {};
  await expectStop(world, "scope-changed", () => world.run(destroy));
});

test("leaks asks where the objects were, not where the provider has been since", async () => {
  const world = await applied(ITEMS);
  const earlier = stateText(world);
  world.env.BARE_ENDPOINT = "other";
  expect((await world.run(destroy, { acceptScope: ["bare"] })).ok).toBe(true);
  await world.write(KEY).run(apply);
  const statuses = async () => (await leaksSince(world, earlier)).map(({ status }) => status);
  expect(await statuses()).toEqual(["unknown", "unknown"]);
  world.env = {};
  expect(await statuses()).toEqual(["alive", "alive"]);
});

test("a destroy neither needs nor asks for a variable that only tags use", async () => {
  const world = new World([server]).write(
    `variable "commit" {}\nprovider "bare" { default_tags = { a = var.commit } }\n${ITEMS}`,
  );
  await world.run(apply, { variables: { commit: "1" } });
  expect(codesOf(await world.run(destroy, { ask: () => expect.unreachable() }))).toEqual([]);
  expect(world.cloud.names()).toEqual([]);
});

test("an endpoint from a new resource is never left to its default", async () => {
  const world = await applied(ITEMS);
  world.write(
    `resource "sim_address" "db" { name = "db" }\nprovider "bare" { endpoint = sim_address.db.ip }\n${ITEMS}`,
  );
  const { diagnostics } = await world.run(apply);
  expect(diagnostics.flatMap(({ next = [] }) => next)[0]?.words).toEqual(["apply", "-target=sim_address.db"]);
  expect(world.cloud.names()).toEqual(["a", "b"]);
});

test("no foreign object is deleted, and no live one leaves state", () =>
  forEachSeed(60, async (random) => {
    const behindAddress = random.chance(0.4);
    const provider = `resource "sim_address" "db" { name = "db" }\nprovider "bare" { endpoint = sim_address.db.ip }\n`;
    const objects = ITEMS + (random.chance(0.4) ? KEY : "");
    const world = await applied((behindAddress ? provider : "") + objects);
    const isRecorded = random.chance(0.6);
    if (!isRecorded) dropRecord(world);
    // Without a record, a server that has every name cannot be told from the right one.
    namesakes(world, ...["a", "b"].filter((name) => (isRecorded || name === "a") && random.chance(0.7)));
    if (random.chance(0.3)) remove(world, "a");
    for (let round = 0; round < 3; round++) {
      const place = random.pick([undefined, "other", "alias"]);
      const isOverridden = behindAddress && place === "other";
      world.env = { BARE_ENDPOINT: place };
      world.write(
        (behindAddress ? provider.replace("sim_address.db.ip", isOverridden ? '"other"' : "$&") : "") + objects,
      );
      const mode = random.pick(["destroy", "refresh-only", "normal"] as const);
      if (mode === "normal") withNewZone(world);
      await random.pick(routes)[1](world, {
        mode,
        retryForMs: 0,
        refresh: mode === "refresh-only" || random.chance(0.7),
      });
      const held = [...world.state().objects.values()].map(({ attributes }) => JSON.parse(attributes!).uid);
      expect(world.cloud.deleted.filter(({ foreign }) => foreign)).toEqual([]);
      expect(world.cloud.all().filter(({ foreign, values }) => !foreign && !held.includes(values.uid))).toEqual([]);
      if (held.length === 0) return;
    }
  }));
