// Gathers the licences of the packages whose code is in the bundles.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./checkout.js";

const PACKAGE_DIR = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** Other packages bring the whole text of these. */
const COMMON_LICENCES = ["Apache-2.0", "MIT"];

/** @param {string} dir */
function notice(dir) {
  const {
    name,
    version,
    author,
    licenses,
    license = licenses?.[0].type,
  } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  /** @param {RegExp} pattern */
  const read = (pattern) =>
    readdirSync(dir).flatMap((file) => (pattern.test(file) ? readFileSync(join(dir, file), "utf8") : []));
  const title = `${name} ${version} (${license})`;
  const texts = read(/^((un)?licen[cs]e|notice)/i);
  if (texts.length > 0) return [title, ...texts].join("\n\n");
  const inReadme = /^(#+ *)?licen[cs]e\s*$[^]*copyright[^]*/im.exec(read(/^readme/i).join("\n"));
  if (inReadme) return `${title}\n\n${inReadme[0]}`;
  if (!COMMON_LICENCES.includes(license)) throw new Error(`${name} is bundled, but has no licence text to ship.`);
  return `${title}\n\nBy ${author.name ?? author}. It has no licence file; the text of ${license} is elsewhere in this one.\n`;
}

/**
 * @param {string} path
 * @param {import("esbuild").Metafile[]} metafiles
 */
export function writeLicences(path, metafiles) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const dirs = new Set(inputs.flatMap((input) => PACKAGE_DIR.exec(input)?.[0] ?? []));
  const notices = [...new Set([...dirs].map((dir) => notice(join(root, dir))))].sort();
  writeFileSync(path, ["rewild's bundles hold code from these packages.\n", ...notices].join(`\n${"=".repeat(80)}\n`));
}
