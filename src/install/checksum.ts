import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync, type BigIntStats } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../base/diagnostic.js";
import type { Environment } from "../config/files.js";
import { compareText } from "../values/text.js";
import { replaceFile } from "./staging.js";

const CHUNK = 1 << 18;

/** Past this size, the cost of starting a thread is small beside that of hashing. */
const THREAD_FROM = 64 << 20;

/** A file changed this recently could change again within one tick of the file system's clock. */
const SETTLED_MS = 50n;

/** One buffer is filled while the other is hashed. */
const HASH_IN_THREAD = `
  const { parentPort, workerData } = require("node:worker_threads");
  require("node:fs/promises").open(workerData.path).then(async (file) => {
    const hash = require("node:crypto").createHash(workerData.algorithm);
    const buffers = [Buffer.allocUnsafe(${16 * CHUNK}), Buffer.allocUnsafe(${16 * CHUNK})];
    for (let read = await file.read(buffers[0]); read.bytesRead > 0; ) {
      const next = file.read(buffers.reverse()[0]);
      hash.update(read.buffer.subarray(0, read.bytesRead));
      read = await next;
    }
    await file.close();
    parentPort.postMessage(hash.digest("hex"));
  });
`;

export function userCacheDir(env: Environment): string {
  const home = env.HOME ?? homedir();
  if (env.XDG_CACHE_HOME) return join(env.XDG_CACHE_HOME, "rewild");
  if (process.platform === "darwin") return join(home, "Library", "Caches", "rewild");
  return join((process.platform === "win32" && env.LOCALAPPDATA) || join(home, ".cache"), "rewild");
}

async function hashInThread(path: string, algorithm: string): Promise<string> {
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(HASH_IN_THREAD, { eval: true, workerData: { path, algorithm }, execArgv: [] });
  const [digest] = (await once(worker, "message")) as [string];
  return digest;
}

/** In hex. A small file is hashed at once, so that its provider is starting while state is read. */
export async function hashFile(path: string, algorithm = "sha256"): Promise<string> {
  if (statSync(path).size >= THREAD_FROM) return hashInThread(path, algorithm);
  const [hash, buffer, file] = [createHash(algorithm), Buffer.allocUnsafe(CHUNK), openSync(path, "r")];
  try {
    for (let size; (size = readSync(file, buffer)) > 0;) hash.update(buffer.subarray(0, size));
  } finally {
    closeSync(file);
  }
  return hash.digest("hex");
}

/** Changes whenever the file does. The change time, unlike the modification time, cannot be set back. */
export function fileIdentity({ dev, ino, size, ctimeNs, mtimeNs }: BigIntStats): string {
  return [dev, ino, size, ctimeNs, mtimeNs].join("-");
}

function filesUnder(dir: string, prefix = ""): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(dir, entry.name), `${prefix}${entry.name}/`) : [prefix + entry.name],
  );
}

function survey(dir: string): Readonly<{ names: string[]; key: string; settled: boolean }> {
  const names = filesUnder(dir).sort(compareText);
  const stats = names.map((name) => statSync(join(dir, name), { bigint: true }));
  const key = createHash("sha256")
    .update(JSON.stringify([names, stats.map(fileIdentity)]))
    .digest("hex");
  return { names, key, settled: stats.every(({ ctimeMs }) => ctimeMs + SETTLED_MS < BigInt(Date.now())) };
}

/** The memo only saves time, so a cache that cannot be used is no error. */
function usingCache<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}

/** The `h1:` checksum of an unpacked provider. With `cacheDir`, it is remembered until one of the files changes. */
export async function packageChecksum(dir: string, cacheDir?: string): Promise<string> {
  const { names, key, settled } = survey(dir);
  const memo = cacheDir && join(cacheDir, "checksums", key);
  const remembered = memo && usingCache(() => readFileSync(memo, "utf8"));
  if (remembered && /^h1:[\w+/]{43}=$/.test(remembered)) return remembered;
  const summary = createHash("sha256");
  for (const name of names) summary.update(`${await hashFile(join(dir, name))}  ${name}\n`);
  const checksum = `h1:${summary.digest("base64")}`;
  if (memo && settled && survey(dir).key === key) usingCache(() => replaceFile(memo, checksum));
  return checksum;
}
