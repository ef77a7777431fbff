// What the scripts share. It imports no package, since it runs before any is installed.
import { spawnSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * Runs a program in the checkout, and ends the script if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} options
 */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (status === 0) return;
  console.error(`${[program, ...args].join(" ")} failed${error ? `: ${error.message}` : "."}`);
  process.exit(status ?? 1);
}

/** @param {string} path */
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @param {string} dir */
const withContents = (dir) => [
  dir,
  ...readdirSync(join(root, dir), { recursive: true, encoding: "utf8" }).map((name) => join(dir, name)),
];

export function installIfStale() {
  // A link leads to another checkout's packages, and `npm ci` would delete them.
  if (lstatSync(join(root, "node_modules"), { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  run("npm", ["ci", "--include=dev", "--global=false", "--no-audit", "--no-fund"]);
}

export function buildIfStale() {
  const builtAt = changedAt("dist/THIRD-PARTY-LICENSES.txt");
  const inputs = ["package.json", "package-lock.json", ...["src", "scripts"].flatMap(withContents)];
  if (inputs.some((path) => changedAt(path) > builtAt)) run(process.execPath, ["scripts/build.js"]);
}
