// Workspaces that are reaped together share provider processes, and must not suffer each other's faults.
import { expect, test } from "vitest";
import { apply, reap } from "../../src/api.js";
import { sleep } from "../../src/base/clock.js";
import { EFFECTS } from "./world/faults.js";
import { World } from "./world/world.js";

const NAMES = ["pr-1", "pr-2", "pr-3", "pr-4"];
const ANY_AGE = { workspaces: ["pr-*"], olderThanMs: 0 };

async function built(account: string) {
  const world = new World().write(`
    provider "sim" { account = ${account} }
    resource "sim_thing" "a" {
      count = 2
      name  = "\${terraform.workspace}-\${count.index}"
    }`);
  for (const workspace of NAMES) expect((await world.run(apply, { workspace })).ok).toBe(true);
  world.calls.length = 0;
  return world;
}

test.each([
  ['"shared"', 1],
  ['terraform.workspace == "pr-1" ? "own" : "shared"', 2],
])("with the account %s, %i processes plan and as many delete", async (account, processes) => {
  const world = await built(account);
  expect((await world.run(reap, ANY_AGE)).ok).toBe(true);
  expect(world.cloud.names()).toEqual([]);
  expect(world.calls.filter(({ action }) => action === "configure")).toHaveLength(2 * processes);
});

test.each(["expired", "crashBefore", "crashAfter", "denied", "inUse"] as const)(
  "a delete that meets the fault %s leaves the other workspaces to finish",
  async (fault) => {
    const world = await built('"shared"');
    const lasts = fault === "denied" || fault === "inUse";
    const slow = (proceed) => sleep(world.clock, 60_000).then(proceed);
    world.inject(
      { action: "delete", name: "pr-2-0", tries: lasts ? undefined : [1], effect: EFFECTS[fault] },
      { action: "delete", name: "pr-3-0", tries: [1], effect: slow },
    );
    const { ok, workspaces } = await world.run(reap, { ...ANY_AGE, deleteWorkspace: true });
    expect(workspaces.map(({ status }) => status)).toEqual(["done", lasts ? "failed" : "done", "done", "done"]);
    expect([ok, world.cloud.names()]).toEqual([!lasts, lasts ? ["pr-2-0"] : []]);
  },
);

test("each workspace's state is checked against the sign-in that it shares", async () => {
  const world = await built("null");
  world.env.SIM_ACCOUNT = "other";
  await world.run(apply, { workspace: "pr-5" });
  const { workspaces } = await world.run(reap, ANY_AGE);
  expect(workspaces.map(({ status }) => status)).toEqual(["failed", "failed", "failed", "failed", "done"]);
  expect(world.cloud.names()).toHaveLength(8);
});

test("an interrupt starts no further workspace, and state holds all that is alive", async () => {
  const world = await built('"shared"');
  world.inject({ action: "delete", name: "pr-1-0", effect: EFFECTS.interruptAfter });
  const { ok, workspaces } = await world.run(reap, { ...ANY_AGE, stacksAtOnce: 1 });
  expect([ok, ...workspaces.slice(1).map(({ status }) => status)]).toEqual([false, "stopped", "stopped", "stopped"]);
  const held = NAMES.flatMap((name) => [
    ...world.state(`terraform.tfstate.d/${name}/terraform.tfstate`).objects.values(),
  ]);
  expect(held.map(({ attributes }) => JSON.parse(attributes).name)).toEqual(
    expect.arrayContaining(world.cloud.names()),
  );
});
