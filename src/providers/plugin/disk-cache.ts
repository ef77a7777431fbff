// What is learnt of a provider's binary, kept by a key that changes when the binary does.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isProtocol } from "../locator.js";
import type { RawSchema } from "./schema.js";

// A file is the SHA-256 of the rest, and the rest.
const DIGEST_SIZE = 32;
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

const digest = (data: Uint8Array | string): Buffer => createHash("sha256").update(data).digest();
const fileFor = (dir: string, key: string): string => join(dir, `${digest(key).toString("hex")}.v1`);

/** Nothing for an entry that is missing, unreadable or damaged. */
export function readCached(dir: string, key: string): Buffer | undefined {
  let file: Buffer;
  try {
    file = readFileSync(fileFor(dir, key));
  } catch {
    return undefined;
  }
  const body = file.subarray(DIGEST_SIZE);
  return digest(body).equals(file.subarray(0, DIGEST_SIZE)) ? body : undefined;
}

/** Also removes old entries, since every new copy of a binary may have a key of its own. */
export function writeCached(dir: string, key: string, body: Buffer): void {
  const draft = join(dir, `${randomUUID()}.tmp`);
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, Buffer.concat([digest(body), body]), { mode: 0o600 });
      renameSync(draft, fileFor(dir, key));
    } finally {
      rmSync(draft, { force: true });
    }
    for (const name of readdirSync(dir)) {
      if (Date.now() - statSync(join(dir, name)).mtimeMs > KEEP_MS) rmSync(join(dir, name));
    }
  } catch {
    // The cache only saves time.
  }
}

/** The entry of a schema is the protocol (1 byte), the schema's length (4), the schema and the identities. */
const HEADER_SIZE = 5;

export function readCachedSchema(dir: string, key: string): RawSchema | undefined {
  const body = readCached(dir, key);
  const protocol = body?.[0];
  if (!body || !isProtocol(protocol)) return undefined;
  const end = HEADER_SIZE + body.readUInt32BE(1);
  return { protocol, schema: body.subarray(HEADER_SIZE, end), identities: body.subarray(end) };
}

export function writeCachedSchema(dir: string, key: string, { protocol, schema, identities }: RawSchema): void {
  const header = Buffer.alloc(HEADER_SIZE, protocol);
  header.writeUInt32BE(schema.length, 1);
  writeCached(dir, key, Buffer.concat([header, schema, identities]));
}
