import { append } from "../../../base/maps.js";

type Entries = readonly (readonly [key: string, value: string])[];

const MAX_DEPTH = 64;

/** By the first step of each key, with the rest of it. */
function groups(entries: Entries): Map<string, [string, string][]> {
  const found = new Map<string, [string, string][]>();
  for (const [key, value] of entries) {
    const [first = "", rest = ""] = key.split(/\.(.*)/s);
    append(found, first, [rest, value]);
  }
  return found;
}

function nest(entries: Entries, depth: number): unknown {
  const own = new Map(entries);
  if (own.has("") || depth > MAX_DEPTH) return own.get("") ?? null;
  // A map's keys may have dots in them.
  if (own.delete("%")) return Object.fromEntries(own);
  const isList = own.delete("#");
  const members = [...groups([...own])].map(([name, inner]) => [name, nest(inner, depth + 1)] as const);
  return isList
    ? members.sort(([a], [b]) => Number(a) - Number(b)).map(([, member]) => member)
    : Object.fromEntries(members);
}

/** JSON for the flat attributes of Terraform 0.11. Numbers and booleans stay text, which providers accept. */
export function flatAttributesToJson(attributes: Readonly<Record<string, string>>): string {
  return JSON.stringify(nest(Object.entries(attributes), 0));
}
