// Reads the type patterns and attribute paths that the clouds' tables are written in.
import { isMapping, isSequence, type Value } from "../values/value.js";
import type { AttributePath, PathsByType, Types } from "./cloud.js";

const patterns = new WeakMap<Types, RegExp>();

export function isOneOf(types: Types | undefined, type: string): boolean {
  if (!types) return false;
  let pattern = patterns.get(types);
  if (!pattern) {
    pattern = new RegExp(`^(?:${types.join("|").replaceAll("*", ".*")})$`);
    patterns.set(types, pattern);
  }
  return pattern.test(type);
}

const pathsByTable = new WeakMap<PathsByType, Map<string, readonly AttributePath[]>>();

export function pathsFor(table: PathsByType | undefined, type: string): readonly AttributePath[] {
  if (!table) return [];
  let known = pathsByTable.get(table);
  if (!known) pathsByTable.set(table, (known = new Map<string, readonly AttributePath[]>()));
  let paths = known.get(type);
  if (!paths) {
    paths = Object.entries(table).flatMap(([pattern, listed]) => (isOneOf([pattern], type) ? listed : []));
    known.set(type, paths);
  }
  return paths;
}

const spread = (value: Value): readonly Value[] => (isSequence(value) ? value.items.flatMap(spread) : [value]);

/** Every value at the path, with lists and sets spread out. */
export function valuesAt(value: Value, path: AttributePath): readonly Value[] {
  let found: readonly Value[] = [value];
  for (const name of path.split(".")) {
    found = found.flatMap((parent) => {
      const child = isMapping(parent) ? parent.entries.get(name) : undefined;
      return child ? spread(child) : [];
    });
  }
  return found;
}

/** The strings among the values that are known and not empty. */
export function textsOf(values: readonly Value[] = []): string[] {
  return values.flatMap((value) => (value.kind === "string" && value.value ? [value.value] : []));
}

export function textsAt(value: Value, path: AttributePath): string[] {
  return textsOf(valuesAt(value, path));
}

export function textAt(value: Value, path: AttributePath): string | undefined {
  return textsAt(value, path)[0];
}

/** The known texts of the first mapping at the path, by key. */
export function textMapAt(value: Value, path: AttributePath): Record<string, string> {
  const entries = [...(valuesAt(value, path).find(isMapping)?.entries ?? [])];
  return Object.fromEntries(entries.flatMap(([key, item]) => (item.kind === "string" ? [[key, item.value]] : [])));
}
