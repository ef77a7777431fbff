// This machine as the cloud: files are the objects, and lines in a file record what ran.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { closeSync, constants, existsSync, mkdirSync, openSync, readFileSync, readSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { bin } from "./tools.mjs";
import { SetupError, firstError } from "./trial.mjs";

export const APPLY = ["apply", "-auto-approve"];
export const DESTROY = ["destroy", "-auto-approve"];

export const read = (t, name) => readFileSync(t.path(name), "utf8");
export const lines = (t, name) => (existsSync(t.path(name)) ? read(t, name).split("\n").filter(Boolean) : []);
/** The names of the live objects: the files in `world/`. */
export const alive = (t, folder = "world") => (existsSync(t.path(folder)) ? readdirSync(t.path(folder)).sort() : []);
export const addresses = (t, file) =>
  t
    .objects(file)
    .map((object) => object.address)
    .sort();

export async function build(t, ...flags) {
  await t.builder(["init"]);
  await t.builder([...APPLY, ...flags]);
}

/** Runs a stock engine by name, whichever the builder is. It must succeed. */
export function stock(t, name, args) {
  return promisify(execFile)(bin(name), args, { cwd: t.dir, env: { ...t.env, TF_CLI_ARGS: "-no-color" } }).catch(
    (error) => {
      throw new SetupError(`${name} ${args[0]}: ${firstError(error.stderr || error.message)}`);
    },
  );
}

/** Whether the subject is one of these stock engines. For giving them a step that only rewild promises to do without. */
export async function subjectIs(t, ...names) {
  let program;
  await t.subject(["version"], { started: (child) => (program = child.spawnfile) });
  return names.some((name) => bin(name) === program);
}

/** Like `assert.deepEqual`, with a message of one line. */
export function same(actual, expected, what) {
  assert.deepEqual(actual, expected, `${what}: ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}

/** Fails unless `first` and `second` are both in the list, in that order. */
export function before(list, first, second) {
  const [i, j] = [list.indexOf(first), list.indexOf(second)];
  assert.ok(i >= 0 && i < j, `${first} must come before ${second}: ${list.join(" ")}`);
}

/** A Node or Go stack trace, or a run that did not end by itself. */
export const crashed = ({ code, output }) =>
  code === null || /^\s+at .+:\d+:\d+\)?$|^goroutine \d+ |Maximum call stack|heap out of memory/m.test(output);

/** Fails unless the command ended with exit 1 and an ordinary error. */
export function refused(result, what) {
  assert.ok(!crashed(result), `${what}: crashed: ${firstError(result.output)}`);
  assert.equal(result.code, 1, `${what}: exit ${result.code}, expected 1`);
  return result;
}

/** Starts `t.subject` or `t.builder` without waiting. Gives `{ pid, result, until(condition, what) }`. */
export function start(command, args, options = {}) {
  const run = { ended: false };
  run.result = command(args, { timeout: 90, mayFail: true, ...options, started: (child) => (run.pid = child.pid) });
  const end = (result) => (run.ended = result);
  run.result.then(end, (error) => end({ output: error.message }));
  run.until = async (condition, what) => {
    while (!condition()) {
      assert.ok(!run.ended, `${args[0]} ended before ${what}: ${run.ended && firstError(run.ended.output)}`);
      await sleep(20);
    }
  };
  return run;
}

function processStatus(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    const [program] = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
    return state === "Z" ? undefined : { pid: Number(pid), parent: Number(parent), program };
  } catch {
    return undefined;
  }
}

export const isRunning = (pid) => processStatus(pid) !== undefined;

/** The running processes below one that the trial started, as `{ pid, program }`. */
export function descendants(pid) {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => processStatus(name) ?? []);
  const below = (parent) =>
    all.filter((entry) => entry.parent === parent).flatMap((entry) => [entry, ...below(entry.pid)]);
  return below(pid);
}

/** `kill -9` for a started run and all its children, as when a CI runner dies. */
export async function killRun(run) {
  for (const { pid } of run.ended ? [] : [run, ...descendants(run.pid)]) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
  return run.result;
}

/**
 * Makes the create of a `local_file` with this name and `source = "big.txt"` hang half-way, by putting a pipe in its place.
 * `begun()` says whether the provider is inside that create; `land()` then turns it into an object that is alive.
 */
export function hangingCreate(t, name) {
  t.write("big.txt", "x".repeat(4_000_000));
  mkdirSync(t.path("world"), { recursive: true });
  execFileSync("mkfifo", [t.path(name)]);
  const pipe = openSync(t.path(name), constants.O_RDONLY | constants.O_NONBLOCK);
  t.defer(() => closeSync(pipe));
  return {
    begun() {
      try {
        return readSync(pipe, Buffer.alloc(1)) === 1;
      } catch (error) {
        if (error.code !== "EAGAIN") throw error;
        return false;
      }
    },
    land: () => (t.remove(name), t.write(name, read(t, "big.txt"))),
  };
}
