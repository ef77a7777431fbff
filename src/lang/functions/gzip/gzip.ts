// Gzip with the very bytes that Go's compressor gives at its default level. zlib makes other choices, and a
// `user_data` that differs by one byte replaces a server. Every constant here decides the output.
import { zlibLibrary } from "../libraries.js";
import { BlockWriter, type Token } from "./blocks.js";

const WINDOW = 32_768;
const MIN_MATCH = 4;
const MAX_MATCH = 258;
/** A match this long ends the search. */
const GOOD_ENOUGH = 128;
/** A match this long is taken without trying the next position. */
const NO_SECOND_LOOK = 16;
const MAX_CANDIDATES = 128;
/** The shortest match pays only when it is this near. */
const NEAR = 4096;
const TOKENS_PER_BLOCK = 16_384;
const HASH_BITS = 17;
const HEADER = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

type Match = Exclude<Token, number>;

/** Earlier positions, chained by the hash of the four bytes there. */
class MatchFinder {
  private readonly latest = new Int32Array(1 << HASH_BITS).fill(-1);
  private readonly earlier: Int32Array;

  constructor(private readonly data: Buffer) {
    this.earlier = new Int32Array(data.length).fill(-1);
  }

  remember(position: number): void {
    if (position + MIN_MATCH > this.data.length) return;
    const hash = Math.imul(this.data.readUInt32BE(position), 0x1e35a7bd) >>> (32 - HASH_BITS);
    this.earlier[position] = this.latest[hash] ?? -1;
    this.latest[hash] = position;
  }

  longest(position: number, oldest: number): Match | undefined {
    const { data, earlier } = this;
    const limit = Math.min(MAX_MATCH, data.length - position);
    let best: Match | undefined;
    let candidate = earlier[position] ?? -1;
    for (let tries = 0; tries < MAX_CANDIDATES && candidate >= oldest; tries++, candidate = earlier[candidate] ?? -1) {
      let length = 0;
      while (length < limit && data[candidate + length] === data[position + length]) length++;
      const distance = position - candidate;
      if (length <= (best?.length ?? MIN_MATCH - 1) || (length === MIN_MATCH && distance > NEAR)) continue;
      best = { length, distance };
      if (length >= Math.min(GOOD_ENOUGH, limit)) break;
    }
    return best;
  }
}

function deflate(data: Buffer): number[] {
  const writer = new BlockWriter();
  const finder = new MatchFinder(data);
  let tokens: Token[] = [];
  let blockStart = 0;
  // Go holds two windows of input at a time, and cannot refer to or store what it has dropped.
  let heldFrom = 0;
  const emit = (token: Token, end: number): void => {
    if (tokens.push(token) < TOKENS_PER_BLOCK && end < data.length) return;
    writer.block(tokens, blockStart >= heldFrom ? data.subarray(blockStart, end) : undefined);
    tokens = [];
    blockStart = end;
  };

  // What starts at the previous position waits to see whether a longer match starts at this one.
  let waiting: Token | undefined;
  for (let position = 0; position < data.length;) {
    const heldTo = heldFrom + 2 * WINDOW;
    if (heldTo < data.length && heldTo - position < MIN_MATCH + MAX_MATCH) heldFrom += WINDOW;
    finder.remember(position);
    const toBeat = typeof waiting === "object" ? waiting.length : MIN_MATCH - 1;
    const isWorthLooking = toBeat < NO_SECOND_LOOK && data.length - position > toBeat;
    const match = isWorthLooking ? finder.longest(position, Math.max(position - WINDOW, heldFrom)) : undefined;
    if (typeof waiting === "object" && (match?.length ?? 0) <= toBeat) {
      const end = position - 1 + toBeat;
      while (++position < end) finder.remember(position);
      emit(waiting, end);
      waiting = undefined;
    } else {
      if (waiting !== undefined) emit(data.readUInt8(position - 1), position);
      waiting = match ?? data.readUInt8(position);
      position++;
    }
  }
  if (waiting !== undefined) emit(waiting, data.length);
  writer.finish();
  return writer.bytes;
}

export function gzip(data: Buffer): Buffer {
  // The checksum and length at the end are the same whoever compresses.
  const trailer = zlibLibrary().gzipSync(data, { level: 0 }).subarray(-8);
  return Buffer.concat([Buffer.from(HEADER), Buffer.from(deflate(data)), trailer]);
}
