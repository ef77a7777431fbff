// Writes DEFLATE blocks (RFC 1951), each in the smallest of the three forms.
import { codeFromLengths, optimalCode, type Code } from "./huffman.js";

/** A literal byte, or a copy of earlier bytes. */
export type Token = number | Readonly<{ length: number; distance: number }>;

/** A symbol of one of the three alphabets, with the extra bits that follow it. */
type Coded = Readonly<{ symbol: number; extra: number; width: number; isDistance?: boolean }>;

const END_OF_BLOCK = 256;
const MAX_STORED_BYTES = 0xffff;
const LENGTH_CODE_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

const bare = (symbol: number): Coded => ({ symbol, extra: 0, width: 0 });

/** Lengths and distances are coded in ranges that double in size after every `2^step` symbols. */
function ranged(value: number, step: number, firstSymbol: number): Coded {
  const width = Math.max(31 - Math.clz32(value) - step, 0);
  return { symbol: firstSymbol + (width << step) + (value >> width), extra: value & ((1 << width) - 1), width };
}

function symbolsOf(token: Token): Coded[] {
  if (typeof token === "number") return [bare(token)];
  const length = token.length === 258 ? bare(285) : ranged(token.length - 3, 2, 257);
  return [length, { ...ranged(token.distance - 1, 1, 0), isDistance: true }];
}

/** Up to the highest symbol in use. */
function countSymbols(symbols: readonly Coded[]): number[] {
  const counts: (number | undefined)[] = [];
  for (const { symbol } of symbols) counts[symbol] = (counts[symbol] ?? 0) + 1;
  return Array.from(counts, (count) => count ?? 0);
}

const codedBits = (counts: readonly number[], { lengths }: Code): number =>
  counts.reduce((sum, count, symbol) => sum + count * (lengths[symbol] ?? 0), 0);
const extraBits = (symbols: readonly Coded[]): number => symbols.reduce((sum, { width }) => sum + width, 0);

/** The symbol for the start of a run of equal code lengths, and how many of them it stands for. */
function codeRun(length: number, run: number, previous: number | undefined): readonly [Coded, taken: number] {
  if (run < 3 || (length !== 0 && length !== previous)) return [bare(length), 1];
  const taken = Math.min(run, length === 0 ? 138 : 6);
  if (length !== 0) return [{ symbol: 16, extra: taken - 3, width: 2 }, taken];
  return [taken < 11 ? { symbol: 17, extra: taken - 3, width: 3 } : { symbol: 18, extra: taken - 11, width: 7 }, taken];
}

function runLengthCoded(lengths: readonly number[]): Coded[] {
  const coded: Coded[] = [];
  for (let at = 0; at < lengths.length;) {
    const length = lengths[at] ?? 0;
    let run = 1;
    while (lengths[at + run] === length) run++;
    const [symbol, taken] = codeRun(length, run, lengths[at - 1]);
    coded.push(symbol);
    at += taken;
  }
  return coded;
}

function fixedCodes(): readonly [literals: Code, distances: Code] {
  const run = (count: number, length: number): number[] => Array<number>(count).fill(length);
  return [codeFromLengths([...run(144, 8), ...run(112, 9), ...run(24, 7), ...run(8, 8)]), codeFromLengths(run(30, 5))];
}

export class BlockWriter {
  readonly bytes: number[] = [];
  private readonly fixed = fixedCodes();
  private pending = 0;
  private pendingWidth = 0;

  private bits(value: number, width: number): void {
    this.pending |= value << this.pendingWidth;
    for (this.pendingWidth += width; this.pendingWidth >= 8; this.pendingWidth -= 8) {
      this.bytes.push(this.pending & 0xff);
      this.pending >>>= 8;
    }
  }

  private symbols(symbols: readonly Coded[], main: Code, distances: Code = main): void {
    for (const { symbol, extra, width, isDistance } of symbols) {
      const { codes, lengths } = isDistance ? distances : main;
      this.bits(codes[symbol] ?? 0, lengths[symbol] ?? 0);
      this.bits(extra, width);
    }
  }

  /** The stock engines flush and then close, and each adds an empty block. */
  finish(): void {
    this.stored(0b000, new Uint8Array());
    this.stored(0b001, new Uint8Array());
  }

  private stored(header: number, data: Uint8Array): void {
    this.bits(header, 3);
    this.bits(0, -this.pendingWidth & 7);
    this.bits(data.length, 16);
    this.bits(data.length ^ 0xffff, 16);
    for (const byte of data) this.bytes.push(byte);
  }

  /** `original` is the bytes that the tokens stand for, if storing them as they are may be considered. */
  block(tokens: readonly Token[], original: Uint8Array | undefined): void {
    const symbols = [...tokens, END_OF_BLOCK].flatMap(symbolsOf);
    const literalCounts = countSymbols(symbols.filter(({ isDistance }) => !isDistance));
    const distanceCounts = countSymbols(symbols.filter(({ isDistance }) => isDistance));
    // A block must describe at least one distance.
    if (distanceCounts.length === 0) distanceCounts.push(1);
    const sizeWith = (literals: Code, distances: Code): number =>
      3 + codedBits(literalCounts, literals) + codedBits(distanceCounts, distances) + extraBits(symbols);

    const [literals, distances] = [optimalCode(literalCounts, 15), optimalCode(distanceCounts, 15)];
    const header = runLengthCoded([...literals.lengths, ...distances.lengths]);
    const headerCounts = countSymbols(header);
    const headerCode = optimalCode(headerCounts, 7);
    const listed = LENGTH_CODE_ORDER.slice(
      0,
      Math.max(4, LENGTH_CODE_ORDER.findLastIndex((symbol) => headerCounts[symbol]) + 1),
    );
    const headerSize = 14 + 3 * listed.length + codedBits(headerCounts, headerCode) + extraBits(header);
    const [fixedSize, dynamicSize] = [sizeWith(...this.fixed), headerSize + sizeWith(literals, distances)];

    if (
      original &&
      original.length <= MAX_STORED_BYTES &&
      (original.length + 5) * 8 < Math.min(fixedSize, dynamicSize)
    ) {
      return this.stored(0b000, original);
    }
    if (fixedSize <= dynamicSize) {
      this.bits(0b010, 3);
      return this.symbols(symbols, ...this.fixed);
    }
    this.bits(0b100, 3);
    this.bits(literalCounts.length - 257, 5);
    this.bits(distanceCounts.length - 1, 5);
    this.bits(listed.length - 4, 4);
    for (const symbol of listed) this.bits(headerCode.lengths[symbol] ?? 0, 3);
    this.symbols(header, headerCode);
    this.symbols(symbols, literals, distances);
  }
}
