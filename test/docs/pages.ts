import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..", "..");

const FENCE = /^ *```(\w*)\n([^]*?)^ *```$/gm;

/** In a `console` block only the lines after a prompt are commands. */
export function commandsIn(language: string, text: string): string[] {
  const lines = text
    .replaceAll("\\\n", " ")
    .split("\n")
    .map((line) => line.trim());
  if (language === "console") return lines.flatMap((line) => (line.startsWith("$ ") ? line.slice(2) : []));
  return language === "sh" ? lines.filter((line) => line !== "" && !line.startsWith("#")) : [];
}

export function readPage(name: string) {
  const text = readFileSync(join(ROOT, name), "utf8");
  const blocks = [...text.matchAll(FENCE)].map(([, language, body]) => ({ language, body }));
  const commands = blocks.flatMap(({ language, body }) => commandsIn(language, body));
  return { name, text, blocks, commands, prose: text.replace(FENCE, "") };
}

const inDocs = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).map((name) => join("docs", name));

export const pages = [...readdirSync(ROOT), ...inDocs].filter((name) => name.endsWith(".md")).map(readPage);

/** The error codes are a type, so they exist only in the source. */
export const codes = readFileSync(join(ROOT, "src/base/codes.ts"), "utf8").match(/(?<=")[a-z-]+(?=")/g) ?? [];
