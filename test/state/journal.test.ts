import { cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { formatInstance } from "../../src/addresses/instance.js";
import { JournalledSession } from "../../src/backends/session/journalled-session.js";
import { NO_ENCRYPTION } from "../../src/state/cipher.js";
import { parseState } from "../../src/state/format.js";
import { recover } from "../../src/state/journal/recovery.js";
import { isReplayedDelete } from "../../src/state/replayed-deletes.js";
import { unknownCreates } from "../../src/state/unknown-creates.js";
import { VirtualClock } from "../simulation/world/clock.js";
import { MemoryDisk, MemoryStore, type StoredState } from "../support/memory.js";
import { keysOf, object as dataObject, PATIENT, scratch, stateText, textOf, type Scratch } from "./support.js";

/** Of a provider whose objects exist outside state. */
const object: typeof dataObject = (address, rest) =>
  dataObject(address, { provider: { module: [], source: "example.test/acme/cloud" }, ...rest });

const JOURNALS = ".terraform/rewild/journal";
const journalsIn = (stack: Scratch) =>
  existsSync(stack.path(JOURNALS)) ? readdirSync(stack.path(JOURNALS)).map((name) => `${JOURNALS}/${name}`) : [];

type Session = JournalledSession;

function begin(session: Session, name: string) {
  const { address } = object(name);
  return session.intend({ action: "create", address, create: { address, arguments: {} } });
}
const create = async (session: Session, name: string) =>
  session.record({ put: [object(name)] }, await begin(session, name));

/** The disk as a kill at this instant would leave it. */
function killed(stack: Scratch): Scratch {
  const copy = scratch();
  cpSync(stack.dir, copy.dir, { recursive: true });
  return copy;
}

/** Killed with `a.made` finished but not in the state file, and `a.pending` under way. */
async function interrupted(files: Record<string, string> = { "terraform.tfstate": stateText("a.old") }) {
  const stack = scratch(files);
  const session = await stack.session();
  session.foresee(() => [{ address: object("a.made").address, arguments: {} }]);
  await begin(session, "a.pending");
  await create(session, "a.made");
  return killed(stack);
}

test("every prefix of a journal recovers all that had finished, and names all that had begun", async () => {
  const disk = new MemoryDisk();
  const stored: StoredState = { content: Buffer.from(stateText("a.old", "a.doomed")) };
  const clock = new VirtualClock();
  const place = { disk, dataDir: "/d", cipher: NO_ENCRYPTION, backend: "http", workspace: "default" };
  const session = await JournalledSession.open({
    ...place,
    store: new MemoryStore(stored),
    clock,
    dir: "/",
    operation: "apply",
    warn() {},
  });
  session.foresee(() => [{ address: object('a.second["é"]').address, arguments: {} }]);
  // The clock stands still after the first write, so all that follows is in the journal alone.
  const first = await clock.drive(begin(session, "a.first"));
  const [path] = disk.files.keys();
  const moments: { size: number; keys: string[]; unknown: string[] }[] = [];
  const mark = (...unknown: string[]) =>
    moments.push({ size: disk.files.get(path)!.length, keys: keysOf(session.state), unknown });
  mark("a.first");
  const second = await begin(session, 'a.second["é"]');
  mark("a.first", 'a.second["é"]');
  session.record({ put: [object('a.second["é"]')] }, second);
  mark("a.first");
  session.record(
    { remove: ["a.doomed"] },
    await session.intend({ action: "delete", address: object("a.doomed").address }),
  );
  mark("a.first");
  session.record({ remove: ["a.old"], put: [object("a.old", { deposed: "00000001" }), object("a.first")] }, first);
  mark();

  const journal = disk.files.get(path)!;
  for (let size = moments[0].size; size <= journal.length; size++) {
    const state = parseState(stored.content!.toString(), "s");
    await recover(state, stored.content, {
      ...place,
      disk: new MemoryDisk(new Map([[path, journal.subarray(0, size)]])),
      location: "memory",
    });
    const { keys, unknown } = moments.findLast((moment) => moment.size <= size)!;
    const named = unknownCreates(state).map(({ address }) => formatInstance(address));
    expect([keysOf(state).filter((key) => !isReplayedDelete(state, key)), named]).toEqual([keys, unknown]);
  }
});

test("a plan sees the recovered state under a later serial, and writes nothing", async () => {
  const stack = await interrupted();
  const before = [stack.read("terraform.tfstate"), stack.read(journalsIn(stack)[0])];
  const session = await stack.session({ state: "lock" });
  expect([keysOf(session.state), session.state.serial]).toEqual([["a.made", "a.old"], 5]);
  expect(await session.close()).toEqual([]);
  expect([stack.read("terraform.tfstate"), stack.read(journalsIn(stack)[0])]).toEqual(before);
});

test("the very first run is recovered too, and outlives a stock init", async () => {
  const stack = await interrupted({ "main.tf": "" });
  await stack.tofu("init", "-upgrade");
  await (await stack.session()).close();
  expect(await stack.tofu("state", "list")).toBe("a.made\n");
});

test("a reader knows a running apply from a dead one by the lock on its journal", async () => {
  const stack = scratch();
  await begin(await stack.session(), "a.pending");
  const seen = async (where: Scratch) => textOf((await where.session({ state: "read" })).warnings);
  expect([await seen(stack), await seen(killed(stack))]).toEqual(["", expect.stringContaining("a.pending")]);
});

test("a create that a finished run never settled is named by the next", async () => {
  const stack = scratch();
  const session = await stack.session();
  await begin(session, "a.lost");
  await session.close();
  expect(textOf((await stack.session()).warnings)).toContain("a.lost");
});

test("onto a state that has moved on, a journal is not replayed but kept, and its objects are named", async () => {
  const stack = await interrupted();
  stack.write("terraform.tfstate", stateText("a.theirs"));
  for (const name of ["a.one", "a.two"]) {
    const session = await stack.session();
    expect(session.state.objects.has("a.made")).toBe(false);
    expect(textOf(session.warnings)).toMatch(/not replayed[^]*a\.made[^]*unknown outcome[^]*a\.pending/);
    await create(session, name);
    await session.close();
  }
  expect(journalsIn(stack)).toHaveLength(1);
});

test("an object is named although another in state has the same id", async () => {
  const withId = (address: string, name: string) => object(address, { attributes: `{"id":"none","name":"${name}"}` });
  const stack = scratch({ "terraform.tfstate": stateText() });
  const put = [withId("a.lost", "lost"), withId("a.imported", "early"), withId("a.before_move", "moved")];
  (await stack.session({ checkpointDelayMs: 600_000 })).record({ put });
  const after = killed(stack);
  after.write("terraform.tfstate", stateText(withId("a.imported", "late"), withId("a.after_move", "moved")));
  expect(textOf((await after.session()).warnings)).toContain("may still exist:\n\n  a.lost\n\n");
});

test("a byte order mark, CRLF and new spacing in the state and the journal change nothing", async () => {
  const stack = await interrupted();
  const [name] = journalsIn(stack);
  const asOnWindows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  stack.write(name, asOnWindows(stack.read(name)));
  stack.write("terraform.tfstate", asOnWindows(JSON.stringify(JSON.parse(stack.read("terraform.tfstate")), null, 2)));
  expect(await stack.keys()).toEqual(["a.made", "a.old"]);
});

test("a stack does not take over the objects of another that shares its data directory", async () => {
  const [data, dataAtKill] = [scratch(), scratch()];
  const first = scratch({}, { TF_DATA_DIR: data.dir });
  await create(await first.session({ checkpointDelayMs: 600_000 }), "a.theirs");
  cpSync(data.dir, dataAtKill.dir, { recursive: true });
  const env = { TF_DATA_DIR: dataAtKill.dir };
  expect(await scratch({}, env).keys()).toEqual([]);
  expect(await first.keys({ env: { ...first.env, ...env } })).toEqual(["a.theirs"]);
});

test("another workspace's journal is left alone", async () => {
  const stack = await interrupted();
  const session = await stack.session({ workspace: "other" });
  await create(session, "a.there");
  await session.close();
  expect([session.warnings, await stack.keys()]).toEqual([[], ["a.made", "a.old"]]);
});

test("a run on a copy of the state leaves the original's journal alone", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("a.old"), copy: stateText("a.old") });
  (await stack.session({ checkpointDelayMs: 600_000 })).record({ put: [object("a.new")] });
  const after = killed(stack);
  await (await after.session({ statePath: "copy" })).close();
  expect([await after.keys(), await after.keys({ statePath: "copy" })]).toEqual([["a.new", "a.old"], ["a.old"]]);
});

