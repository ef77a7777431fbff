import { describe, expect, test } from "vitest";
import type { Outcome } from "../../src/apply/runner.js";
import type { Verdict } from "../../src/clouds/verdict.js";
import { AWS, idOf, planOf, short, type Spec, type Stack } from "../order/plans.js";
import { DONE, failed, failure, simulate, type Call } from "./simulated.js";

type Script = (call: Call) => Promise<Outcome>;

const takes =
  (ms: number, outcome = DONE): Script =>
  async ({ sleep }) =>
    (await sleep(ms)) ? outcome : failed("final");
const until =
  (time: number, outcome: Outcome): Script =>
  (call) =>
    takes(10, call.now() < time ? outcome : DONE)(call);

/** A provider that retries inside the call, for as long as it is blocked. */
const insists =
  (isBlocked = () => true): Script =>
  async (call) => {
    while (isBlocked()) {
      call.refused(failure("blocked"));
      if (!(await call.sleep(2000))) return failed("unknown");
    }
    call.accepted();
    return takes(100)(call);
  };

async function run(stack: Stack, scripts: Record<string, Script>, options = {}) {
  const script: Script = (call) => (scripts[call.step.change.address.name] ?? takes(100))(call);
  const ran = await simulate(planOf(stack), script, options);
  const of = Object.fromEntries(ran.results.map((result) => [short(result.step.change.key), result]));
  const started = ran.events.flatMap((event) => (event.type === "step-start" ? short(event.step.change.key) : []));
  return { ...ran, of, started, statuses: ran.results.map(({ status }) => status) };
}

