import { readdirSync, readFileSync } from "node:fs";
import { codeOf, fail, messageOf } from "../base/diagnostic.js";

export type Environment = Readonly<Record<string, string | undefined>>;

export function isAbsent(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

/** Undefined when there is no such file. */
export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (isAbsent(error)) return undefined;
    return fail("system-error", "Failed to read file", `${path} cannot be read: ${messageOf(error)}.`);
  }
}

/** The names in a directory, sorted; none when there is no such directory. */
export function namesIn(path: string): string[] {
  try {
    return readdirSync(path).sort();
  } catch (error) {
    if (isAbsent(error)) return [];
    return fail("system-error", "Failed to read directory", `${path} cannot be listed: ${messageOf(error)}.`);
  }
}
