// The patterns of `fileset`: `*`, `?`, `[a-z]`, `[!a-z]`, `{a,b}`, `**` as a whole segment, and `\` to escape.
// Unlike in a shell, a leading dot is not special, and links to folders are followed.
import { readdirSync, realpathSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import { fileProblem, refusal, type FunctionError } from "./function.js";

const MAX_ALTERNATIVES = 10_000;
/** A bracket that is not closed takes the rest, so that it is searched once. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]?|./gsu;
const WHOLE_BRACKET = /^\[(?:\\.|[^\]\\])+\]$/su;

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
  if (token === "*") return token;
  if (token === "?") return ".";
  if (token === "\\" || (token.startsWith("[") && !WHOLE_BRACKET.test(token))) throw malformed();
  if (!token.startsWith("[")) return literal(token);
  const negated = /^\[[!^]/.test(token);
  const members = token.slice(negated ? 2 : 1, -1);
  return `[${negated ? "^" : ""}${members.replace(/(\\?.)(?:-(\\?.))?/gsu, translateRange)}]`;
}

type Segment = { kind: "name"; name: string } | { kind: "pattern"; pattern: RegExp } | { kind: "folders" };

const ANY_NAME: Segment = { kind: "pattern", pattern: /^/ };
const NO_NAME: Segment = { kind: "pattern", pattern: /(?!)/ };
/** More than any file system allows. */
const LONGEST_NAME = 1024;

function parseSegment(text: string): Segment {
  if (text === "**") return { kind: "folders" };
  if (!/[*?[\\]/.test(text)) return { kind: "name", name: text };
  const tokens = (text.match(TOKEN) ?? []).map(translate);
  if (tokens.filter((token) => token !== "*").length > LONGEST_NAME) return NO_NAME;
  // Every other character is spelled by its number, so each star here is a wildcard.
  const [first, ...rest] = tokens.join("").split(/\*+/);
  // The earliest place for a piece is always the best. A lookahead is never tried again, so nothing backtracks.
  const after = rest.map((piece, at) => (at === rest.length - 1 ? `.*${piece}` : `(?=(.*?${piece}))\\${at + 1}`));
  return { kind: "pattern", pattern: new RegExp(`^${first}${after.join("")}$`, "su") };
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

/** A path, and how many segments have matched it. `above` are the real paths of the folders that a `**` has gone through. */
type Place = Readonly<{ path: string; matched: number; above?: readonly string[] }>;

function placesAfter({ path, matched, above = [] }: Place, segment: Segment, isLast: boolean): Place[] {
  if (segment.kind === "name") return [{ path: join(path, segment.name), matched: matched + 1 }];
  const names = namesIn(path);
  if (segment.kind === "pattern") {
    const entries = names.filter((name) => segment.pattern.test(name)).map((name) => join(path, name));
    const broken = isLast ? entries.find((entry) => !statOf(entry)) : undefined;
    if (broken) throw fileProblem(broken, "matches, but is a link that leads nowhere");
    return entries.map((entry) => ({ path: entry, matched: matched + 1 }));
  }
  const real = names.length > 0 ? ifThere(path, (folder) => realpathSync(folder)) : undefined;
  // A loop of links ends here.
  if (real === undefined || above.includes(real)) return [];
  const through = [...above, real];
  return [
    { path, matched: matched + 1 },
    ...names.map((name) => ({ path: join(path, name), matched, above: through })),
  ];
}

/** Each path meets each segment once, in however many ways several `**` lead there. */
function* search(root: string, segments: readonly Segment[]): Generator<string> {
  const places = new Map<string, Place>([["", { path: root, matched: 0 }]]);
  for (const place of places.values()) {
    const segment = segments[place.matched];
    if (!segment && statOf(place.path)?.isFile()) yield place.path;
    for (const next of segment ? placesAfter(place, segment, place.matched === segments.length - 1) : []) {
      getOrCreate(places, `${next.matched} ${next.path}`, () => next);
    }
  }
}

/** The regular files that match, as absolute paths. A file that matches two alternatives comes twice. */
export function matchingFiles(root: string, pattern: string): string[] {
  return expandBraces(pattern).flatMap((plain) => {
    const texts = plain.split("/").filter(Boolean);
    const segments = texts.filter((text, at) => text !== "**" || texts[at - 1] !== "**").map(parseSegment);
    return [...search(root, segments.at(-1)?.kind === "folders" ? [...segments, ANY_NAME] : segments)];
  });
}
