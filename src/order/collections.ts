/** The entry for a key, made on first use. */
export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** The starts and all that they lead to, nearest first. */
export function reachable<T>(starts: Iterable<T>, successors: (item: T) => Iterable<T> | undefined): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const next of successors(item) ?? []) found.add(next);
  return found;
}
