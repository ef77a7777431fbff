// Records the provider calls of rewild's apply, plan and destroy, then times a bare client that only sends them.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { deserialize } from "node:v8";
import { build } from "esbuild";
import { bin } from "../../../test/trials/lib/tools.mjs";
import { Trial, succeeded } from "../../../test/trials/lib/trial.mjs";
import { WORKLOADS } from "../../workloads/index.mjs";
import { meter } from "../meter.mjs";

const NAMES = ["small", "wide-1k", "wide-10k", "modules", "aws", "slow-cloud"];
const PHASES = { apply: ["apply", "-auto-approve"], plan: ["plan"], destroy: ["destroy", "-auto-approve"] };
const WIDTHS = [10, 8, 7, 9, 15];

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const row = (...cells) =>
  console.log(cells.map((cell, n) => String(cell)[n < 2 ? "padEnd" : "padStart"](WIDTHS[n])).join(" "));

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" } },
});
const runs = Number(values.runs);
if (!(Number.isInteger(runs) && runs > 0) || positionals.some((name) => !NAMES.includes(name))) {
  console.error(`usage: floor [--runs N] [WORKLOAD...]\nworkloads: ${NAMES.join(" ")}`);
  process.exit(2);
}

const built = mkdtempSync(join(tmpdir(), "rewild-floor-"));
process.on("exit", () => rmSync(built, { recursive: true }));
symlinkSync(here("../../../node_modules"), join(built, "node_modules"));
await build({
  entryPoints: [here("recorder.mjs"), here("bare-client.mjs")],
  outdir: built,
  bundle: true,
  platform: "node",
  packages: "external",
  ignoreAnnotations: true,
  supported: { "dynamic-import": false },
});

async function measure(workload) {
  const t = new Trial(workload.dir, { subject: [process.execPath], builder: [bin("tofu")] });
  const callsOf = (phase) => join(t.root, `${phase}.calls`);
  async function run(program, phase) {
    let stop;
    const options = { env: { FLOOR_CALLS: callsOf(phase) }, started: (child) => (stop = meter(child.pid)) };
    const result = await t.subject([join(built, program), ...PHASES[phase]], options);
    return { ...stop(), seconds: succeeded(result).seconds };
  }
  try {
    const world = await workload.prepare(t);
    await t.builder(["init"]);
    for (const phase in PHASES) await run("recorder.js", phase);
    const results = { apply: [], plan: [], destroy: [] };
    for (let round = 0; round < runs; round++) {
      t.remove("ids.json");
      for (const phase in PHASES) results[phase].push(await run("bare-client.js", phase));
      await world.check({ alive: false });
    }
    for (const phase of ["plan", "apply", "destroy"]) {
      const { seconds, providerCpu } = results[phase].toSorted((a, b) => a.seconds - b.seconds)[runs >> 1];
      const { calls } = deserialize(readFileSync(callsOf(phase)));
      assert.ok(calls.length > 0, "no call was recorded");
      row(workload.name, phase, calls.length, seconds.toFixed(2), providerCpu.toFixed(1));
    }
  } finally {
    await t.close({ keep: false });
  }
}

row("workload", "phase", "calls", "floor s", "provider CPU s");
const chosen = positionals.length > 0 ? positionals : NAMES;
for (const workload of WORKLOADS.filter(({ name }) => chosen.includes(name))) await measure(workload);
