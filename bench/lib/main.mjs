// Runs the subject and tofu in turn on each workload, and exits 0 only when every target holds.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { bin, cliConfig } from "../../test/trials/lib/tools.mjs";
import { SetupError } from "../../test/trials/lib/trial.mjs";
import { WORKLOADS } from "../workloads/index.mjs";
import { Report } from "./report.mjs";
import { abandon, round } from "./round.mjs";

const PHASES = ["plan", "edit", "apply", "destroy"];
const USUAL_PHASES = ["plan", "apply", "destroy"];
const STARTUP_RUNS = 21;
const NAMES = [...WORKLOADS.map(({ name }) => name), "version"];

function usage(problem) {
  console.error(`${problem}
usage: run --cli tofu|PATH [--runs N] [--phase PHASE]... [--tofu-flag=FLAG]... [--limit SECONDS] [--alone] [--keep] [WORKLOAD...]
workloads: ${NAMES.join(" ")}`);
  process.exit(2);
}

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      cli: { type: "string" },
      runs: { type: "string", default: "1" },
      phase: { type: "string", multiple: true, default: PHASES },
      "tofu-flag": { type: "string", multiple: true, default: [] },
      limit: { type: "string", default: "300" },
      alone: { type: "boolean", default: false },
      keep: { type: "boolean", default: false },
    },
  });
  const [runs, limit] = [Number(values.runs), Number(values.limit)];
  const unknown =
    positionals.find((name) => !NAMES.includes(name)) ?? values.phase.find((name) => !PHASES.includes(name));
  if (!values.cli) throw new Error("--cli is required.");
  if (values.cli !== "tofu" && !existsSync(values.cli)) throw new Error(`${values.cli} does not exist.`);
  if (unknown) throw new Error(`There is no workload or phase "${unknown}".`);
  if (!(Number.isInteger(runs) && runs > 0 && limit > 0)) throw new Error("--runs and --limit take positive numbers.");
  if (!existsSync(cliConfig)) throw new Error("Run test/trials/install-tools once first.");
  return { ...values, runs, limit, names: positionals };
}

function command(cli) {
  if (cli === "tofu") return [bin("tofu")];
  return /\.[cm]?js$/.test(cli) ? [process.execPath, resolve(cli)] : [resolve(cli)];
}

/** The run with the median time, unless any run was wrong. */
const typical = (results) =>
  results.find(({ wrong }) => wrong) ?? results.toSorted((a, b) => a.seconds - b.seconds)[results.length >> 1];

async function compare(workload) {
  const phases = PHASES.filter(
    (phase) => options.phase.includes(phase) && (workload.phases ?? USUAL_PHASES).includes(phase),
  );
  const rounds = { tofu: [], subject: [] };
  for (let run = 0; run < options.runs; run++) {
    if (!options.alone && !workload.subjectOnly) rounds.tofu.push(await round(workload, tofu, { ...options, phases }));
    rounds.subject.push(await round(workload, subject, { ...options, phases }));
  }
  for (const phase of phases) {
    report.row(
      workload,
      phase,
      typical(rounds.tofu.map((r) => r[phase])),
      typical(rounds.subject.map((r) => r[phase])),
    );
  }
}

function compareStartup() {
  const time = ([program, ...args]) => {
    const began = performance.now();
    const { status, stdout } = spawnSync(program, args, {
      env: { TF_CLI_CONFIG_FILE: cliConfig },
      timeout: options.limit * 1000,
    });
    return { seconds: (performance.now() - began) / 1000, wrong: status !== 0, stdout };
  };
  const pairs = Array.from({ length: STARTUP_RUNS }, () => [
    time([...subject.command, "version"]),
    time([process.execPath, "-e", "0"]),
  ]);
  const version = pairs.map(([run]) => ({ ...run, wrong: run.wrong || !/\d+\.\d+/.test(run.stdout) }));
  report.startup(typical(version), typical(pairs.map(([, run]) => run)));
}

let options;
try {
  options = readOptions();
} catch (error) {
  usage(error.message);
}
const tofu = { command: command("tofu"), flags: options["tofu-flag"], stock: true };
const subject = { command: command(options.cli), flags: [], stock: options.cli === "tofu" };
const chosen = ({ name, subjectOnly }) => (options.names.length > 0 ? options.names.includes(name) : !subjectOnly);

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => abandon().finally(() => process.exit(130)));

const report = new Report();
try {
  for (const workload of WORKLOADS.filter(chosen)) await compare(workload);
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`A starting point could not be made: ${error.message}`);
  process.exit(2);
}
if (chosen({ name: "version" })) compareStartup();
process.exit(report.close() ? 0 : 1);
