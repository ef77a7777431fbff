import { isProtocol } from "../locator.js";
import { readCached, writeCached } from "./disk-cache.js";
import type { RawSchema } from "./schema.js";

// An entry is the protocol (1 byte), the schema's length (4), the schema and the identities.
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
