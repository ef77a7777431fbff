/** A prefix code. Each code's bits are reversed, ready to be written least significant first. */
export type Code = Readonly<{ lengths: readonly number[]; codes: readonly number[] }>;

/** The canonical code for these lengths (RFC 1951, section 3.2.2). */
export function codeFromLengths(lengths: readonly number[]): Code {
  const codes = lengths.map(() => 0);
  let next = 0;
  for (let length = 1; length <= 15; length++, next <<= 1) {
    lengths.forEach((own, symbol) => {
      if (own === length)
        codes[symbol] = parseInt([...(next++).toString(2).padStart(length, "0")].reverse().join(""), 2);
    });
  }
  return { lengths, codes };
}

type Item = Readonly<{ weight: number; symbol?: number; parts?: readonly Item[] }>;

/**
 * The best code with no length over `limit`, by package-merge. Equally good codes exist, and the ties decide the
 * output: a package goes before a symbol of the same weight, and a lower symbol before a higher one.
 */
export function optimalCode(counts: readonly number[], limit: number): Code {
  const byWeight = (a: Item, b: Item): number => a.weight - b.weight;
  const symbols: Item[] = counts.flatMap((weight, symbol) => (weight > 0 ? [{ weight, symbol }] : [])).sort(byWeight);
  if (symbols.length <= 2) return codeFromLengths(counts.map((count) => Math.min(count, 1)));
  let row = symbols;
  for (let level = 1; level < Math.min(limit, symbols.length - 1); level++) {
    const packages: Item[] = [];
    for (let at = 0; at + 1 < row.length; at += 2) {
      const parts = row.slice(at, at + 2);
      packages.push({ weight: parts.reduce((sum, part) => sum + part.weight, 0), parts });
    }
    row = [...packages, ...symbols].sort(byWeight);
  }
  const lengths = counts.map(() => 0);
  const choose = ({ symbol, parts }: Item): void => {
    if (symbol !== undefined) lengths[symbol] = (lengths[symbol] ?? 0) + 1;
    parts?.forEach(choose);
  };
  row.slice(0, 2 * symbols.length - 2).forEach(choose);
  return codeFromLengths(lengths);
}
