// Finds the text in a provider's binary that could name an environment variable.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import type { ProviderBinary } from "../locator.js";
import { readCached, writeCached } from "./disk-cache.js";

/** Go stores strings with nothing between them, so one run of capitals may hold several names, or the start of one. */
const CAPITALS = /[A-Z][A-Z\d_]{4,}|[A-Z]{2,3}_/g;

/** Small enough that calls to providers go on between two pieces. */
const PIECE_BYTES = 1 << 19;
const LONGEST_NAME = 128;

async function scan(path: string, signal: AbortSignal): Promise<string> {
  const runs = new Set<string>();
  let tail = "";
  for await (const piece of createReadStream(path, { encoding: "latin1", highWaterMark: PIECE_BYTES, signal })) {
    const text = tail + String(piece);
    // A copy, since a slice would keep its whole piece in memory.
    for (const run of text.match(CAPITALS) ?? []) if (!runs.has(run)) runs.add(Buffer.from(run).toString());
    tail = text.slice(-LONGEST_NAME);
  }
  return [...runs].join("\n");
}

/** One run of capitals on each line. A binary is read once, and again when it changes. */
export async function variableNames(
  { path, cacheKey }: ProviderBinary,
  cacheDir: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (!cacheDir || !cacheKey) return scan(path, signal);
  const dir = join(cacheDir, "variables");
  const cached = readCached(dir, cacheKey);
  if (cached) return cached.toString();
  const names = await scan(path, signal);
  writeCached(dir, cacheKey, Buffer.from(names));
  return names;
}