test("a checkpoint comes while the run goes on, and later edits replay onto it", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("a.old") });
  const session = await stack.session();
  await create(session, "a.early");
  await expect.poll(() => session.state.serial, PATIENT).toBe(5);
  expect(keysOf(parseState(stack.read("terraform.tfstate"), "s"))).toEqual(["a.early", "a.old"]);
  session.record({ put: [object("a.late")] });
  expect(await killed(stack).keys()).toEqual(["a.early", "a.late", "a.old"]);
});

test("a damaged journal gives what it can, and is kept and named", async () => {
  const stack = await interrupted();
  const [name] = journalsIn(stack);
  stack.write(name, `${stack.read(name)}\0\0\0\n`);
  const session = await stack.session();
  expect(keysOf(session.state)).toEqual(["a.made", "a.old"]);
  expect(textOf(session.warnings)).toContain("damaged at line 8");
  await session.close();
  expect(journalsIn(stack)).toEqual([name]);
});

test("a journal whose header has lost a field is named, not passed over", async () => {
  const stack = await interrupted({});
  const [name] = journalsIn(stack);
  stack.write(name, stack.read(name).replace('"workspace"', '"w0rkspace"'));
  expect(textOf((await stack.session()).warnings)).toContain("damaged at line 1");
});

test("when the journal cannot be written, no change starts, and what is known is still saved", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("a.old") });
  const session = await stack.session();
  stack.write(JOURNALS, "a file where the folder should be");
  await expect(begin(session, "a.new")).rejects.toThrow("Failed to write the journal");
  expect(session.broken.aborted).toBe(true);
  session.record({ remove: ["a.old"] });
  expect(textOf(await session.close())).toContain("Failed to write the journal");
  expect(keysOf(parseState(stack.read("terraform.tfstate"), "s"))).toEqual([]);
});

test("the journal is private", async () => {
  const stack = await interrupted();
  expect(statSync(stack.path(journalsIn(stack)[0])).mode & 0o777).toBe(0o600);
});
