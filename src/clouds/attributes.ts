// Reads the type patterns and attribute paths that the clouds' tables are written in.
import { getOrCreate, memoised } from "../base/maps.js";
import { isMapping, isSequence, type Value } from "../values/value.js";
import type { AttributePath, PathsByType, Types } from "./cloud.js";

const patternOf = memoised((types: Types) => new RegExp(`^(?:${types.join("|").replaceAll("*", ".*")})$`));

export function isOneOf(types: Types | undefined, type: string): boolean {
  return types !== undefined && patternOf(types).test(type);
}

const pathsByTable = new WeakMap<PathsByType, Map<string, readonly AttributePath[]>>();

export function pathsFor(table: PathsByType | undefined, type: string): readonly AttributePath[] {
  if (!table) return [];
  const known = getOrCreate(pathsByTable, table, () => new Map<string, readonly AttributePath[]>());
  return getOrCreate(known, type, () =>
    Object.entries(table).flatMap(([pattern, listed]) => (isOneOf([pattern], type) ? listed : [])),
  );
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
