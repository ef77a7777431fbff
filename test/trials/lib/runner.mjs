// Runs the cases against one Terraform-compatible command line and prints a row for each.
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { bin, cliConfig } from "./tools.mjs";
import { SetupError, Trial } from "./trial.mjs";

/** How much of a failed case's log is shown. */
const LOG_LINES = 40;

const { values, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    cli: { type: "string" },
    builder: { type: "string" },
    cases: { type: "string", default: fileURLToPath(new URL("../cases", import.meta.url)) },
    keep: { type: "boolean", default: false },
  },
});

if (!values.cli || !existsSync(cliConfig)) {
  console.error(
    "usage: run --cli tofu|terraform|PATH [--builder tofu|terraform|PATH] [--cases DIR] [--keep] [PREFIX...]",
  );
  console.error("Run install-tools once first.");
  process.exit(2);
}

const isStock = (name) => name === "tofu" || name === "terraform";
const command = (name) => {
  if (isStock(name)) return [bin(name)];
  return /\.[cm]?js$/.test(name) ? [process.execPath, resolve(name)] : [resolve(name)];
};
const subject = command(values.cli);
const builder = command(values.builder ?? (values.cli === "terraform" ? "terraform" : "tofu"));

const cases = readdirSync(values.cases).filter((name) => existsSync(join(values.cases, name, "trial.mjs")));
const chooses = (filter, name) => (cases.includes(filter) ? name === filter : name.startsWith(filter));
const names = cases.filter((name) => filters.length === 0 || filters.some((filter) => chooses(filter, name)));

let passed = 0;
for (const name of names) {
  const caseDir = resolve(values.cases, name);
  const trial = new Trial(caseDir, { subject, builder, stock: isStock(values.cli) });
  let verdict = "pass";
  let detail = "";
  try {
    await (await import(pathToFileURL(join(caseDir, "trial.mjs")))).default(trial);
    passed++;
  } catch (error) {
    verdict = error instanceof SetupError ? "SETUP" : "FAIL";
    detail = String(error.message).split("\n")[0].slice(0, 200);
    const log = existsSync(trial.log) ? readFileSync(trial.log, "utf8") : "";
    console.error([...log.split("\n").slice(-LOG_LINES), error.stack].join("\n"));
  }
  await trial.close(values);
  const kept = values.keep ? ` [${trial.root}]` : "";
  console.log(`${verdict.padEnd(5)} ${name.padEnd(44)} ${trial.seconds.toFixed(1).padStart(6)} s  ${detail}${kept}`);
}
console.log(`${passed} passed, ${names.length - passed} failed`);
process.exit(names.length > 0 && passed === names.length ? 0 : 1);
