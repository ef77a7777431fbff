// Kills an engine at seeded points of apply and destroy, and then looks at the backend alone, as the next runner would.
// REWILD_KILL_POINTS=200 runs the long form, and REWILD_KILL_ENGINE=tofu counts what OpenTofu loses.
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, watch } from "node:fs";
import { basename } from "node:path";
import { spawn } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { killRun } from "../trials/lib/local.mjs";
import { parseState, serializeState } from "../../src/state/format.js";
import { State } from "../../src/state/state.js";
import { settleCreates, unknownCreates } from "../../src/state/unknown-creates.js";
import { startStateServer } from "../backends/state-server.js";
import { scratch, type Scratch } from "../state/support.js";
import { rewild, tofu } from "../support/tools.js";

const POINTS = Number(process.env.REWILD_KILL_POINTS ?? 4);
const SEED = Number(process.env.REWILD_KILL_SEED ?? 1);
const IS_STOCK = process.env.REWILD_KILL_ENGINE === "tofu";
/** A program, and the arguments that come before the command. */
type Engine = readonly [string, ...string[]];
const REWILD: Engine = [process.execPath, rewild];
const WIDTH = 6;

/** Each object is a file. A new generation replaces them all: two layers new-first, two delete-first. */
const layer = (name: string, content: string, lifecycle = "") => `
resource "local_file" "${name}" {
  count    = ${WIDTH}
  filename = "world/${name}-\${count.index}-\${var.generation}"
  content  = ${content}
  ${lifecycle}
}`;
const NEW_FIRST = "lifecycle {\n create_before_destroy = true\n}";
const CONFIG = [
  'variable "generation" {}',
  layer("a", '"a"', NEW_FIRST),
  layer("b", "local_file.a[count.index].filename", NEW_FIRST),
  layer("c", "local_file.b[count.index].filename"),
  layer("d", "local_file.c[count.index].filename"),
].join("\n");

const alive = (stack: Scratch) => readdirSync(stack.path("world"));
const filesIn = (state: State) =>
  [...state.objects.values()].map(({ attributes }) => basename(JSON.parse(attributes!).filename));
const filesNamedIn = (state: State) =>
  unknownCreates(state).map((create) => basename(String(create.arguments.filename)));

/** The kill comes `delayMs` after that many files have come or gone. Gives false when the run ended first. */
async function runAndKill(
  stack: Scratch,
  [program, ...args]: Engine,
  events: number,
  delayMs: number,
): Promise<boolean> {
  const child = spawn(program, args, { cwd: stack.dir, env: stack.env, stdio: "ignore" });
  const result = once(child, "exit");
  const run = { pid: child.pid, result, ended: false };
  let timer: NodeJS.Timeout | undefined;
  const arm = () => (timer = setTimeout(() => void killRun(run), delayMs));
  let seen = 0;
  const watcher = watch(stack.path("world"), (kind) => kind === "rename" && ++seen === events && arm());
  if (events === 0) arm();
  const [code, signal] = await result;
  run.ended = true;
  clearTimeout(timer);
  watcher.close();
  if (signal === null) expect(code).toBe(0);
  return signal === "SIGKILL";
}

/** `check` is called after each run, killed or not. */
async function killRepeatedly(
  engine: Engine,
  stack: Scratch,
  points: number,
  check: (wasKilled: boolean) => void | Promise<void>,
) {
  mkdirSync(stack.path("world"));
  await stack.tofu("init");
  const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(999), fc.nat(9))), {
    seed: SEED,
    numRuns: points * 5,
  });
  let kills = 0;
  for (const [generation, [where, when, kind]] of draws.entries()) {
    if (kills === points) break;
    const command = generation % 3 === 2 ? "destroy" : "apply";
    const changes = alive(stack).length + (command === "apply" ? 4 * WIDTH : 0);
    // One in ten falls in the start, and one in the end, where state is saved.
    const events = kind === 0 ? 0 : kind === 1 ? changes : Math.ceil(((where + 1) / 1000) * changes);
    const delayMs = events === 0 ? when : when % 20;
    const wasKilled = await runAndKill(
      stack,
      [...engine, command, "-auto-approve", `-var=generation=${generation}`],
      events,
      delayMs,
    );
    kills += Number(wasKilled);
    await check(wasKilled);
  }
  const { code } = await stack.run(...engine, "destroy", "-auto-approve", "-var=generation=0");
  expect([code, alive(stack), kills]).toEqual([0, [], points]);
}

const PATIENCE = { timeout: 120_000 + POINTS * 30_000 };

test(`after each of ${POINTS} kills, the backend holds or names all that is alive`, PATIENCE, async () => {
  const server = await startStateServer();
  const stack = scratch({ "main.tf": `terraform {\n${server.block()}\n}\n${CONFIG}` });
  const counts = { killsThatLost: 0, alive: 0, inState: 0, named: 0, lost: 0, namedButAbsent: 0 };
  await killRepeatedly(IS_STOCK ? [tofu] : REWILD, stack, POINTS, (wasKilled) => {
    const state = server.state ? parseState(server.state, "stored") : new State();
    const [files, held, named] = [alive(stack), filesIn(state), filesNamedIn(state)];
    const outside = files.filter((file) => !held.includes(file));
    const lost = outside.filter((file) => !named.includes(file));
    if (!IS_STOCK) expect(lost).toEqual([]);
    if (!wasKilled) return expect([outside, named]).toEqual([[], []]);
    counts.killsThatLost += Number(lost.length > 0);
    counts.alive += files.length;
    counts.inState += files.length - outside.length;
    counts.named += outside.length - lost.length;
    counts.lost += lost.length;
    counts.namedButAbsent += named.filter((file) => !files.includes(file)).length;

    // The disk goes, the lock is forced, and what was named is deleted and dismissed, so that it excuses no later loss.
    rmSync(stack.path(".terraform/rewild"), { recursive: true, force: true });
    server.lock = undefined;
    for (const file of outside) rmSync(stack.path(`world/${file}`));
    if (named.length > 0) server.state = serializeState(Object.assign(state, { sections: new Map() }));
  });
  if (process.env.REWILD_KILL_POINTS) console.log(counts);
});

const LOCAL_POINTS = Math.ceil(POINTS / 2);

// Only rewild keeps a journal, so this one never runs OpenTofu.
test(`after each of ${LOCAL_POINTS} kills, a local state is whole, and its journal recovers`, PATIENCE, async () => {
  const stack = scratch({ "main.tf": CONFIG });
  await killRepeatedly(REWILD, stack, LOCAL_POINTS, async () => {
    const session = await stack.session();
    expect(session.warnings.map(({ code }) => code)).not.toContain("journal-not-replayed");
    const outside = alive(stack).filter((file) => !filesIn(session.state).includes(file));
    expect(filesNamedIn(session.state)).toEqual(expect.arrayContaining(outside));
    for (const file of outside) rmSync(stack.path(`world/${file}`));
    session.record(settleCreates(unknownCreates(session.state)));
    expect(await session.close()).toEqual([]);
  });
});
