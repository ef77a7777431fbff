import { expect, test } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { SharedProviders } from "../../src/providers/sharing.js";
import { stringValue } from "../../src/values/value.js";

const OK = { diagnostics: [] };

/** Each process answers a call only when the test, or a stop, says so. */
function fakeProviders() {
  const processes = [];
  const start = async () => {
    const process = {
      usable: true,
      closed: false,
      answers: [],
      onRestart() {},
      configure: async () => OK,
      configuredFunction: async (name) => ({ ...OK, signature: name }),
      apply: () => new Promise((resolve) => process.answers.push(() => resolve(OK))),
      async stop() {
        process.usable = false;
        for (const answer of process.answers) answer();
      },
      close: async () => void (process.closed = true),
    };
    processes.push(process);
    return process;
  };
  const catalog = {
    start,
    canonical: (source) => source,
    schema: async () => ({}),
    variableNames: async () => "B_HOST",
    close: async () => {},
  };
  const shared = new SharedProviders(systemClock);
  async function run(settings = "same") {
    const own = shared.catalogFor("dir", catalog, () => catalog);
    const provider = await own.start("example.org/a/b");
    await provider.configure(stringValue(settings));
    return { provider, catalog: own, close: () => own.close() };
  }
  return { processes, run };
}

test("one run's stop waits for the calls of another, and no later run gets that process", async () => {
  const { processes, run } = fakeProviders();
  const [stuck, busy] = [await run(), await run()];
  const calls = [stuck.provider.apply({}), busy.provider.apply({})];
  const stopping = stuck.provider.stop();
  await run();
  expect([processes.length, processes[0].usable, stuck.provider.usable, busy.provider.usable]).toEqual([
    2,
    true,
    false,
    true,
  ]);

  processes[0].answers[1]();
  await Promise.all([...calls, stopping]);
  expect([processes[0].usable, busy.provider.usable]).toEqual([false, false]);
});

test("runs whose settings all differ leave only a few processes behind", async () => {
  const { processes, run } = fakeProviders();
  for (let index = 0; index < 20; index++) await (await run(`settings ${index}`)).close();
  expect(processes.filter(({ closed }) => !closed)).toHaveLength(4);
});

test("a run that shares processes learns which variables and functions its provider has", async () => {
  const { catalog, provider } = await fakeProviders().run();
  expect(await catalog.variableNames("example.org/a/b")).toBe("B_HOST");
  expect(await provider.configuredFunction("f")).toMatchObject({ signature: "f" });
});
