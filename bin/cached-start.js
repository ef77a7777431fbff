// Starts the bundle from V8's code cache.
// A cache is code, so it lives beside the bundle and nowhere else: whoever can write one can already write the other.
"use strict";
const { accessSync, constants, readFileSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");
const { crc32 } = require("node:zlib");

/** A cache holds only the functions that have run, so the first few runs each add theirs. */
const RUNS_TO_LEARN = { engine: 4, other: 1 };
const ENGINE_COMMANDS = ["plan", "apply", "destroy", "refresh"];

/** A cache file is a checksum (4 bytes), the number of runs that went into it (4 bytes), and V8's data. */
const HEADER_BYTES = 8;

const STARTED_MS = 250;

const dist = join(__dirname, "..", "dist");
const bundle = join(dist, "cli.cjs");
const kind = process.argv.some((word) => ENGINE_COMMANDS.includes(word)) ? "engine" : "other";
const cachePath = join(dist, `${kind}-${process.version}-${process.arch}.cache`);

const source = readFileSync(bundle);

/**
 * V8 checks its own version and flags, but notices neither damage nor another source of the same length.
 * @type {(data: Buffer) => number}
 */
const checksum = (data) => crc32(data, crc32(source));

/** @returns {{ data: Buffer, runs: number } | undefined} */
function readCache() {
  try {
    const file = readFileSync(cachePath);
    const data = file.subarray(HEADER_BYTES);
    return file.readUInt32LE(0) === checksum(data) ? { data, runs: file.readUInt32LE(4) } : undefined;
  } catch {
    return undefined;
  }
}

/** @type {(script: Script, runs: number) => void} */
function writeCache(script, runs) {
  accessSync(dist, constants.W_OK);
  const data = script.createCachedData();
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(checksum(data), 0);
  header.writeUInt32LE(runs, 4);
  const staged = `${cachePath}.${process.pid}.cache`;
  try {
    writeFileSync(staged, Buffer.concat([header, data]), { flag: "wx", mode: 0o644 });
    renameSync(staged, cachePath);
  } finally {
    rmSync(staged, { force: true });
  }
}

/**
 * V8 optimises on another thread, which with two cores takes time from the providers. In a run of a few seconds most
 * of that work never pays, so it is told to wait for code that is hotter. Only V8 11 has this flag.
 */
function optimiseLess() {
  if (!process.versions.v8.startsWith("11.") || require("node:os").availableParallelism() > 2) return;
  require("node:v8").setFlagsFromString("--interrupt-budget=1000000");
}

const cache = readCache();
// The build keeps the bundle to ASCII, and Latin-1 needs no decoding.
const script = new Script(source.toString("latin1"), { filename: bundle, cachedData: cache?.data });
const runs = cache && !script.cachedDataRejected ? cache.runs : 0;

if (runs < RUNS_TO_LEARN[kind]) {
  process.on("exit", (code) => {
    try {
      if (code === 0) writeCache(script, runs + 1);
    } catch {
      // A read-only or full disk costs only the time that the cache would save.
    }
  });
} else {
  // A changed flag spoils code caches, so this waits until Node has loaded its own, and is not for a run that writes one.
  setTimeout(optimiseLess, STARTED_MS).unref();
}

script.runInThisContext()(require, bundle);
