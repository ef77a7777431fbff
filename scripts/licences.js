// Gathers the licences of the packages whose code is in the bundles.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./checkout.js";

const PACKAGE_DIR = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** @param {string} dir */
function notice(dir) {
  const { name, version, license } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  const files = readdirSync(dir).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship.`);
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(dir, file), "utf8"))].join(
    "\n\n",
  );
}

/**
 * @param {string} path
 * @param {import("esbuild").Metafile[]} metafiles
 */
export function writeLicences(path, metafiles) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const dirs = new Set(inputs.flatMap((input) => PACKAGE_DIR.exec(input)?.[0] ?? []));
  const notices = [...dirs].sort().map((dir) => notice(join(root, dir)));
  writeFileSync(path, ["rewild's bundles hold code from these packages.\n", ...notices].join(`\n${"=".repeat(80)}\n`));
}
