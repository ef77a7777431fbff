import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { problem, raise, withNext } from "../base/diagnostic.js";
import { isPresent } from "../config/files.js";
import { ifPresent, writePrivateFile } from "../state/private-file.js";
import { identical } from "../values/equality.js";
import { ValueError } from "../values/error.js";
import { JsonNumber, parseJson, writeJson, type Json } from "../values/json-text.js";
import { impliedValue, valueToJson } from "../values/json.js";
import type { BlockSchema } from "../values/schema.js";
import { orderKey } from "../values/set.js";
import { DYNAMIC } from "../values/types.js";
import { listValue, nullValue, objectValue, stringValue, tupleValue, type Value } from "../values/value.js";
import { conformSettings, isUnset } from "./settings.js";

/** What `init` recorded: all the backend's settings, and a hash of those that the block itself gave. */
export type BackendRecord = Readonly<{ type: string; settings: Value; hash: number }>;

/** OpenTofu 1.11 cannot read a record that has these, so they are recorded only when they are set. */
const NEWER_SETTINGS = ["ado_service_connection_id"];

function withoutNewer(settings: Value): Value {
  if (settings.kind !== "object") return settings;
  return objectValue(
    [...settings.entries].filter(([name, value]) => !NEWER_SETTINGS.includes(name) || !isUnset(value)),
  );
}

const recordPath = (dataDir: string): string => join(dataDir, "terraform.tfstate");

const field = (json: Json | undefined, name: string): Json | undefined =>
  json instanceof Map ? json.get(name) : undefined;

export async function readBackendRecord(dataDir: string): Promise<BackendRecord | undefined> {
  const path = recordPath(dataDir);
  if (!isPresent(path)) return undefined;
  // Trimming drops a byte order mark too.
  const text = (await ifPresent(readFile(path, "utf8")))?.trim();
  if (!text) return undefined;
  try {
    const backend = field(parseJson(text), "backend");
    const [type, hash] = [field(backend, "type"), field(backend, "hash")];
    if (typeof type !== "string" || !type) return undefined;
    const settings = impliedValue(field(backend, "config") ?? null);
    return { type, settings, hash: hash instanceof JsonNumber ? Number(hash.text) : 0 };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const unreadable = problem("backend-not-initialized", "Unreadable backend record", `${path} is not valid JSON.`);
    return raise(withNext(unreadable, "To replace it, run", "init", "-reconfigure"));
  }
}

/** Without a record, the file says that the default local state is in use. */
export async function writeBackendRecord(dataDir: string, record: BackendRecord | undefined): Promise<void> {
  const backend = record && {
    type: record.type,
    config: parseJson(valueToJson(withoutNewer(record.settings))),
    hash: record.hash,
  };
  const modules = [{ path: ["root"], outputs: {}, resources: {}, depends_on: [] }];
  const file = { version: 3, serial: 1, lineage: randomUUID(), backend, modules };
  await writePrivateFile(recordPath(dataDir), `${writeJson(file, "    ")}\n`);
}

/** The stock hash of a backend block. It is a CRC-32, which is what a gzip trailer starts with. */
function stockHash(type: string, block: Value): number {
  return gzipSync(orderKey(tupleValue([stringValue(type), block])))
    .subarray(-8)
    .readUInt32LE();
}

export const hashBlock = (type: string, block: Value): number => stockHash(type, withoutNewer(block));

/** The block as the engine that wrote `recorded` would decode it: with that engine's attributes, not rewild's. */
function inShapeOf(recorded: Value | undefined, block: Value): Value {
  if (block.kind !== "object" || recorded?.kind !== "object") return block;
  const entries = new Map([...block.entries].filter(([, value]) => !isUnset(value)));
  for (const [name, theirs] of recorded.entries) {
    const absent = theirs.kind === "tuple" && isUnset(theirs) ? listValue(DYNAMIC, []) : nullValue();
    entries.set(name, inShapeOf(theirs, block.entries.get(name) ?? absent));
  }
  return objectValue(entries);
}

/** Whether the block is as it was when the record was made, or at least comes to the same settings. */
export function recordMatches(record: BackendRecord, type: string, schema: BlockSchema, block: Value): boolean {
  if (record.type !== type) return false;
  const hashes = [hashBlock(type, block), stockHash(type, inShapeOf(record.settings, block))];
  return hashes.includes(record.hash) || sameSettings(type, schema, record.settings, block);
}

export function sameSettings(type: string, schema: BlockSchema, a: Value, b: Value): boolean {
  return identical(conformSettings(type, schema, a), conformSettings(type, schema, b));
}
