// The files that the command line reads itself.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isUtf8 } from "node:buffer";
import { addAbortSignal } from "node:stream";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../base/diagnostic.js";
import type { Invocation } from "./command.js";
import { UsageError } from "./flags.js";

export function readFile({ dir }: Invocation, file: string): Buffer {
  try {
    return readFileSync(resolve(dir, file));
  } catch (error) {
    throw new UsageError(`Cannot read ${file}`, messageOf(error));
  }
}

export function readStandardInput({ signal }: Invocation): Promise<Buffer> {
  return buffer(addAbortSignal(signal, process.stdin)).catch((error: unknown) => {
    throw new UsageError("Cannot read standard input", messageOf(error));
  });
}

/** Without any byte order mark. Another encoding is refused, since decoding it would change the text unseen. */
export function decodeText(content: Buffer, name: string): string {
  if (!isUtf8(content)) throw new UsageError(`Cannot read ${name}`, "It is not in UTF-8.");
  return new TextDecoder().decode(content);
}
