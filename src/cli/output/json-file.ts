// `-json-into`: what `-json` would print goes into a file, while people get the usual text.
import { fchmodSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import type { Invocation } from "../command.js";
import { JSON_INTO, JSON_OUTPUT } from "../common-flags.js";
import { UsageError } from "../flags.js";
import type { Terminal } from "../terminal.js";

export type Printer = Pick<Terminal, "print" | "printAll">;

const OWNER_ONLY = 0o600;

class JsonFile implements Printer {
  /** Why the file is not whole. A full disk must not end a run half-way. */
  failure: string | undefined;

  constructor(private readonly descriptor: number) {}

  print(text: string): void {
    try {
      if (this.failure === undefined) writeFileSync(this.descriptor, text);
    } catch (error) {
      this.failure = messageOf(error);
    }
  }

  printAll(pieces: Iterable<string>): void {
    for (const piece of pieces) this.print(piece);
  }
}

const opened = new WeakMap<Invocation["flags"], JsonFile>();

/** Nothing without the flag. The file is its owner's alone, since JSON holds sensitive values. */
export function jsonFile({ flags, dir }: Invocation): JsonFile | undefined {
  const name = flags.get(JSON_INTO);
  if (name === undefined) return undefined;
  if (flags.get(JSON_OUTPUT)) throw new UsageError("Incompatible flags", "Give -json or -json-into, not both.");
  return getOrCreate(opened, flags, () => {
    try {
      const descriptor = openSync(resolve(dir, name), "w", OWNER_ONLY);
      if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, OWNER_ONLY);
      return new JsonFile(descriptor);
    } catch (error) {
      throw new UsageError("Cannot write the file of -json-into", messageOf(error));
    }
  });
}

/** Where JSON goes, if either flag asks for it. */
export function jsonPrinter(invocation: Invocation): Printer | undefined {
  return invocation.flags.get(JSON_OUTPUT) ? invocation.terminal : jsonFile(invocation);
}
