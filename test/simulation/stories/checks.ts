// What must hold after any run, and after any kill.
import assert from "node:assert/strict";
import { formatInstance } from "../../../src/addresses/instance.js";
import { destroy, dismissCreates, pullState, removeState } from "../../../src/api.js";
import type { ApplyResult } from "../../../src/run/options.js";
import { decodeState } from "../../../src/state/format.js";
import { replayedDeletes } from "../../../src/state/replayed-deletes.js";
import type { State } from "../../../src/state/state.js";
import { unknownCreates } from "../../../src/state/unknown-creates.js";
import type { LiveObject, Values } from "../world/cloud.js";
import { codesOf } from "../world/routes.js";
import type { World } from "../world/world.js";
import { instancesOf, type Stack } from "./stack.js";
import type { Round } from "./story.js";

export function recordsIn(state: State) {
  return [...state.objects]
    .filter(([, { address }]) => address.mode === "managed")
    .map(([key, { address, attributes }]) => ({ key, type: address.type, values: JSON.parse(attributes!) as Values }));
}

const liveUids = (world: World) => new Set(world.cloud.all().map(({ values }) => values.uid));

export function describeResult(result: ApplyResult): string {
  const failures = result.report?.causes.flatMap(({ failure }) => failure.diagnostics) ?? [];
  return [...result.diagnostics, ...failures]
    .map(({ code, summary, detail }) => `${code}: ${summary}: ${detail}`)
    .join("\n");
}

export function expectNothingForeignDeleted(world: World) {
  const deleted = world.cloud.deleted.filter(({ foreign }) => foreign);
  assert.deepEqual(deleted, [], "foreign objects were deleted");
}

/** Each live object is in the state, or is named as a create of unknown outcome. Gives those that are only named. */
export function expectAccountedFor(live: readonly LiveObject[], state: State, { stack }: Round): LiveObject[] {
  const recorded = new Set(recordsIn(state).map(({ values }) => values.uid));
  const outside = live.filter(({ foreign, values }) => !foreign && !recorded.has(values.uid));
  const named = outside.length > 0 ? unknownCreates(state).map(({ address }) => formatInstance(address)) : [];
  for (const { values } of outside) {
    const { address } = instancesOf(stack).find(({ name }) => name === values.name) ?? {};
    assert(named.includes(address!), `${values.uid} is alive, and neither in state nor named`);
  }
  return outside;
}

/** The same for the state that a command recovers. What is named is then deleted by hand and dismissed, as the warning asks. */
export async function expectNothingLost(world: World, round: Round): Promise<State> {
  const hasJournal = [...world.disk.files.keys()].some((path) => path.includes("/rewild/journal/"));
  const { ok, text } = hasJournal ? await world.run(pullState) : { ok: true, text: undefined };
  assert(ok, "the state cannot be read");
  const state = text ? decodeState(Buffer.from(text), "state") : world.state();
  for (const object of expectAccountedFor(world.cloud.all(), state, round)) world.cloud.remove(object);
  if (unknownCreates(state).length > 0)
    assert((await world.run(dismissCreates, { all: true })).ok, "dismissing failed");
  return state;
}

/** After a run that succeeded, state, the cloud and the configuration all say the same. */
export function expectConverged(world: World, { stack, options }: Round) {
  const live = world.cloud.all().flatMap(({ foreign, values }) => (foreign ? [] : values));
  const sorted = (all: Values[]) => all.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const given = (values: Values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
  const recorded = recordsIn(world.state()).map(({ values }) => values);
  assert.deepEqual(sorted(recorded).map(given), sorted(live).map(given), "state differs from the cloud");

  const instances = options.mode === "destroy" ? [] : instancesOf(stack);
  const idsOf = (block: string) => sorted(live).flatMap(({ name, id }) => (name.startsWith(block) ? id : []));
  const wanted = instances.map(({ name, block: { size, zone, holds } }) => {
    return { name, size, zone: String(zone), holds: holds.length > 0 ? holds.flatMap(idsOf) : null };
  });
  const found = live.map(({ name, size, zone, holds }) => ({ name, size, zone, holds }));
  assert.deepEqual(sorted(found), sorted(wanted), "the cloud differs from the configuration");
}

/**
 * A cluster is proved only by an object that is still in it. So is the place of a provider without a table, once its
 * token is a new one. With no such object, a run rightly stops until they are removed.
 */
export function unprovable(world: World, state: State, { bare }: Stack): string[] {
  const records = recordsIn(state);
  const live = liveUids(world);
  const isLaterServer = ({ name, uid }: Values) => name === `${bare?.server}0` && !uid.endsWith(".1");
  const hasNewToken = bare?.takes === "token" && records.some(({ values }) => isLaterServer(values));
  return ["kube_item", ...(hasNewToken ? ["bare_item"] : [])].flatMap((wanted) => {
    const items = records.filter(({ type }) => type === wanted);
    return items.some(({ values }) => live.has(values.uid)) ? [] : items.map(({ key }) => key);
  });
}

/** With the faults over and the right sign-in, a destroy leaves nothing of ours and all that is foreign. */
export async function expectDestroyFinishes(world: World, state: State, { stack, log }: Round) {
  world.inject().env = {};
  const addresses = unprovable(world, state, stack);
  let result = await world.run(destroy);
  if (addresses.length > 0 && codesOf(result).includes("not-proved")) {
    assert((await world.run(removeState, { addresses })).ok, "state rm failed");
    result = await world.run(destroy);
  }
  // A kill within a server's replacement can leave records of the old one, under settings that lead to the new one.
  const isMidway =
    replayedDeletes(state).length > 0 || recordsIn(state).some(({ key }) => /^sim_server.*deposed/.test(key));
  if (isMidway && codesOf(result).includes("scope-changed"))
    result = await world.run(destroy, { acceptScope: ["kube", "bare"] });
  if (!result.ok) log.push(`a further destroy of ${[...state.objects.keys()]}`, describeResult(result));
  assert(result.ok, "a further destroy did not finish");
  assert.deepEqual(recordsIn(world.state()), [], "the destroy left records");
  const left = world.cloud.all().filter(({ foreign }) => !foreign);
  assert.deepEqual(left, [], "the destroy left objects");
  expectNothingForeignDeleted(world);
}
