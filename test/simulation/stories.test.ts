import { expect, test } from "vitest";
import type { RootCause } from "../../src/apply/report.js";
import { textAt } from "../../src/clouds/attributes.js";
import type { ApplyResult } from "../../src/run/options.js";
import {
  describeResult,
  expectConverged,
  expectDestroyFinishes,
  expectNothingForeignDeleted,
  expectNothingLost,
  unprovable,
} from "./stories/checks.js";
import { instancesOf, type Stack } from "./stories/stack.js";
import { begin, tellStory, type Round } from "./stories/story.js";
import { forEachSeed } from "./world/random.js";
import { codesOf, ROUTES, type Route } from "./world/routes.js";
import { World } from "./world/world.js";

/** `SEEDS` may ask for hours. */
const timeout = process.env.SEEDS ? 0 : undefined;

/** All that the routes must agree on. The key of a deposed object is random. */
function outcomeOf(world: World, result: ApplyResult) {
  const { objects, outputs } = world.state();
  const records = [...objects.values()].map((one) => JSON.stringify({ ...one, deposed: one.deposed !== undefined }));
  return {
    ok: result.ok,
    codes: codesOf(result),
    counts: result.report?.counts,
    live: world.cloud.all(),
    records: records.sort(),
    outputs,
  };
}

async function take(route: Route, round: Round, world = begin(round)) {
  const result = await route(world, round.options);
  const calls = world.calls.map(({ action, name }) => `${action} ${name}`);
  round.log.push(`${route.name}: ${calls.join(", ")}`, describeResult(result));
  return { world, result, outcome: outcomeOf(world, result) };
}

/** As in OpenTofu, a replacement that deletes first does so before its holders are updated, so the cloud may refuse. */
function deletesFirst({ step: { kind, change } }: RootCause, stack: Stack): boolean {
  // With a `moved` block, a new `count` is a delete and a create under two addresses.
  const isWanted = instancesOf(stack).some(({ name }) => name === textAt(change.before, "name"));
  return kind === "delete" && change.action !== "create-then-delete" && isWanted;
}

function hasExcuse({ world, stack, faults, wrongSignIn, down, options }: Round, result: ApplyResult): boolean {
  if (faults.length > 0 || wrongSignIn || (down.length > 0 && options.mode !== "destroy")) return true;
  if (codesOf(result).includes("not-proved")) return unprovable(world, world.state()).length > 0;
  const causes = result.report?.causes ?? [];
  return options.mode !== "destroy" && causes.length > 0 && causes.every((cause) => deletesFirst(cause, stack));
}

test("direct, saved and -all runs end alike, with a state that equals the cloud", { timeout }, async () => {
  const empty = new World();
  await forEachSeed(100, (random) =>
    tellStory(random, empty, async (round) => {
      const { world, result, outcome } = await take(ROUTES.direct, round);
      expect((await take(ROUTES.saved, round)).outcome, "saved differs from direct").toEqual(outcome);
      expect((await take(ROUTES.all, round)).outcome, "-all differs from direct").toEqual(outcome);

      expect(result.ok || hasExcuse(round, result), "the run failed without a fault").toBe(true);
      expectNothingForeignDeleted(world);
      const state = await expectNothingLost(world, round);
      if (result.ok) expectConverged(world, round);
      else await expectDestroyFinishes(world.fork(), state, round);
      return world;
    }),
  );
});

test("a kill at any point loses nothing, and a further destroy finishes", { timeout }, async () => {
  const empty = new World();
  await forEachSeed(12, (random) =>
    tellStory(random, empty, async (round) => {
      const world = begin(round);
      const kills: World[] = [];
      world.onChange = () => kills.push(world.fork());
      await take(random.pick(Object.values(ROUTES)), round, world);
      for (const [index, killed] of kills.entries()) {
        round.log.push(`killed at change ${index + 1} of ${kills.length}`);
        await expectDestroyFinishes(killed, await expectNothingLost(killed, round), round);
        round.log.pop();
      }
      await expectNothingLost(world, round);
      return world;
    }),
  );
});
