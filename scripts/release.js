// Builds an archive that holds Node for each platform, or for those named: `npm run release -- linux-x64`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import { buildIfStale, installIfStale, manifest, root } from "./checkout.js";

/** @param {string} path */
const readJson = (path) => JSON.parse(fs.readFileSync(join(root, path), "utf8"));

/** @type {{ version: string, platforms: Record<string, { package: string, integrity: string }> }} */
const node = readJson("scripts/release/node.json");
const locked = readJson("package-lock.json").packages;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { out: { type: "string", default: join(root, "release") } },
});
const known = Object.keys(node.platforms);
const platforms = positionals.length > 0 ? positionals : known;
if (process.platform === "win32" || platforms.some((platform) => !known.includes(platform))) {
  console.error(`usage, on Linux or macOS: npm run release -- [--out DIR] [${known.join(" | ")}]...`);
  process.exit(2);
}

installIfStale();
buildIfStale();
const tar = await import("tar");
const { ZipFile } = await import("yazl");

const scratch = fs.mkdtempSync(join(tmpdir(), "rewild-release-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

/** @type {(file: string, algorithm: string) => import("node:crypto").Hash} */
const hashOf = (file, algorithm) => createHash(algorithm).update(fs.readFileSync(file));

/** @param {string} spec */
function pack(spec) {
  const args = ["pack", spec, "--silent", "--prefer-offline", "--pack-destination", scratch];
  return join(scratch, execFileSync("npm", args, { cwd: root, encoding: "utf8" }).trim());
}

/** @type {(name: string, pin: { version: string, integrity: string }) => string} */
function download(name, { version, integrity }) {
  const file = pack(`${name}@${version}`);
  if (`sha512-${hashOf(file, "sha512").digest("base64")}` === integrity) return file;
  throw new Error(`${name}@${version} does not have the checksum that this checkout records.`);
}

/** @type {(file: string, cwd: string, filter?: (path: string) => boolean) => void} */
function unpack(file, cwd, filter) {
  fs.mkdirSync(cwd, { recursive: true });
  tar.extract({ file, cwd, filter, strip: 1, sync: true, preserveOwner: false });
}

/** @param {string} name */
const downloadLocked = (name) => download(name, locked[`node_modules/${name}`]);

/** @param {string} platform */
function downloadNode(platform) {
  const { package: name, integrity } = node.platforms[platform];
  return download(name, { version: node.version, integrity });
}

const own = pack(".");
const dependencies = Object.entries(locked)
  .filter(([path, { dev, optional, devOptional }]) => path !== "" && !dev && !optional && !devOptional)
  .map(([path]) => path.replace("node_modules/", ""))
  .map((name) => [name, downloadLocked(name)]);

/** @type {(platform: string, top: string) => void} */
function layOut(platform, top) {
  const isWindows = platform.startsWith("windows");
  const native = `@koromix/koffi-${platform.replace("windows", "win32")}`;
  unpack(own, join(top, "lib"));
  for (const [name, file] of [...dependencies, [native, downloadLocked(native)]]) {
    unpack(file, join(top, "lib/node_modules", name), (path) => !path.endsWith(".map"));
  }
  const runtime = downloadNode(platform);
  unpack(runtime, join(top, "node"), (path) => /^package\/(bin\/node(\.exe)?|LICENSE)$/.test(path));
  // The package for Windows lacks Node's licence, which is the same on every platform.
  if (isWindows) unpack(downloadNode("linux-x64"), join(top, "node"), (path) => path === "package/LICENSE");
  // Git Bash runs the shell script on Windows too.
  for (const launcher of isWindows ? ["rewild", "rewild.cmd"] : ["rewild"]) {
    fs.cpSync(join(root, "scripts/release", launcher), join(top, "bin", launcher));
  }
  for (const name of ["LICENSE", "README.md"]) fs.renameSync(join(top, "lib", name), join(top, name));
}

/** A fixed time, and files in order, so that one commit always gives the same bytes. */
const mtime = new Date(2000, 0, 1, 12);

/** @type {(file: string, cwd: string) => Promise<void>} */
async function writeArchive(file, cwd) {
  const all = fs.readdirSync(cwd, { recursive: true, encoding: "utf8" });
  const paths = all.filter((path) => fs.statSync(join(cwd, path)).isFile()).sort();
  if (!file.endsWith(".zip")) return tar.create({ file, cwd, gzip: true, portable: true, mtime }, paths);
  const zip = new ZipFile();
  for (const path of paths) zip.addFile(join(cwd, path), path, { mtime });
  zip.end();
  return pipeline(zip.outputStream, fs.createWriteStream(file));
}

const out = resolve(options.out);
fs.mkdirSync(out, { recursive: true });
const packed = `${manifest.name}-${manifest.version}.tgz`;
fs.copyFileSync(own, join(out, packed));
const archives = await Promise.all(
  platforms.map(async (platform) => {
    const name = `rewild-${platform}.${platform.startsWith("windows") ? "zip" : "tar.gz"}`;
    layOut(platform, join(scratch, platform, "rewild"));
    await writeArchive(join(out, name), join(scratch, platform));
    return name;
  }),
);
const sums = [packed, ...archives].map((name) => `${hashOf(join(out, name), "sha256").digest("hex")}  ${name}\n`);
fs.writeFileSync(join(out, "SHA256SUMS"), sums.join(""));
process.stdout.write(sums.join(""));
