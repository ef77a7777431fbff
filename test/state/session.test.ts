// The real session on a store, disk and clock in memory.
import { expect, test } from "vitest";
import { formatInstance } from "../../src/addresses/instance.js";
import { JournalledSession } from "../../src/backends/session/journalled-session.js";
import type { SessionOptions } from "../../src/backends/session/opening.js";
import { sleep } from "../../src/base/clock.js";
import type { Diagnostic } from "../../src/base/diagnostic.js";
import { NO_ENCRYPTION } from "../../src/state/cipher.js";
import { decodeState, serializeState } from "../../src/state/format.js";
import { replayedDeletes } from "../../src/state/replayed-deletes.js";
import type { State } from "../../src/state/state.js";
import { settleCreates, unknownCreates } from "../../src/state/unknown-creates.js";
import { VirtualClock } from "../simulation/world/clock.js";
import { MemoryDisk, MemoryStore, type StoredState } from "../support/memory.js";
import { keysOf, object, stateText } from "./support.js";

const namedIn = (state: State) => unknownCreates(state).map(({ address }) => formatInstance(address));
const codesOf = (diagnostics: readonly Diagnostic[]) => diagnostics.map(({ code }) => code);
const planned = (name: string) => ({ address: object(name).address, arguments: { name } });

function backend(...objects: string[]) {
  const clock = new VirtualClock();
  const stored: StoredState = { content: Buffer.from(stateText(...objects)) };
  const world = {
    clock,
    stored,
    writes: 0,
    writeMs: 0,
    /** Replace it to stand between the session and the store. */
    write: async (content: Buffer) => void (stored.content = content),
    state: () => decodeState(stored.content!, "stored"),
    wait: (ms: number) => sleep(clock, ms),
    /** As a stock engine writes: without rewild's field. */
    stockWrite(change: (state: State) => void = () => {}) {
      const state = world.state();
      change(state);
      stored.content = Buffer.from(
        serializeState(Object.assign(state, { serial: state.serial + 1, sections: new Map() })),
      );
    },
    async open(options: Partial<SessionOptions> = {}) {
      const store = new MemoryStore(stored);
      const life = { isDead: false };
      store.write = async (content) => {
        await world.wait(world.writeMs);
        if (life.isDead) return new Promise(() => {});
        world.writes++;
        await world.write(content);
      };
      const disk = (options.disk as MemoryDisk | undefined) ?? new MemoryDisk();
      const warnings: Diagnostic[] = [];
      const session = await JournalledSession.open({
        ...{ store, disk, clock, backend: "http", workspace: "default", dir: "/s", dataDir: "/s/.terraform" },
        ...{ cipher: NO_ENCRYPTION, operation: "apply", warn: (found) => void warnings.push(found), ...options },
      });
      const begin = (name: string) => session.intend({ action: "create", ...planned(name), create: planned(name) });
      return Object.assign(session, {
        disk,
        warnings,
        begin,
        create: async (name: string) => session.record({ put: [object(name)] }, await begin(name)),
        /** Gives the disk that it leaves. */
        kill() {
          life.isDead = true;
          stored.lock = undefined;
          return disk.afterKill();
        },
      });
    },
  };
  return world;
}

type World = ReturnType<typeof backend>;

function simulated(name: string, work: (world: World) => Promise<void>) {
  test(name, () => {
    const world = backend("a.old");
    return world.clock.drive(work(world));
  });
}

/** Creates `count` objects, `width` at a time, and checks before each that the backend names it. */
async function createMany(world: World, count: number, width: number, createMs: number) {
  const session = await world.open();
  const queue = Array.from({ length: count }, (_, index) => `a.n[${index}]`);
  session.foresee((wanted) => queue.slice(0, wanted).map(planned));
  const worker = async () => {
    for (let name = queue.shift(); name; name = queue.shift()) {
      const intent = await session.begin(name);
      expect(world.stored.content!.includes(`"address":"${name}"`)).toBe(true);
      await world.wait(createMs);
      session.record({ put: [object(name)] }, intent);
    }
  };
  await Promise.all(Array.from({ length: width }, worker));
  expect(await session.close()).toEqual([]);
  expect([world.state().objects.size, world.state().sections.size]).toEqual([count + 1, 0]);
}

simulated("a chain of slow creates waits for the first write only", async (world) => {
  world.writeMs = 500;
  await createMany(world, 30, 1, 1000);
  expect(world.clock.now()).toBeLessThan(30_000 + 3 * 500);
});

