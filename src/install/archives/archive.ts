import { createWriteStream } from "node:fs";
import { mkdir, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import type { Entry } from "yauzl";
import { fail, messageOf } from "../../base/diagnostic.js";
import { DECOMPRESS, type Compression } from "./decompress.js";

/** `tar` may be gzipped. A compression stands for a tar archive that has it. */
export type ArchiveFormat = "zip" | "tar" | Compression;

export const MAX_UNPACKED_GIB = 8;
const MAX_ENTRIES = 200_000;

/** Gives a function that counts the files of one package, and calls `refuse` once they pass a limit. */
export function entryCounter(refuse: (why: string) => never): (size: number) => void {
  let [bytes, entries] = [0, 0];
  return (size) => {
    bytes += size;
    if (bytes > MAX_UNPACKED_GIB * 2 ** 30) refuse(`holds more than ${MAX_UNPACKED_GIB} GiB`);
    if (++entries > MAX_ENTRIES) refuse(`holds more than ${MAX_ENTRIES} files`);
  };
}

function refuseArchive(why: string): never {
  throw new Error(`it ${why}`);
}

/** The zip reader leaves this check to its caller. */
async function* checkingCrc(chunks: AsyncIterable<Buffer>, entry: Entry): AsyncIterable<Buffer> {
  let sum = 0;
  for await (const chunk of chunks) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== entry.crc32) throw new Error(`${entry.fileName} is damaged`);
}

/** The reader refuses names that are absolute or hold `..`. No link is made, so none can be written through. */
async function extractZip(path: string, target: string): Promise<void> {
  const { openPromise } = await import("yauzl");
  const count = entryCounter(refuseArchive);
  const zip = await openPromise(path);
  for await (const entry of zip.eachEntry()) {
    count(entry.uncompressedSize);
    const destination = join(target, entry.fileName);
    const isDirectory = entry.fileName.endsWith("/");
    await mkdir(isDirectory ? destination : dirname(destination), { recursive: true });
    if (isDirectory) continue;
    const isExecutable = (entry.externalFileAttributes >>> 16) & 0o111;
    const content = checkingCrc(await zip.openReadStreamPromise(entry), entry);
    await pipeline(content, createWriteStream(destination, { mode: isExecutable ? 0o755 : 0o644 }));
  }
}

/** In strict mode, a name or a link that leads outside the target is an error. */
async function extractTar(path: string, target: string, compression?: Compression): Promise<void> {
  const { extract } = await import("tar");
  const count = entryCounter(refuseArchive);
  const filter = (_name: string, { size }: { size: number }): boolean => {
    count(size);
    return true;
  };
  const options = { cwd: target, strict: true, preserveOwner: false, sync: true, filter } as const;
  if (!compression) return extract({ ...options, file: path });
  const reader = extract(options);
  // Padding belongs to no file, so the whole is bounded too.
  let bytes = 0;
  await DECOMPRESS[compression](path, (piece) => {
    if ((bytes += piece.length) > MAX_UNPACKED_GIB * 2 ** 30) refuseArchive(`holds more than ${MAX_UNPACKED_GIB} GiB`);
    reader.write(Buffer.from(piece));
  });
  reader.end();
}

/** For an archive whose address does not tell. */
export async function formatOfFile(path: string): Promise<ArchiveFormat> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4).finally(() => file.close());
  return buffer.toString("latin1") === "PK\x03\x04" ? "zip" : "tar";
}

/** `name` says where the archive came from. */
export async function extractArchive(format: ArchiveFormat, path: string, target: string, name: string): Promise<void> {
  await mkdir(target, { recursive: true });
  const compression = format === "zip" || format === "tar" ? undefined : format;
  await (format === "zip" ? extractZip(path, target) : extractTar(path, target, compression)).catch((error) =>
    fail("install-failed", "Invalid archive", `${name} cannot be unpacked: ${messageOf(error)}.`),
  );
}
