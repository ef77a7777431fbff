// Installs what the tests need, builds, and runs Vitest and the trials side by side.
// Arguments choose jobs by the start of their names: `npm test -- unit`, `npm test -- core- scope-aws`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildIfStale, installIfStale, root, run } from "./checkout.js";

/**
 * @typedef {{ passed: number, failed: number }} Counts
 * @typedef {{ name: string, command: string[], count: (ok: boolean) => Counts }} Job
 */

/** The kinds of trial that take longest. They start first, so that no lane is left running alone at the end. */
const SLOWEST_FIRST = [/kubernetes/, /^(retry|blocked|backend)-/, /aws/, /azure|oci/, /^(fault|compat)-/, /./];

const { values: options, positionals: prefixes } = parseArgs({
  allowPositionals: true,
  options: {
    // One more than there are cores, since many trials spend their time waiting.
    jobs: { type: "string", default: String(Math.min(availableParallelism() + 1, 4)) },
    "skip-setup": { type: "boolean", default: false },
  },
});

const cli = resolve(root, process.env.REWILD_CLI ?? "bin/rewild.js");
const scratch = mkdtempSync(join(tmpdir(), "rewild-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** @type {(project: string, wrapper: string[]) => Job} */
function vitestJob(project, wrapper) {
  const results = join(scratch, `${project}.json`);
  const flags = [`--project=${project}`, "--maxWorkers=1", "--reporter=default", "--reporter=json"];
  return {
    name: project,
    command: [...wrapper, "node_modules/.bin/vitest", "run", ...flags, `--outputFile.json=${results}`],
    count(ok) {
      const totals = existsSync(results) ? JSON.parse(readFileSync(results, "utf8")) : {};
      // A file that does not load fails the run without failing a test.
      return { passed: totals.numPassedTests ?? 0, failed: Math.max(totals.numFailedTests ?? 0, ok ? 0 : 1) };
    },
  };
}

/** @param {string} trial */
const rank = (trial) => SLOWEST_FIRST.findIndex((kind) => kind.test(trial));

/**
 * Each trial gets a network namespace of its own.
 * @returns {Job[]}
 */
function trialJobs() {
  return readdirSync(join(root, "test/trials/cases"))
    .sort((a, b) => rank(a) - rank(b))
    .map((name) => ({
      name,
      command: ["test/trials/run", "--cli", cli, name],
      count: (ok) => ({ passed: ok ? 1 : 0, failed: ok ? 0 : 1 }),
    }));
}

/** @param {Job} job */
async function runJob({ name, command: [program, ...args], count }) {
  const began = performance.now();
  const child = spawn(program, args, { cwd: root, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  const ok = code === 0;
  const counts = count(ok);
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const size = counts.passed + counts.failed;
  console.log(
    `${ok ? "ok  " : "FAIL"} ${name.padEnd(48)} ${seconds.padStart(6)} s${size > 1 ? `, ${size} tests` : ""}`,
  );
  if (!ok) console.log(output.replace(/^/gm, "     | "));
  return { name, ...counts };
}

// The package's tests install it, so they alone may reach npm's registry.
const all = [vitestJob("unit", ["test/trials/offline"]), vitestJob("package", []), ...trialJobs()];
const unknown = prefixes.find((prefix) => !all.some(({ name }) => name.startsWith(prefix)));
if (unknown !== undefined || !(Number(options.jobs) >= 1)) {
  console.error("usage: npm test -- [--jobs N] [--skip-setup] [unit] [package] [START-OF-A-TRIAL'S-NAME...]");
  process.exit(2);
}

if (!options["skip-setup"]) {
  installIfStale();
  run("scripts/install-test-tools", []);
  buildIfStale();
}

const waiting = all.filter(({ name }) => prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix)));
/** @type {(Counts & { name: string })[]} */
const results = [];
async function lane() {
  for (let job = waiting.shift(); job; job = waiting.shift()) results.push(await runJob(job));
}
await Promise.all(Array.from({ length: Number(options.jobs) }, lane));

/** @param {keyof Counts} key */
const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
const failing = results.filter(({ failed }) => failed > 0).map(({ name }) => name);
if (failing.length > 0) console.log(`\nTo repeat the failures: npm test -- ${failing.join(" ")}`);
console.log(`\n${total("passed")} passed, ${total("failed")} failed`);
process.exitCode = failing.length > 0 ? 1 : 0;
