// The life of a random stack: it is built, edited and destroyed, with trouble on the way.
import { SCOPES } from "../../../src/clients/scope/record.js";
import type { RunOptions } from "../../../src/run/options.js";
import { encodeState } from "../../../src/state/format.js";
import { applyEntries, entriesOf, setKeys } from "../../../src/state/sections.js";
import { EFFECTS, type Action, type Fault } from "../world/faults.js";
import type { Random } from "../world/random.js";
import type { World } from "../world/world.js";
import { edited, instancesOf, randomStack, textOf, type Stack } from "./stack.js";

type EffectName = keyof typeof EFFECTS;

/** One run. `world` is as the run finds it, and is only ever forked. */
export type Round = Readonly<{
  world: World;
  stack: Stack;
  options: Pick<RunOptions, "mode" | "parallelism" | "retryForMs">;
  faults: readonly (Fault & { kind: EffectName })[];
  /** A sign-in that points elsewhere. */
  wrongSignIn?: Readonly<Record<string, string>>;
  /** The endpoints of servers that do not answer. */
  down: readonly string[];
  /** What has happened so far, for the message of a failure. */
  log: string[];
}>;

const ANY_CALL: EffectName[] = ["denied", "unavailable", "throttled", "expired", "crashBefore", "interruptBefore"];
const ANY_CHANGE: EffectName[] = [...ANY_CALL, "failsLate", "crashAfter", "interruptAfter"];
const TROUBLE: Partial<Record<Action, EffectName[]>> = {
  read: ANY_CALL,
  create: ANY_CHANGE,
  update: ANY_CHANGE,
  delete: [...ANY_CHANGE, "inUse", "inUse"],
};

function randomFaults(random: Random, names: readonly string[], actions: readonly Action[]): Round["faults"] {
  return Array.from({ length: names.length > 0 ? random.pick([0, 0, 1, 1, 2, 3]) : 0 }, () => {
    const action = random.pick(actions);
    const kind = random.pick(TROUBLE[action]!);
    const tries = random.pick([[1], [1], [1], [1, 2], [2], undefined]);
    return { action, name: random.pick(names), tries, kind, effect: EFFECTS[kind] };
  });
}

const ownObjects = (world: World) => world.cloud.all().filter(({ foreign }) => !foreign);

/** Someone deletes objects by hand, a server more often than the rest. */
function drift(random: Random, world: World, log: string[]) {
  for (const object of ownObjects(world)) {
    if (!random.chance(object.type === "sim_server" ? 0.25 : 0.07)) continue;
    world.cloud.remove(object);
    log.push(`gone: ${object.values.uid}`);
  }
}

/** As after a stock engine has written the state. Only the objects themselves can then show where they are. */
function forgetScope(world: World, provider: string) {
  const state = world.state();
  const keys = [...entriesOf(state, SCOPES).keys()].filter((key) => key.includes(provider));
  applyEntries(state.sections, setKeys(SCOPES, keys, undefined).entries);
  world.states.set("terraform.tfstate", { content: encodeState(state) });
}

/** Only where state holds objects to compare it with. The other cluster may have namesakes of them. */
function randomWrongSignIn(random: Random, world: World, stack: Stack): Round["wrongSignIn"] {
  const types = new Set([...world.state().objects.values()].map(({ address }) => address.type));
  if (types.has("sim_thing") && random.chance(0.06)) return { SIM_ACCOUNT: "other" };
  if (stack.kube?.takes === "endpoint" || !types.has("kube_item") || !random.chance(0.25)) return undefined;
  for (const { type, values } of random.some(ownObjects(world), 0.3)) {
    if (type === "kube_item") world.addForeign("other", type, { name: values.name });
  }
  if (random.chance(0.5)) forgetScope(world, "kube");
  return { KUBE_HOST: "other" };
}

/** A fork of the round's world, with its faults and its sign-in. */
export function begin({ world, faults, wrongSignIn, down }: Round): World {
  const fork = world.fork().inject(...faults);
  Object.assign(fork.env, wrongSignIn);
  for (const endpoint of down) fork.down.add(endpoint);
  return fork;
}

/** The last round is the one that is checked. `again` applies the same configuration once more. */
function randomPlot(random: Random): ("build" | "edit" | "again" | "destroy")[] {
  if (random.chance(0.2)) return ["build"];
  if (random.chance(0.2)) return ["build", "edit", random.pick(["again", "destroy"] as const)];
  return ["build", random.pick(["edit", "destroy"] as const)];
}

/** `leadUp` runs each round but the last, and gives the world that it leaves. A failure tells the story up to there. */
export async function tellStory(
  random: Random,
  empty: World,
  leadUp: (round: Round) => Promise<World>,
  check: (round: Round) => Promise<void>,
) {
  const log: string[] = [];
  let world = empty.fork();
  let stack = randomStack(random);
  world.addForeign("main", "sim_thing", { name: "a0" });
  world.addForeign("cluster", "kube_item", { name: "stranger" });
  const plot = randomPlot(random);
  for (const part of plot) {
    if (part === "edit" || (part === "destroy" && random.chance(0.2))) stack = edited(random, stack);
    world.write(textOf(stack));
    log.push(`--- ${part}`, textOf(stack));
    drift(random, world, log);
    const names = [
      ...instancesOf(stack).map(({ name }) => name),
      ...ownObjects(world).map(({ values }) => values.name),
    ];
    const actions = {
      build: ["create", "read", "read"],
      edit: ["read", "create", "update", "delete"],
      again: ["read", "create", "update", "delete"],
      destroy: ["read", "delete", "delete", "delete"],
    } as const;
    const faults = randomFaults(random, names, actions[part]);
    const wrongSignIn = randomWrongSignIn(random, world, stack);
    const down = random.some(ownObjects(world), 0.1).flatMap(({ values }) => values.endpoint ?? []);
    const mode = part === "destroy" ? part : "normal";
    const options = { mode, parallelism: random.pick([undefined, undefined, 1, 2]), retryForMs: 20_000 } as const;
    log.push(JSON.stringify({ options, faults, wrongSignIn, down }));
    try {
      const round = { world, stack, options, faults, wrongSignIn, down, log };
      if (part === plot.at(-1)) await check(round);
      else world = (await leadUp(round)).fork();
    } catch (error) {
      (error as Error).message += `\n\n${log.join("\n")}`;
      throw error;
    }
    world.env = {};
  }
}
