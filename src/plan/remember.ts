/** A `Map` or a `WeakMap`. */
type Memo<K, V> = Readonly<{ get(key: K): V | undefined; set(key: K, value: V): unknown }>;

/** The memo's value for a key, made on first use. */
export function remember<K, V>(memo: Memo<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = memo.get(key);
  if (value === undefined) memo.set(key, (value = make()));
  return value;
}