simulated("many quick creates make few versions, and seldom wait", async (world) => {
  world.writeMs = 20;
  await createMany(world, 3000, 20, 50);
  expect(world.writes).toBeLessThan(30);
  expect(world.clock.now()).toBeLessThan(1.1 * (3000 / 20) * 50);
});

simulated("the list ahead shrinks when a quick run comes to a slow create", async (world) => {
  const session = await world.open();
  const queue = Array.from({ length: 2000 }, (_, index) => `a.n[${index}]`);
  session.foresee((wanted) => queue.slice(0, wanted).map(planned));
  for (let made = 0; made < 300; made++) await session.create(queue.shift()!);
  await session.begin(queue.shift()!);
  await world.wait(5000);
  expect([world.state().objects.size, namedIn(world.state()).length]).toEqual([301, 11]);
});

simulated("a finished create is written at once, and a delete after a while", async (world) => {
  const session = await world.open();
  await session.create("a.new");
  await world.wait(5);
  expect([keysOf(world.state()), namedIn(world.state())]).toEqual([["a.new", "a.old"], []]);
  session.record({ remove: ["a.old"] });
  await world.wait(1000);
  expect(keysOf(world.state())).toEqual(["a.new", "a.old"]);
  await world.wait(1100);
  expect(keysOf(world.state())).toEqual(["a.new"]);
});

simulated("an interrupt saves at once, and takes back what was listed ahead", async (world) => {
  const stop = new AbortController();
  const session = await world.open({ signal: stop.signal });
  session.foresee(() => [planned("a.next")]);
  await session.begin("a.pending");
  session.record({ remove: ["a.old"] });
  stop.abort();
  await world.wait(5);
  expect([keysOf(world.state()), namedIn(world.state())]).toEqual([[], ["a.pending"]]);
});

simulated("nothing is created while the backend refuses the list, and nothing needs rescue", async (world) => {
  world.write = () => Promise.reject(new Error("500"));
  const session = await world.open({ retryForMs: 60_000 });
  await expect(session.begin("a.new")).rejects.toThrow("500");
  expect(await session.close()).toHaveLength(1);
  expect(session.disk.files.has("/s/errored.tfstate")).toBe(false);
});

simulated("an interrupt ends the wait of a create that is not listed", async (world) => {
  world.write = () => Promise.reject(new Error("500"));
  const stop = new AbortController();
  const session = await world.open({ signal: stop.signal });
  world.clock.after(1000, () => stop.abort());
  await expect(session.begin("a.new")).rejects.toThrow("Interrupted");
  expect(world.clock.now()).toBe(1000);
});

async function killedDuringCreate(world: World) {
  const session = await world.open();
  session.foresee(() => [planned("a.ahead")]);
  await session.begin("a.pending");
  return session.kill();
}

async function namedAfterRun(world: World, disk?: MemoryDisk) {
  const session = await world.open({ disk });
  await session.close();
  return namedIn(world.state());
}

simulated(
  "after a kill the backend names what may exist, and the journal clears what was never sent",
  async (world) => {
    const disk = await killedDuringCreate(world);
    expect(unknownCreates(world.state())).toMatchObject([planned("a.ahead"), planned("a.pending")]);
    expect(await namedAfterRun(world, disk)).toEqual(["a.pending"]);
    const elsewhere = await world.open();
    await elsewhere.create("a.other");
    await elsewhere.close();
    expect([codesOf(elsewhere.warnings), namedIn(world.state())]).toEqual([["create-outcome-unknown"], ["a.pending"]]);
  },
);

simulated(
  "a create is accounted for when it is made again or imported, but not by a refusal or a move",
  async (world) => {
    await killedDuringCreate(world);
    const session = await world.open();
    session.record({}, await session.begin("a.pending"));
    session.record({ remove: ["a.old"], put: [{ ...object("a.old"), address: object("a.ahead").address }] });
    expect(namedIn(session.state)).toEqual(["a.ahead", "a.pending"]);
    await session.create("a.pending");
    session.record({ remove: ["a.ahead"] });
    const imported = session.state.clone();
    imported.put(object("a.ahead"));
    session.replace(imported);
    await session.close();
    expect(namedIn(world.state())).toEqual([]);
  },
);

simulated("a try with no answer stays named when the next try is refused", async (world) => {
  const session = await world.open();
  await session.begin("a.new");
  session.record({}, await session.begin("a.new"));
  await session.close();
  expect([namedIn(session.state), namedIn(world.state())]).toEqual([["a.new"], ["a.new"]]);
});

