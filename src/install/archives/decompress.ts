// The compressions that the tar reader lacks. Each library is loaded only for its own archives.
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";

/** Hands on each piece as it comes. What `take` throws ends the work, so a small file cannot fill the memory. */
type Decompress = (path: string, take: (piece: Uint8Array) => void) => Promise<void>;

export const DECOMPRESS = {
  async bzip2(path, take) {
    const { default: decoder } = await import("unbzip2-stream");
    await pipeline(createReadStream(path), decoder().on("data", take));
  },
  async xz(path, take) {
    const { XzReadableStream } = await import("xz-decompress");
    for await (const piece of new XzReadableStream(Readable.toWeb(createReadStream(path)))) take(piece);
  },
  async zstd(path, take) {
    const decoder = new (await import("fzstd")).Decompress(take);
    for await (const chunk of createReadStream(path)) decoder.push(chunk as Buffer);
    decoder.push(new Uint8Array(), true);
  },
} satisfies Record<string, Decompress>;

export type Compression = keyof typeof DECOMPRESS;
