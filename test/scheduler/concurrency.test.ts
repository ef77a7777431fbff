import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Concurrency } from "../../src/providers/concurrency.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function peakOf(concurrency: Concurrency, lanes: string[], ms: number, length = 1000) {
  let [running, peak] = [0, 0];
  const work = async () => {
    peak = Math.max(peak, ++running);
    await new Promise((resolve) => setTimeout(resolve, ms));
    running--;
  };
  const all = Promise.all(lanes.flatMap((lane) => Array.from({ length }, () => concurrency.run(lane, {}, work))));
  await vi.runAllTimersAsync();
  await all;
  return peak;
}

test.each([
  ["quick calls double to 64, and then grow by one in a round", undefined, ["a"], 50, 76],
  ["each provider has its own limit", undefined, ["a", "b"], 50, 152],
  ["parallelism caps all providers together", 3, ["a", "b"], 50, 3],
])("%s", async (_name, parallelism, lanes, ms, peak) => {
  expect(await peakOf(new Concurrency({ parallelism }), lanes, ms)).toBe(peak);
});

test("a long run of quick calls stops growing at 128", async () => {
  expect(await peakOf(new Concurrency(), ["a"], 50, 9000)).toBe(128);
});

test("reads that go unanswered are not joined by more", async () => {
  const concurrency = new Concurrency();
  let started = 0;
  for (let call = 0; call < 50; call++) void concurrency.run("a", {}, () => new Promise(() => started++));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started).toBe(10);
});

test("reads that a provider retries in silence stop the growth, however quick the others are", async () => {
  const concurrency = new Concurrency();
  let [running, served, peak] = [0, 0, 0];
  const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  // The cloud serves 30 at a time. For the rest, the provider waits and tries again.
  const read = async () => {
    peak = Math.max(peak, ++running);
    while (served >= 30) await sleep(2000);
    served++;
    await sleep(100);
    served--;
    running--;
  };
  const all = Promise.all(Array.from({ length: 600 }, () => concurrency.run("a", {}, read)));
  await vi.runAllTimersAsync();
  await all;
  expect(peak).toBe(40);
});

test("throttling halves the limit", async () => {
  const concurrency = new Concurrency();
  concurrency.throttled("a");
  let started = 0;
  for (let call = 0; call < 20; call++) void concurrency.run("a", {}, () => new Promise(() => started++));
  await vi.advanceTimersByTimeAsync(3000);
  expect(started).toBe(5);
});

test("a call that throws gives its slot back", async () => {
  const concurrency = new Concurrency({ parallelism: 1 });
  await expect(concurrency.run("a", {}, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(await concurrency.run("a", {}, async () => "next")).toBe("next");
});

test("a call that others wait for goes ahead of the queue", async () => {
  const concurrency = new Concurrency({ parallelism: 1 });
  const order: string[] = [];
  const call = (name: string, first: boolean) => concurrency.run("a", { first }, async () => order.push(name));
  await Promise.all([call("running", false), call("queued", false), call("awaited", true)]);
  expect(order).toEqual(["running", "awaited", "queued"]);
});
