// Kills rewild at seeded points of apply and destroy. REWILD_KILL_POINTS=200 runs the long form.
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, watch } from "node:fs";
import { basename } from "node:path";
import { spawn } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { killRun } from "../trials/lib/local.mjs";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { readState } from "../../src/run/open-state.js";
import { scratch, textOf, type Scratch } from "../state/support.js";
import { rewild, tofu } from "../support/tools.js";

const POINTS = Number(process.env.REWILD_KILL_POINTS ?? 4);
const SEED = Number(process.env.REWILD_KILL_SEED ?? 1);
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

const addressOf = (file: string) => file.replace(/^(\w+)-(\d+)-\d+$/, "local_file.$1[$2]");

/** Otherwise the names from earlier kills would pile up, and excuse any later loss. */
function forgetIntents(stack: Scratch) {
  const folder = ".terraform/rewild/journal";
  for (const name of existsSync(stack.path(folder)) ? readdirSync(stack.path(folder)) : []) {
    stack.write(`${folder}/${name}`, stack.read(`${folder}/${name}`).replace(/^\{"kind":"intent".*\n/gm, ""));
  }
}

/** The kill comes `delayMs` after that many files have come or gone. Gives false when the run ended first. */
async function runAndKill(stack: Scratch, args: string[], events: number, delayMs: number): Promise<boolean> {
  const child = spawn(process.execPath, [rewild, ...args], { cwd: stack.dir, env: stack.env, stdio: "ignore" });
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

test(
  `after each of ${POINTS} kills, all that is alive is in state or named as unknown`,
  { timeout: 120_000 + POINTS * 30_000 },
  async () => {
    const stack = scratch({ "main.tf": CONFIG });
    mkdirSync(stack.path("world"));
    await stack.tofu("init");
    const alive = () => readdirSync(stack.path("world"));
    const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(999), fc.nat(9))), {
      seed: SEED,
      numRuns: POINTS * 5,
    });
    const counts = { kills: 0, recovered: 0, unknown: 0 };

    for (const [generation, [where, when, kind]] of draws.entries()) {
      if (counts.kills === POINTS) break;
      const command = generation % 3 === 2 ? "destroy" : "apply";
      const changes = alive().length + (command === "apply" ? 4 * WIDTH : 0);
      // One in ten falls in the start, where the last run is recovered, and one in the end, where state is saved.
      const events = kind === 0 ? 0 : kind === 1 ? changes : Math.ceil(((where + 1) / 1000) * changes);
      const delayMs = events === 0 ? when : when % 20;
      if (await runAndKill(stack, [command, "-auto-approve", `-var=generation=${generation}`], events, delayMs))
        counts.kills++;

      const diagnostics = new Diagnostics();
      const state = await readState(stack.stack({}, diagnostics));
      const warnings = textOf(diagnostics.all);
      const held = [...(state?.objects.values() ?? [])].map(({ attributes }) =>
        basename(JSON.parse(attributes!).filename),
      );
      const strays = alive().filter((file) => !held.includes(file));
      expect(
        strays.filter((file) => !warnings.includes(addressOf(file))),
        `lost in run ${generation}`,
      ).toEqual([]);
      expect(warnings).not.toMatch(/cannot be read|not replayed/);
      expect((await stack.run(tofu, "state", "pull")).code).toBe(0);
      counts.recovered += Number(warnings.includes("Recovered"));
      counts.unknown += strays.length;
      // As the warning advises.
      for (const file of strays) rmSync(stack.path(`world/${file}`));
      forgetIntents(stack);
    }

    const { code } = await stack.run(process.execPath, rewild, "destroy", "-auto-approve", "-var=generation=0");
    expect([code, alive(), await stack.keys(), counts.kills]).toEqual([0, [], [], POINTS]);
    if (process.env.REWILD_KILL_POINTS) console.log(counts);
  },
);