simulated(
  "this disk names a create again that a stock engine dropped, but not one settled elsewhere",
  async (world) => {
    const disk = await killedDuringCreate(world);
    await namedAfterRun(world, disk);
    world.stockWrite();
    expect(await namedAfterRun(world, disk)).toEqual(["a.pending"]);
    const elsewhere = await world.open();
    elsewhere.record(settleCreates(unknownCreates(elsewhere.state)));
    await elsewhere.close();
    expect(await namedAfterRun(world, disk)).toEqual([]);
    expect(await disk.list("/s/.terraform/rewild/journal")).toEqual([]);
  },
);

simulated("a create that a stock engine made again is accounted for", async (world) => {
  const disk = await killedDuringCreate(world);
  world.stockWrite((state) => state.put(object("a.pending")));
  expect(await namedAfterRun(world, disk)).toEqual([]);
});

simulated("an object that only a journal knows is named in state", async (world) => {
  const session = await world.open();
  await session.create("a.made");
  const disk = session.kill();
  world.stockWrite();
  const next = await world.open({ disk });
  expect([namedIn(world.state()), next.recovery.strays[0].objects]).toMatchObject([["a.made"], [object("a.made")]]);
});

simulated("a reader leaves a running apply alone, here and on another machine", async (world) => {
  const session = await world.open();
  await session.begin("a.pending");
  session.record({ remove: ["a.old"] });
  for (const disk of [session.disk, new MemoryDisk()]) {
    const reader = await world.open({ disk, readOnly: true, lock: false });
    expect([reader.warnings, keysOf(reader.state)]).toEqual([[], ["a.old"]]);
  }
});

simulated("a replayed delete stays in state to be checked, and a move does not", async (world) => {
  world.stockWrite((state) => state.put(object("a.moving")));
  const session = await world.open();
  session.record({ remove: ["a.moving"], put: [{ ...object("a.moving"), address: object("a.moved").address }] });
  session.record({ remove: ["a.old"] }, await session.intend({ action: "delete", address: object("a.old").address }));
  const next = await world.open({ disk: session.kill() });
  expect([keysOf(world.state()), replayedDeletes(world.state())]).toEqual([["a.moved", "a.old"], ["a.old"]]);
  next.record({ remove: ["a.old"] });
  expect(replayedDeletes(next.state)).toEqual([]);
});

const reversed = (_key: string, data: unknown) =>
  data && typeof data === "object" && !Array.isArray(data) ? Object.fromEntries(Object.entries(data).reverse()) : data;
const laidOutAnew = (content: Buffer) => Buffer.from(JSON.stringify(JSON.parse(content.toString()), reversed, 2));

simulated("a write whose answer was lost is our own in any layout, and no serial is used twice", async (world) => {
  const serials: number[] = [];
  world.write = async (content) => {
    world.stored.content = laidOutAnew(content);
    serials.push(world.state().serial);
    throw new Error("504");
  };
  const session = await world.open({ retryForMs: 0 });
  await session.create("a.new");
  expect([await session.close(), serials, keysOf(world.state())]).toEqual([[], [4, 5], ["a.new", "a.old"]]);
});

simulated("another run's write of the same addresses under the same serial is not our own", async (world) => {
  world.write = async (content) => {
    world.stored.content = Buffer.from(content.toString().replace("id of a.new", "theirs"));
    throw new Error("409");
  };
  const session = await world.open();
  session.record({ put: [object("a.new")] });
  expect(codesOf(await session.close())).toEqual(["state-changed", "state-not-saved"]);
});

simulated("a journal is replayed onto a checkpoint that the server laid out anew", async (world) => {
  world.write = async (content) => void (world.stored.content = laidOutAnew(content));
  const session = await world.open();
  await session.create("a.new");
  const next = await world.open({ disk: session.kill() });
  expect([keysOf(next.state), namedIn(next.state)]).toEqual([["a.new", "a.old"], []]);
});

simulated("a lock that was released is taken again, also from a run that only read", async (world) => {
  const session = await world.open();
  world.stored.lock = undefined;
  const plan = await world.open({ readOnly: true });
  world.clock.after(3000, () => void plan.close());
  await session.create("a.new");
  expect(await session.close()).toMatchObject([{ severity: "warning", code: "state-lock-lost" }]);
  expect([keysOf(world.state()), world.stored.lock]).toEqual([["a.new", "a.old"], undefined]);
});

simulated("a lock that is taken again is no licence to write over another run", async (world) => {
  const session = await world.open();
  world.stored.lock = undefined;
  world.stockWrite((state) => state.put(object("a.theirs")));
  await expect(session.begin("a.new")).rejects.toThrow("changed by another run");
  await session.close();
  expect([keysOf(world.state()), world.stored.lock]).toEqual([["a.old", "a.theirs"], undefined]);
});
