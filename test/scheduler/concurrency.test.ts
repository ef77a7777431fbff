import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Concurrency } from "../../src/providers/concurrency.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function peakOf(concurrency: Concurrency, lanes: string[], growable: boolean, ms: number) {
  let [running, peak] = [0, 0];
  const work = async () => {
    peak = Math.max(peak, ++running);
    await new Promise((resolve) => setTimeout(resolve, ms));
    running--;
  };
  const all = Promise.all(
    lanes.flatMap((lane) => Array.from({ length: 600 }, () => concurrency.run(lane, { growable }, work))),
  );
  await vi.runAllTimersAsync();
  await all;
  return peak;
}

test.each([
  ["quick calls grow while latency holds", undefined, ["a"], true, 50, 128],
  ["others stay at ten for each provider", undefined, ["a", "b"], false, 50, 20],
  ["parallelism caps all providers together", 3, ["a", "b"], true, 50, 3],
])("%s", async (_name, parallelism, lanes, growable, ms, peak) => {
  expect(await peakOf(new Concurrency({ parallelism }), lanes, growable, ms)).toBe(peak);
});

test("reads that go unanswered are not joined by more", async () => {
  const concurrency = new Concurrency();
  let started = 0;
  for (let call = 0; call < 50; call++)
    void concurrency.run("a", { growable: true }, () => new Promise(() => started++));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started).toBe(10);
});

test("throttling halves the limit", async () => {
  const concurrency = new Concurrency();
  concurrency.throttled("a");
  let started = 0;
  for (let call = 0; call < 20; call++)
    void concurrency.run("a", { growable: true }, () => new Promise(() => started++));
  await vi.advanceTimersByTimeAsync(3000);
  expect(started).toBe(5);
});

test("a call that throws gives its slot back", async () => {
  const concurrency = new Concurrency({ parallelism: 1 });
  await expect(concurrency.run("a", { growable: true }, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(await concurrency.run("a", { growable: true }, async () => "next")).toBe("next");
});
