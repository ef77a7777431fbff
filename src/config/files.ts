import { readdirSync, readFileSync, statSync } from "node:fs";
import { codeOf, fail, messageOf } from "../base/diagnostic.js";

export type Environment = Readonly<Record<string, string | undefined>>;

export function isAbsent(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

/** Every run looks for files that are seldom there, and asking first costs far less than the error of a failed read. */
export function isPresent(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** Undefined when there is no such file. */
export function readIfPresent(path: string): string | undefined {
  try {
    return isPresent(path) ? readFileSync(path, "utf8") : undefined;
  } catch (error) {
    if (isAbsent(error)) return undefined;
    return fail("system-error", "Failed to read file", `${path} cannot be read: ${messageOf(error)}.`);
  }
}

/** The names in a directory, sorted; none when there is no such directory. */
export function namesIn(path: string): string[] {
  try {
    return isPresent(path) ? readdirSync(path).sort() : [];
  } catch (error) {
    if (isAbsent(error)) return [];
    return fail("system-error", "Failed to read directory", `${path} cannot be listed: ${messageOf(error)}.`);
  }
}
