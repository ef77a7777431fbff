/** A pair of positions, one of which is missing for an item that only one side has. */
export type Pairing = Readonly<{ before?: number; after?: number }>;

/** Past this many table cells, the differing middle is shown as removed and added whole. */
const MAX_CELLS = 4_000_000;

/** Pairs up a longest common subsequence. Between two pairs, removals come before additions. */
export function alignInOrder(before: readonly string[], after: readonly string[]): Pairing[] {
  let head = 0;
  while (head < before.length && before[head] === after[head]) head++;
  let tail = 0;
  const room = Math.min(before.length, after.length) - head;
  while (tail < room && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const rows = before.length - head - tail;
  const columns = after.length - head - tail;
  const lengths = new Uint16Array(rows * columns > MAX_CELLS ? 0 : rows * columns);
  const common = (row: number, column: number): number =>
    row < rows && column < columns ? (lengths[row * columns + column] ?? 0) : 0;
  const same = (row: number, column: number): boolean =>
    row < rows && column < columns && before[head + row] === after[head + column];
  for (let cell = lengths.length - 1; cell >= 0; cell--) {
    const row = Math.floor(cell / columns);
    const column = cell % columns;
    lengths[cell] = same(row, column)
      ? common(row + 1, column + 1) + 1
      : Math.max(common(row + 1, column), common(row, column + 1));
  }

  const pairs: Pairing[] = [];
  for (let at = 0; at < head; at++) pairs.push({ before: at, after: at });
  for (let row = 0, column = 0; row < rows || column < columns;) {
    if (same(row, column)) pairs.push({ before: head + row++, after: head + column++ });
    else if (row < rows && common(row + 1, column) >= common(row, column + 1)) pairs.push({ before: head + row++ });
    else pairs.push({ after: head + column++ });
  }
  for (let left = tail; left > 0; left--) pairs.push({ before: before.length - left, after: after.length - left });
  return pairs;
}

/** Turns removals that are followed by additions into changes, for as long as `comparable` holds. */
export function pairNeighbours(
  pairs: readonly Pairing[],
  comparable: (before: number, after: number) => boolean,
): Pairing[] {
  const result: Pairing[] = [];
  let unpaired = 0;
  for (const pair of pairs) {
    const removed = result[unpaired]?.before;
    if (
      pair.before === undefined &&
      pair.after !== undefined &&
      removed !== undefined &&
      comparable(removed, pair.after)
    ) {
      result[unpaired++] = { before: removed, after: pair.after };
    } else {
      result.push(pair);
      if (pair.after !== undefined) unpaired = result.length;
    }
  }
  return result;
}

export function alignAsSet(before: readonly string[], after: readonly string[]): Pairing[] {
  const positions = new Map(after.map((item, index) => [item, index]));
  const pairs: Pairing[] = before.map((item, index) => ({ before: index, after: positions.get(item) }));
  const taken = new Set(pairs.map((pair) => pair.after));
  return pairs.concat(after.flatMap((_, index) => (taken.has(index) ? [] : [{ after: index }])));
}

export function alignByPosition(before: number, after: number): Pairing[] {
  return Array.from({ length: Math.max(before, after) }, (_, index) => ({
    before: index < before ? index : undefined,
    after: index < after ? index : undefined,
  }));
}
