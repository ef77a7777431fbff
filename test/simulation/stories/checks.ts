// What must hold after any run, and after any kill.
import { expect } from "vitest";
import { formatInstance } from "../../../src/addresses/instance.js";
import { destroy, dismissCreates, pullState, removeState } from "../../../src/api.js";
import type { ApplyResult } from "../../../src/run/options.js";
import { decodeState } from "../../../src/state/format.js";
import type { State } from "../../../src/state/state.js";
import { unknownCreates } from "../../../src/state/unknown-creates.js";
import type { Values } from "../world/cloud.js";
import { codesOf } from "../world/routes.js";
import type { World } from "../world/world.js";
import { instancesOf } from "./stack.js";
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
  expect(
    world.cloud.deleted.filter(({ foreign }) => foreign),
    "foreign objects were deleted",
  ).toEqual([]);
}

/**
 * Each live object is in the recovered state, or is named as a create of unknown outcome.
 * Those that are named are then deleted by hand and dismissed, as the warning asks.
 */
export async function expectNothingLost(world: World, { stack }: Round): Promise<State> {
  const { ok, text } = await world.run(pullState);
  expect(ok).toBe(true);
  const state = text ? decodeState(Buffer.from(text), "state") : world.state();
  const recorded = new Set(recordsIn(state).map(({ values }) => values.uid));
  const named = unknownCreates(state).map(({ address }) => formatInstance(address));
  for (const object of world.cloud.all()) {
    if (object.foreign || recorded.has(object.values.uid)) continue;
    const { address } = instancesOf(stack).find(({ name }) => name === object.values.name) ?? {};
    expect(named, `${object.values.uid} is alive, and neither in state nor named`).toContain(address);
    world.cloud.remove(object);
  }
  if (named.length > 0) expect((await world.run(dismissCreates, { all: true })).ok).toBe(true);
  return state;
}

/** After a run that succeeded, state, the cloud and the configuration all say the same. */
export function expectConverged(world: World, { stack, options }: Round) {
  const live = world.cloud.all().flatMap(({ foreign, values }) => (foreign ? [] : values));
  const sorted = (all: Values[]) => all.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const given = (values: Values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
  const recorded = recordsIn(world.state()).map(({ values }) => values);
  expect(sorted(recorded).map(given), "state differs from the cloud").toEqual(sorted(live).map(given));

  const instances = options.mode === "destroy" ? [] : instancesOf(stack);
  const idsOf = (block: string) => sorted(live).flatMap(({ name, id }) => (name.startsWith(block) ? id : []));
  const wanted = instances.map(({ name, block: { size, zone, holds } }) => {
    return { name, size, zone: String(zone), holds: holds.length > 0 ? holds.flatMap(idsOf) : null };
  });
  expect(sorted(live), "the cloud differs from the configuration").toMatchObject(sorted(wanted));
}

/** A cluster is proved only by an object that is still in it. With none, a run rightly stops until they are removed. */
export function unprovable(world: World, state: State): string[] {
  const items = recordsIn(state).filter(({ type }) => type === "kube_item");
  const live = liveUids(world);
  return items.some(({ values }) => live.has(values.uid)) ? [] : items.map(({ key }) => key);
}

/** With the faults over and the right sign-in, a destroy leaves nothing of ours and all that is foreign. */
export async function expectDestroyFinishes(world: World, state: State, { log }: Round) {
  world.inject().env = {};
  const addresses = unprovable(world, state);
  let result = await world.run(destroy);
  if (addresses.length > 0 && codesOf(result).includes("not-proved")) {
    expect((await world.run(removeState, { addresses })).ok).toBe(true);
    result = await world.run(destroy);
  }
  if (!result.ok) log.push(`a further destroy of ${[...state.objects.keys()]}`, describeResult(result));
  expect(result.ok, "a further destroy did not finish").toBe(true);
  expect(recordsIn(world.state())).toEqual([]);
  expect(
    world.cloud.all().filter(({ foreign }) => !foreign),
    "the destroy left objects",
  ).toEqual([]);
  expectNothingForeignDeleted(world);
}
