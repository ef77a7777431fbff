// The patterns of `fileset`: `*`, `?`, `[a-z]`, `[!a-z]`, `{a,b}`, `**` as a whole segment, and `\` to escape.
// Unlike in a shell, a leading dot is not special, and links to folders are followed.
import { readdirSync, realpathSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/diagnostic.js";
import { fileProblem, refusal, type FunctionError } from "./function.js";

const MAX_ALTERNATIVES = 10_000;
const TOKEN = /\\.|\[[!^]?(?:\\.|[^\]\\])+\]|./gsu;

const malformed = (): FunctionError => refusal("the pattern has a bracket, brace or escape that is not complete", 1);

/** The patterns without braces that a pattern stands for. */
function expandBraces(pattern: string): string[] {
  const open: { before: string[]; options: string[] }[] = [];
  let current = [""];
  for (const token of pattern.match(TOKEN) ?? []) {
    const group = open.at(-1);
    if (token === "{") {
      open.push({ before: current, options: [] });
      current = [""];
    } else if (group && (token === "," || token === "}")) {
      group.options.push(...current);
      if (group.before.length * group.options.length > MAX_ALTERNATIVES)
        throw refusal("the pattern has too many alternatives", 1);
      current = token === "," ? [""] : group.before.flatMap((start) => group.options.map((option) => start + option));
      if (token === "}") open.pop();
    } else current = current.map((start) => start + token);
  }
  if (open.length > 0) throw malformed();
  return current;
}

const codeOfCharacter = (character: string): number => character.replace(/^\\/, "").codePointAt(0) ?? 0;
const literal = (character: string): string => `\\u{${codeOfCharacter(character).toString(16)}}`;

function translateRange(_range: string, low: string, high = low): string {
  return codeOfCharacter(high) > codeOfCharacter(low) ? `${literal(low)}-${literal(high)}` : literal(low);
}

function translate(token: string): string {
  if (token === "*") return ".*";
  if (token === "?") return ".";
  if (token === "[" || token === "\\") throw malformed();
  if (!token.startsWith("[")) return literal(token);
  const negated = /^\[[!^]/.test(token);
  const members = token.slice(negated ? 2 : 1, -1);
  return `[${negated ? "^" : ""}${members.replace(/(\\?.)(?:-(\\?.))?/gsu, translateRange)}]`;
}

type Segment = { kind: "name"; name: string } | { kind: "pattern"; pattern: RegExp } | { kind: "folders" };

const ANY_NAME: Segment = { kind: "pattern", pattern: /^/ };

function parseSegment(text: string): Segment {
  if (text === "**") return { kind: "folders" };
  if (!/[*?[\\]/.test(text)) return { kind: "name", name: text };
  const source = (text.match(TOKEN) ?? []).map(translate).join("");
  return { kind: "pattern", pattern: new RegExp(`^${source.replace(/(\.\*)+/g, ".*")}$`, "su") };
}

const MATCHES_NOTHING = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG"];

/** Any other failure is an error: a set that is too short would have a `for_each` delete objects. */
function ifThere<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    if (MATCHES_NOTHING.includes(codeOf(error) ?? "")) return undefined;
    throw fileProblem(path, `cannot be read (${codeOf(error) ?? "unknown cause"})`);
  }
}

const namesIn = (folder: string): string[] => ifThere(folder, (path) => readdirSync(path)) ?? [];

const statOf = (path: string): Stats | undefined => ifThere(path, (link) => statSync(link));

/** `above` are the real paths of the folders that the current `**` has gone through, so that a loop of links ends. */
function* search(path: string, segments: readonly Segment[], above: readonly string[] = []): Generator<string> {
  const [segment, ...rest] = segments;
  if (!segment) {
    if (statOf(path)?.isFile()) yield path;
  } else if (segment.kind === "name") {
    yield* search(join(path, segment.name), rest);
  } else if (segment.kind === "pattern") {
    for (const name of namesIn(path)) {
      if (!segment.pattern.test(name)) continue;
      const entry = join(path, name);
      if (rest.length === 0 && !statOf(entry)) throw fileProblem(entry, "matches, but is a link that leads nowhere");
      yield* search(entry, rest);
    }
  } else {
    const names = namesIn(path);
    const real = names.length > 0 ? ifThere(path, (folder) => realpathSync(folder)) : undefined;
    if (real === undefined || above.includes(real)) return;
    yield* search(path, rest.length > 0 ? rest : [ANY_NAME]);
    for (const name of names) yield* search(join(path, name), segments, [...above, real]);
  }
}

/** The regular files that match, as absolute paths. A file that matches in two ways comes twice. */
export function matchingFiles(root: string, pattern: string): string[] {
  return expandBraces(pattern).flatMap((plain) => [
    ...search(root, plain.split("/").filter(Boolean).map(parseSegment)),
  ]);
}
