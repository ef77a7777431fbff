// What each story must show.
import assert from "node:assert/strict";
import type { RootCause } from "../../../src/apply/report.js";
import { textOfFailure } from "../../../src/clients/replies.js";
import { textAt } from "../../../src/clouds/attributes.js";
import type { ApplyResult } from "../../../src/run/options.js";
import type { LiveObject } from "../world/cloud.js";
import { Random } from "../world/random.js";
import { codesOf, ROUTES, type Route } from "../world/routes.js";
import { World } from "../world/world.js";
import {
  describeResult,
  expectConverged,
  expectDestroyFinishes,
  expectNothingForeignDeleted,
  expectNothingLost,
  unprovable,
} from "./checks.js";
import { expectNoKillLoses, watchForKills } from "./journal-prefixes.js";
import { instancesOf, type Stack } from "./stack.js";
import { begin, tellStory, type Round } from "./story.js";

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

function note({ log }: Round, route: string, world: World, result: ApplyResult) {
  const calls = world.calls.map(({ action, name }) => `${action} ${name}`);
  log.push(`${route}: ${calls.join(", ")}`, describeResult(result));
}

async function take(route: Route, round: Round, world: World) {
  const result = await route(world, round.options);
  note(round, route.name, world, result);
  return { world, result, outcome: outcomeOf(world, result) };
}

/** As in OpenTofu, a replacement that deletes first does so before its holders are updated, so the cloud may refuse. */
function deletesFirst({ step: { kind, change } }: RootCause, stack: Stack): boolean {
  // With a `moved` block, a new `count` is a delete and a create under two addresses.
  const isWanted = instancesOf(stack).some(({ name }) => name === textAt(change.before, "name"));
  return kind === "delete" && change.action !== "create-then-delete" && isWanted;
}

/** Where ids are mere names, nothing shows that an update lets go of one. So, as in OpenTofu, the delete goes first. */
function isHeldByName({ step: { kind, change }, failure }: RootCause, { world, stack }: Round): boolean {
  if (kind !== "delete" || change.address.type.startsWith("sim_")) return false;
  const isUpdated = ({ values }: LiveObject) => instancesOf(stack).some(({ name }) => name === values.name);
  const holders = world.cloud.all().filter(({ values }) => values.holds?.includes(textAt(change.before, "id")!));
  return holders.some(isUpdated) && textOfFailure(failure).includes("InUse");
}

function hasExcuse(round: Round, result: ApplyResult): boolean {
  const { world, stack, faults, wrongSignIn, down, options } = round;
  if (faults.length > 0 || wrongSignIn || (down.length > 0 && options.mode !== "destroy")) return true;
  if (codesOf(result).includes("not-proved")) return unprovable(world, world.state(), stack).length > 0;
  const causes = result.report?.causes ?? [];
  const isInStockOrder = (cause: RootCause) => deletesFirst(cause, stack) || isHeldByName(cause, round);
  return options.mode !== "destroy" && causes.length > 0 && causes.every(isInStockOrder);
}

async function leadUp(round: Round): Promise<World> {
  const world = begin(round);
  const result = await ROUTES.direct(world, round.options);
  note(round, "direct", world, result);
  assert(result.ok || hasExcuse(round, result), "the run failed without a fault");
  await expectNothingLost(world, round);
  return world;
}

async function routesAgree(round: Round, { seed }: Random) {
  const worlds = [begin(round), begin(round), begin(round)] as const;
  const kills = watchForKills(worlds[seed % worlds.length]!);
  const { world, result, outcome } = await take(ROUTES.direct, round, worlds[0]);
  assert.deepEqual((await take(ROUTES.saved, round, worlds[1])).outcome, outcome, "saved differs from direct");
  assert.deepEqual((await take(ROUTES.all, round, worlds[2])).outcome, outcome, "-all differs from direct");
  await expectNoKillLoses(kills, round);

  assert(result.ok || hasExcuse(round, result), "the run failed without a fault");
  expectNothingForeignDeleted(world);
  const state = await expectNothingLost(world, round);
  if (result.ok) expectConverged(world, round);
  else await expectDestroyFinishes(world.fork(), state, round);
}

async function destroyFinishesAfterKill(round: Round, random: Random) {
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
}

const PROPERTIES = { routesAgree, destroyFinishesAfterKill };

export type Property = keyof typeof PROPERTIES;

export function checkStory(property: Property, seed: number): Promise<void> {
  const random = new Random(seed);
  return tellStory(random, new World(), leadUp, (round) => PROPERTIES[property](round, random));
}
