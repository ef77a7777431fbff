import { readFileSync, readdirSync } from "node:fs";
import { codeOf, fail, messageOf } from "../diagnostics/diagnostic.js";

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
    return fail("Failed to read file", `${path} cannot be read: ${messageOf(error)}.`);
  }
}

/** The names in a directory, sorted; none when there is no such directory. */
export function namesIn(path: string): string[] {
  try {
    return readdirSync(path).sort();
  } catch (error) {
    if (isAbsent(error)) return [];
    return fail("Failed to read directory", `${path} cannot be listed: ${messageOf(error)}.`);
  }
}

export function isRecord(data: unknown): data is Readonly<Record<string, unknown>> {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

/** Follows keys into parsed JSON. */
export function fieldOf(data: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), data);
}

export function textField(data: unknown, ...keys: string[]): string | undefined {
  const field = fieldOf(data, ...keys);
  return typeof field === "string" ? field : undefined;
}

export function listField(data: unknown, ...keys: string[]): readonly unknown[] {
  const field = fieldOf(data, ...keys);
  return Array.isArray(field) ? field : [];
}

export function textsField(data: unknown, ...keys: string[]): string[] {
  return listField(data, ...keys).filter((item) => typeof item === "string");
}

export function entriesField(data: unknown, ...keys: string[]): [string, unknown][] {
  const field = fieldOf(data, ...keys);
  return isRecord(field) ? Object.entries(field) : [];
}

/** Undefined for text that is not JSON. The parser's own message is dropped, since it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
}