const many = (name: string, count: number, spec: Spec = {}) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${name}[${index}]`, spec]));

describe("what starts first", () => {
  test("the longest remaining path", async () => {
    const { started } = await run(
      { a: {}, b: {}, y: { recorded: ["b"] }, z: { recorded: ["y"] } },
      {},
      { parallelism: 1 },
    );
    expect(started).toEqual(["z", "y", "a", "b"]);
  });

  test("first attempts, before retries", async () => {
    const { started } = await run(
      { a: {}, b: {}, c: {} },
      { a: until(1, failed("transient")), b: takes(5000) },
      { parallelism: 1 },
    );
    expect(started).toEqual(["a", "b", "c", "a"]);
  });
});

describe("a failed delete", () => {
  test.each<[Verdict, boolean]>([
    ["blocked", true],
    ["transient", true],
    ["throttled", true],
    ["unreachable", true],
    ["unknown", false],
    ["expired", false],
    ["final", false],
  ])("that is %s, and alone, is retried: %s", async (verdict, retried) => {
    const { of } = await run({ a: {} }, { a: until(5000, failed(verdict)) });
    expect([of.a.status, of.a.tries.length > 1]).toEqual([retried ? "done" : "failed", retried]);
    expect(of.a.tries.length).toBeLessThan(7);
  });

  test.each<[Verdict, number]>([
    ["unknown", 2],
    ["final", 1],
    ["expired", 1],
  ])("that is %s has %i tries when one other step finishes later", async (verdict, tries) => {
    const { of, elapsedMs } = await run({ a: {}, b: {} }, { a: takes(10, failed(verdict)), b: takes(60_000) });
    expect(of.a.tries).toHaveLength(tries);
    expect(elapsedMs).toBeLessThan(61_000);
  });

  test("is tried as soon as something else finishes", async () => {
    const { elapsedMs, statuses } = await run(
      { a: {}, b: {} },
      { a: until(20_000, failed("blocked")), b: takes(20_000) },
      { retryForMs: 1000 },
    );
    expect([statuses, elapsedMs]).toEqual([["done", "done"], 20_010]);
  });

  test("but not every time in a busy run", async () => {
    const { of } = await run(
      { a: {}, ...many("b", 600) },
      { a: takes(1, failed("blocked")) },
      { parallelism: 2, retryForMs: 0 },
    );
    expect(of.a.tries.length).toBeLessThan(12);
  });

  test("holds back only what needs it, even behind an inferred edge", async () => {
    const stack = { a: { holds: ["b"] }, b: { recorded: ["c"] }, c: {}, d: {} };
    const { of, statuses } = await run(stack, { a: takes(1, failed("final")) });
    expect(statuses).toEqual(["failed", "held", "held", "done"]);
    expect(of.c).toMatchObject({ by: [of.a.step], tries: [] });
  });

  test("a create is never retried", async () => {
    const { of } = await run({ a: { action: "create" }, b: {} }, { a: takes(1, failed("transient")) });
    expect([of.a.status, of.a.tries.length]).toEqual(["failed", 1]);
  });
});

describe("a blocker that the cloud names", () => {
  test("is waited for, with no tries between", async () => {
    const { of, graph } = await run(
      { a: {}, b: {} },
      { a: until(90_000, failed("blocked", idOf("b"))), b: takes(90_000) },
    );
    expect(of.a.tries.map(({ start }) => start)).toEqual([0, 90_000]);
    expect(graph.edges).toEqual([{ first: 1, next: 0, reason: { kind: "learnt", code: "blocked" } }]);
  });

  test("is the root cause when it fails", async () => {
    const { of } = await run(
      { a: {}, b: {} },
      { a: takes(1, failed("blocked", idOf("b"))), b: takes(50, failed("final")) },
    );
    expect(of.a).toMatchObject({ status: "held", by: [of.b.step] });
  });

  test.each<[string, Spec, string[], string]>([
    ["outweighs a guess", { holds: ["b"] }, [], "done"],
    ["outweighs a record", { recorded: ["b"] }, [], "done"],
    ["does not outweigh a provider", { providerNeeds: ["b"] }, [], "held"],
    ["turns nothing round while a stranger blocks too", { recorded: ["b"] }, ["stranger/1"], "held"],
  ])("%s", async (_name, a, others, status) => {
    let gone = false;
    const { of } = await run(
      { a, b: {} },
      {
        a: (call) => takes(1, gone ? DONE : failed("blocked", idOf("b"), ...others))(call),
        b: async () => ((gone = true), DONE),
      },
    );
    expect(of.b.status).toBe(status);
  });
});

describe("-retry-for", () => {
  test("ends a run that makes no progress, after a last try", async () => {
    const { of, elapsedMs, events } = await run({ a: {} }, { a: takes(0, failed("blocked")) }, { retryForMs: 60_000 });
    expect([of.a.status, Math.round(elapsedMs / 1000), of.a.tries.at(-1)?.start]).toEqual(["failed", 60, elapsedMs]);
    expect(events.filter(({ type }) => type === "step-failed")).toHaveLength(1);
  });

  test("also when slow refusals always keep a call in flight", async () => {
    const { results } = await run(many("a", 40), { a: takes(20_000, failed("blocked")) }, { parallelism: 3 });
    expect(Math.max(...results.map(({ tries }) => tries.length))).toBeLessThan(25);
  });

  test("of zero retries nothing by time", async () => {
    const { of } = await run({ a: {} }, { a: takes(1, failed("transient")) }, { retryForMs: 0 });
    expect(of.a.tries).toHaveLength(1);
  });

  test("stops a provider that retries inside one call, and reports its refusal", async () => {
    const { of, stops, events } = await run({ a: {} }, { a: insists() }, { retryForMs: 5000 });
    expect([stops, of.a]).toMatchObject([[5000], { status: "failed", failure: { verdict: "blocked" } }]);
    expect(events.filter(({ type }) => type === "step-refused")).toHaveLength(1);
  });

  test("never cuts off a delete that is being worked on", async () => {
    const { of, stops } = await run({ a: {}, b: {} }, { a: insists(), b: takes(3_600_000) }, { retryForMs: 5000 });
    expect([of.b.status, stops]).toEqual(["done", [3_605_000]]);
  });

  test("nor one that is accepted after refusals", async () => {
    const slow: Script = async (call) => (
      call.refused(failure("blocked")),
      await call.sleep(1000),
      call.accepted(),
      takes(60_000)(call)
    );
    expect(await run({ a: {} }, { a: slow }, { retryForMs: 5000 })).toMatchObject({ statuses: ["done"], stops: [] });
  });

  test("nor a throttled one to make room", async () => {
    const slow: Script = (call) => (call.refused(failure("throttled")), takes(20_000)(call));
    expect((await run(many("a", 2), { a: slow }, { parallelism: 1 })).stops).toEqual([]);
  });

  test("nor a refused one because another provider is busy", async () => {
    const stack = { a: {}, ...many("b", 30, { action: "create", source: "example.com/a/b" }) };
    const { stops } = await run(stack, { a: insists(), b: takes(20_000) }, { retryForMs: 5000 });
    expect(stops).toEqual([65_000]);
  });

  test("nor a create", async () => {
    const slow: Script = (call) => (call.refused(failure("throttled")), takes(60_000)(call));
    expect(await run({ a: { action: "create" } }, { a: slow }, { retryForMs: 0 })).toMatchObject({
      statuses: ["done"],
      stops: [],
    });
  });

  test.each([
    [undefined, 0],
    [2, 1],
  ])("refused calls make room for their blocker (parallelism %s)", async (parallelism, least) => {
    let gone = false;
    const scripts = { a: insists(() => !gone), z: async () => ((gone = true), DONE) };
    const { statuses, stops, peak, elapsedMs } = await run({ ...many("a", 12), z: {} }, scripts, { parallelism });
    expect(new Set(statuses)).toEqual(new Set(["done"]));
    expect(Math.min(stops.length, 1)).toBe(least);
    expect(peak).toBeLessThanOrEqual(parallelism ?? 13);
    expect(elapsedMs).toBeLessThan(40_000);
  });
});

describe("stopping", () => {
  test("an abort starts nothing new, and stops the busy lanes", async () => {
    const stack = { a: { recorded: ["b"] }, b: {}, c: {}, d: {} };
    const { statuses, stops } = await run(stack, { a: takes(9000) }, { abortAt: 500, parallelism: 1 });
    expect([statuses, stops]).toEqual([["failed", "held", "stopped", "stopped"], [500]]);
  });

  test("a bug is thrown only when the calls in flight have returned", async () => {
    let returned = false;
    const scripts: Record<string, Script> = {
      a: () => Promise.reject(new Error("bug")),
      b: async ({ sleep }) => ((returned = await sleep(1000)), DONE),
    };
    await expect(run({ a: {}, b: {} }, scripts)).rejects.toThrow("bug");
    expect(returned).toBe(true);
  });
});

describe("concurrency", () => {
  const provisioned = { change: { provisioned: { create: true, destroy: true } } };

  test.each<[string, Spec, number | undefined, number]>([
    ["deletes grow to the ceiling", {}, undefined, 128],
    ["so do a known cloud's creates", { action: "create", source: AWS }, undefined, 128],
    ["but not another provider's", { action: "create" }, undefined, 10],
    ["nor steps with provisioners", provisioned, 50, 10],
    ["-parallelism is a cap", {}, 3, 3],
    ["and is used in full", { action: "create" }, 40, 40],
  ])("%s", async (_name, spec, parallelism, peak) => {
    expect((await run(many("a", 300, spec), { a: takes(30_000) }, { parallelism })).peak).toBe(peak);
  });

  test("uneven chains of slow deletes end with the longest", async () => {
    const shapes: [number, number[]][] = [
      [40, [3]],
      [20, [4]],
      [20, [1, 3]],
      [12, [2, 1, 3]],
      [6, [3, 1, 2, 2]],
      [2, [2, 1, 3, 2, 1, 3]],
    ];
    const links = shapes
      .flatMap(([count, shape]) => Array<number[]>(count).fill(shape))
      .flatMap((chain, c) =>
        chain.map((seconds, at) => [
          `time_sleep.s${seconds}_${c}_${at}`,
          {
            before: { destroy_duration: `${seconds}s` },
            recorded: at ? [`time_sleep.s${chain[at - 1]}_${c}_${at - 1}`] : [],
          },
        ]),
      );
    const { elapsedMs } = await simulate(planOf(Object.fromEntries(links)), (call) =>
      takes(1000 * Number(call.step.change.address.name[1]))(call),
    );
    expect(elapsedMs).toBeLessThan(12_200);
  });

  test("calls that share a processor do not balloon", async () => {
    const { peak } = await run(many("a", 2000), { a: (call) => takes(5 * call.inFlight())(call) });
    expect(peak).toBeLessThanOrEqual(35);
  });

  test("it settles on an API that throttles, and fails no create", async () => {
    let [served, throttles] = [0, 0];
    const create: Script = async (call) => {
      while (served >= 20) {
        throttles++;
        call.refused(failure("throttled"));
        await call.sleep(500);
      }
      served++;
      await call.sleep(200);
      served--;
      return DONE;
    };
    const { statuses, elapsedMs } = await run(many("a", 3000, { action: "create", source: AWS }), { a: create });
    expect(new Set(statuses)).toEqual(new Set(["done"]));
    expect(throttles).toBeLessThan(100);
    expect(elapsedMs).toBeLessThan(45_000);
  });
});
