import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { Entry, Options, ZipFile } from "yauzl";
import { fail, messageOf } from "../diagnostics/diagnostic.js";

const MAX_UNPACKED_GIB = 8;
const MAX_ENTRIES = 200_000;

/** Counts the entries of one archive, and says when they pass a limit. */
function sizeGuard(): (size: number) => Error | undefined {
  let [bytes, entries] = [0, 0];
  return (size) => {
    bytes += size;
    if (bytes > MAX_UNPACKED_GIB * 2 ** 30) return new Error(`it holds more than ${MAX_UNPACKED_GIB} GiB`);
    return ++entries > MAX_ENTRIES ? new Error(`it holds more than ${MAX_ENTRIES} files`) : undefined;
  };
}

/** The reader refuses names that are absolute or hold `..`. No link is made, so none can be written through. */
async function extractZip(path: string, target: string): Promise<void> {
  const { open } = await import("yauzl");
  const zip = await promisify<string, Options, ZipFile>(open)(path, { lazyEntries: true, autoClose: false });
  const excess = sizeGuard();
  async function write(entry: Entry): Promise<void> {
    const error = excess(entry.uncompressedSize);
    if (error) throw error;
    const destination = join(target, entry.fileName);
    const isDirectory = entry.fileName.endsWith("/");
    await mkdir(isDirectory ? destination : dirname(destination), { recursive: true });
    if (isDirectory) return;
    const mode = (entry.externalFileAttributes >>> 16) & 0o111 ? 0o755 : 0o644;
    const stream = await promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip))(entry);
    await pipeline(stream, createWriteStream(destination, { mode }));
  }
  try {
    await new Promise<void>((resolve, reject) => {
      zip.on("entry", (entry: Entry) => void write(entry).then(() => zip.readEntry(), reject));
      zip.on("end", resolve).on("error", reject).readEntry();
    });
  } finally {
    zip.close();
  }
}

/** In strict mode, a name or a link that leads outside the target is an error. */
async function extractTar(path: string, target: string): Promise<void> {
  const { extract } = await import("tar");
  const excess = sizeGuard();
  let error: Error | undefined;
  const filter = (_name: string, { size }: { size: number }): boolean => !(error ??= excess(size));
  extract({ file: path, cwd: target, strict: true, preserveOwner: false, sync: true, filter });
  if (error) throw error;
}

/** `name` says where the archive came from. */
export async function extractArchive(format: "zip" | "tar", path: string, target: string, name: string): Promise<void> {
  await mkdir(target, { recursive: true });
  await (format === "zip" ? extractZip : extractTar)(path, target).catch((error) =>
    fail("Invalid archive", `${name} cannot be unpacked: ${messageOf(error)}.`),
  );
}
