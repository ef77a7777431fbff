// The patterns of `fileset`: `*`, `?`, `[a-z]`, `[!a-z]`, `{a,b}`, `**` as a whole segment, and `\` to escape.
// Unlike in a shell, a leading dot is not special, and links to folders are followed.
import { readdirSync, realpathSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { refusal, type FunctionError } from "./function.js";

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

const literal = (character: string): string =>
  `\\u{${(character.replace(/^\\/, "").codePointAt(0) ?? 0).toString(16)}}`;

function translate(token: string): string {
  if (token === "*") return ".*";
  if (token === "?") return ".";
  if (token === "[" || token === "\\") throw malformed();
  if (!token.startsWith("[")) return literal(token);
  const members = token.slice(1, -1).replace(/^[!^]/, "");
  const ranges = members.replace(/(\\?.)(?:-(\\?.))?/gsu, (_range, low: string, high?: string) =>
    high && high.slice(-1) >= low.slice(-1) ? `${literal(low)}-${literal(high)}` : literal(low),
  );
  return `[${/^\[[!^]/.test(token) ? "^" : ""}${ranges}]`;
}

/** A name, a test for names, or any number of folders. */
type Segment = string | RegExp | undefined;

function parseSegment(segment: string): Segment {
  if (segment === "**") return undefined;
  if (!/[*?[\\]/.test(segment)) return segment;
  return new RegExp(
    `^${(segment.match(TOKEN) ?? [])
      .map(translate)
      .join("")
      .replace(/(\.\*)+/g, ".*")}$`,
    "su",
  );
}

/** What cannot be read matches nothing. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const statOf = (path: string): Stats | undefined => orNothing(() => statSync(path, { throwIfNoEntry: false }));

/** The regular files that match, as absolute paths. */
export function matchingFiles(root: string, pattern: string): Set<string> {
  const found = new Set<string>();
  const visit = (path: string, segments: readonly Segment[], above: readonly string[]): void => {
    const [segment, ...rest] = segments;
    if (segments.length === 0) return void (statOf(path)?.isFile() && found.add(path));
    if (typeof segment === "string") return visit(join(path, segment), rest, above);
    const names = statOf(path)?.isDirectory() && orNothing(() => readdirSync(path));
    if (!names) return;
    if (segment) return names.forEach((name) => segment.test(name) && visit(join(path, name), rest, above));
    const real = realpathSync(path);
    if (above.includes(real)) return;
    visit(path, rest.length > 0 ? rest : [/^/], []);
    for (const name of names) visit(join(path, name), segments, [...above, real]);
  };
  for (const plain of expandBraces(pattern)) visit(root, plain.split("/").filter(Boolean).map(parseSegment), []);
  return found;
}
