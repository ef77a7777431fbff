// Random stacks through the real ordering and scheduler, against a simulated cloud. A failure names its seed.
import { expect, test } from "vitest";
import type { Outcome } from "../../src/apply/runner.js";
import { reachable } from "../../src/base/graphs.js";
import { isStep } from "../../src/order/graph.js";
import { orderSteps } from "../../src/order/steps.js";
import type { Action } from "../../src/plan/plan.js";
import { idOf, orderOf, planOf, short, UNKNOWN, type Spec, type Stack } from "../order/plans.js";
import { seeded } from "../simulation/world/random.js";
import { DONE, failed, failure, simulate, type Call } from "./simulated.js";

type Random = () => number;

const pick = <T>(random: Random, items: readonly T[]) => items[Math.floor(random() * items.length)];
const some = <T>(random: Random, items: readonly T[], chance: number) => items.filter(() => random() < chance);
const shuffled = <T>(random: Random, items: readonly T[]) =>
  items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
const resourceOf = (name: string) => name.replace(/\[.*|#.*/, "");

/** Today's configuration: acyclic, with transitive needs, and create_before_destroy spread as the planner spreads it. */
function configure(random: Random, resources: string[]) {
  const needs = new Map<string, string[]>();
  for (const resource of resources) {
    const direct = some(random, [...needs.keys()], 0.3);
    needs.set(resource, [...new Set(direct.flatMap((need) => [need, ...(needs.get(need) ?? [])]))]);
  }
  return { needs, newFirst: reachable(some(random, resources, 0.2), (resource) => needs.get(resource)) };
}

/** Any edit of any state: what is recorded and held has nothing to do with the configuration. */
function wildStack(random: Random): Stack {
  const resources = shuffled(random, [..."abcdefg"]);
  const { needs, newFirst } = configure(random, resources);
  const names = resources.flatMap((name) =>
    pick(random, [[name], [name], [`${name}[0]`, `${name}[1]`, `${name}[2]`], [name, `${name}#0a`]]),
  );
  const shared = new Map(resources.map((resource) => [resource, some(random, resources, 0.3)]));
  const providerNeeds = new Map(resources.map((resource) => [resource, some(random, needs.get(resource) ?? [], 0.2)]));
  const specs = names.map((name): [string, Spec] => {
    const resource = resourceOf(name);
    const replace = newFirst.has(resource) ? "create-then-delete" : "delete-then-create";
    const action = name.includes("#")
      ? "delete"
      : pick<Action>(random, ["no-op", "create", "update", "delete", "forget", replace, replace]);
    return [
      name,
      {
        action,
        needs: needs.get(resource),
        dependsOn: some(random, needs.get(resource) ?? [], 0.2),
        providerNeeds: providerNeeds.get(resource),
        recorded: random() < 0.8 ? shared.get(resource) : some(random, resources, 0.3),
        holds: some(random, names, 0.1),
        after: random() < 0.5 ? { holds: UNKNOWN } : {},
        cbd: action === "delete" ? random() < 0.3 : newFirst.has(resource),
      },
    ];
  });
  return Object.fromEntries(specs);
}

test("no edit of an acyclic configuration gives a cycle, and a recorded order is dropped only aloud", () => {
  let dropped = 0;
  for (let seed = 0; seed < 1500; seed++) {
    const stack = wildStack(seeded(seed));
    const graph = orderSteps(planOf(stack));
    expect(() => orderOf(graph), `seed ${seed}`).not.toThrow();
    const later = (id: number) =>
      reachable([id], (at) => graph.edges.filter(({ first }) => first === at).map(({ next }) => next));
    const deletes = graph.nodes.filter(isStep).filter(({ kind }) => kind === "delete");
    for (const { id, change } of deletes) {
      const after = later(id);
      const lost = deletes.filter((other) => {
        const { name } = other.change.address;
        if (
          name === change.address.name ||
          !change.prior?.dependencies.includes(`thing.${name}`) ||
          after.has(other.id)
        )
          return false;
        return !later(other.id).has(id) || !graph.dropped.some(({ first, next }) => first === id && next === other.id);
      });
      if (lost.length > 0) expect.fail(`seed ${seed}: ${change.key} no longer goes before ${lost[0].change.key}`);
    }
    dropped += graph.dropped.length;
  }
  expect(dropped).toBeGreaterThan(1000);
});

/**
 * Objects that truly hold earlier ones, which state may record, show by id, or hide. Some pairs are recorded both ways.
 * Some are denied, or held by a stranger, for good.
 */
function scenario(random: Random) {
  const names = shuffled(random, [..."abcdefghi"]).slice(0, 2 + Math.floor(random() * 8));
  const holds = new Map(names.map((name, at) => [name, some(random, names.slice(0, at), 0.3)]));
  const destroying = random() < 0.5;
  const stack: Stack = {};
  const needs = new Map<string, string[]>();
  const removed = new Set(destroying ? names : some(random, names, 0.3));
  for (const name of names) {
    const direct = removed.has(name)
      ? []
      : some(random, holds.get(name) ?? [], 0.7).filter((need) => !removed.has(need));
    needs.set(name, [...new Set(direct.flatMap((need) => [need, ...(needs.get(need) ?? [])]))]);
  }
  // A delete-first replacement cannot wait for a holder that needs the new object, so all that is held by one that
  // goes late goes late too.
  const updated = new Set(some(random, names, 0.2).filter((name) => !removed.has(name)));
  const late = reachable([...updated, ...some(random, destroying ? [] : names, 0.2)], (name) => holds.get(name));
  for (const name of names) {
    const held = holds.get(name) ?? [];
    const replace = late.has(name) ? "create-then-delete" : "delete-then-create";
    stack[name] = {
      action: removed.has(name) ? "delete" : updated.has(name) ? "update" : replace,
      source: pick(random, ["example.com/test/one", "example.com/test/two"]),
      needs: needs.get(name),
      recorded: some(random, held, 0.6),
      holds: some(random, held, 0.4),
      after: { holds: UNKNOWN },
      cbd: late.has(name),
    };
  }
  const looped = destroying && random() < 0.4;
  for (const name of looped ? names : []) {
    for (const other of some(random, stack[name].recorded ?? [], 0.4)) {
      if (holds.get(name)?.includes(other)) stack[other].recorded?.push(name);
    }
  }
  const stuck = new Map(
    some(random, names, random() < 0.3 ? 0.2 : 0).map((name) => [name, pick(random, ["denied", "stranger"])]),
  );
  // Only a cloud that names its blockers can mend an order that a loop left the wrong way round.
  const style = looped ? "names" : pick(random, ["names", "silent", "insists", "unknown"]);
  return { names, holds, stack, stuck, style, destroying, looped };
}

async function runScenario(seed: number) {
  const random = seeded(seed);
  const { names, holds, stack, stuck, style, destroying, looped } = scenario(random);
  const world = new Set(names.map((name) => `old ${name}`));
  const holding = new Set(names);
  const faults = new Map(names.map((name) => [name, random() < 0.2 ? Math.ceil(random() * 3) : 0]));
  const broken: string[] = [];
  const made = new Set<string>();
  const holdersOf = (name: string) => [
    ...[...holding].filter((other) => holds.get(other)?.includes(name)).map(idOf),
    ...(stuck.get(name) === "stranger" ? ["stranger/1"] : []),
  ];

  async function cloud({ step, number, sleep, refused, accepted }: Call): Promise<Outcome> {
    const name = short(step.change.key);
    const work = async (ms: number) => void ((await sleep(ms)) || broken.push(`${step.kind} ${name} was cut off`));
    if (step.kind !== "delete") {
      if (number > 1) broken.push(`${step.kind} ${name} was repeated`);
      if (stack[name].needs?.some((need) => !made.has(need)))
        broken.push(`${step.kind} ${name} ran before what it needs`);
      await work(random() * 20_000);
      made.add(name);
      if (step.kind === "create") world.add(`new ${name}`);
      else holding.delete(name);
      return DONE;
    }
    await work(random() * 300);
    if (stuck.get(name) === "denied") return (number > 1 && broken.push(`${name} was denied twice`), failed("final"));
    // The last fault deletes the object and loses the answer.
    if (!world.has(`old ${name}`)) return { kind: "done", gone: true };
    const faultsLeft = faults.get(name) ?? 0;
    faults.set(name, Math.max(0, faultsLeft - 1));
    if (faultsLeft > 1) return failed(pick(random, ["transient", "throttled", "unreachable"] as const));
    while (holdersOf(name).length > 0) {
      if (style !== "insists")
        return style === "names"
          ? failed("blocked", ...holdersOf(name))
          : failed(style === "silent" ? "blocked" : "unknown");
      refused(failure("blocked"));
      if (!(await sleep(30_000))) return failed("unknown");
    }
    accepted();
    await work(random() < 0.1 ? 1_200_000 : random() * 10_000);
    world.delete(`old ${name}`);
    holding.delete(name);
    return faultsLeft === 1 ? failed("transient") : DONE;
  }

  const parallelism = pick(random, [undefined, undefined, 1, 2]);
  const { results, peak } = await simulate(planOf(stack), cloud, { retryForMs: 60_000, parallelism, random });

  const state = new Set(names.map((name) => `old ${name}`));
  for (const { step, status } of results) {
    if (status === "done" && step.kind === "delete") state.delete(`old ${short(step.change.key)}`);
    if (status === "done" && step.kind === "create") state.add(`new ${short(step.change.key)}`);
  }
  if ([...state].sort().join() !== [...world].sort().join()) broken.push("state differs from the world");
  if (peak > (parallelism ?? Infinity)) broken.push("the cap was passed");
  if (results.some(({ tries }) => tries.length > 12 + 8 * results.length)) broken.push("too many tries");
  if (results.some(({ status }) => status === "stopped")) broken.push("a step has no cause");
  if (stuck.size === 0 && results.some(({ status }) => status !== "done")) broken.push("the run did not finish");
  // In a loop, a recorded order may also keep what the cloud would let go.
  const doomed = reachable(stuck.keys(), (name) => [
    ...(holds.get(name) ?? []),
    ...(looped ? (stack[name].recorded ?? []) : []),
  ]);
  if (destroying && names.some((name) => world.has(`old ${name}`) && !doomed.has(name)))
    broken.push("something deletable is left");
  return {
    broken,
    retried: results.some(({ tries }) => tries.length > 1),
    left: results.some(({ status }) => status !== "done"),
  };
}

test("whatever can be deleted is, state equals the world, and retries are bounded", async () => {
  const runs = await Promise.all(Array.from({ length: 3000 }, (_, seed) => runScenario(seed)));
  expect(runs.flatMap(({ broken }, seed) => broken.map((text) => `seed ${seed}: ${text}`))).toEqual([]);
  expect(runs.filter(({ retried }) => retried).length).toBeGreaterThan(1000);
  expect(runs.filter(({ left }) => left).length).toBeGreaterThan(200);
});
