import { getOrCreate } from "../base/maps.js";
import { SHORTEST_COPY } from "./encodings.js";

/** A hash of the first characters from a place in a text. */
function startAt(text: string, at: number): number {
  let hash = 0;
  for (let next = at; next < at + SHORTEST_COPY; next++) hash = (hash * 31 + text.charCodeAt(next)) & 0xffffff;
  return hash;
}

/** Finds any of many secrets in a text, in time that does not grow with their number. */
export class SecretIndex {
  private readonly whole = new Set<string>();
  /** The lengths of the secrets that are long enough to be recognised inside a text, by how they begin. */
  private readonly lengths = new Map<number, Set<number>>();

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string): void {
    if (secret === "") return;
    this.whole.add(secret);
    if (secret.length < SHORTEST_COPY) return;
    getOrCreate(this.lengths, startAt(secret, 0), () => new Set()).add(secret.length);
  }

  isIn(text: string): boolean {
    return this.whole.has(text) || !this.matches(text).next().done;
  }

  /** Each secret inside the text that is long enough, with where it begins. They may overlap. */
  *matches(text: string): Generator<readonly [string, number], undefined> {
    for (let at = 0; this.lengths.size > 0 && at + SHORTEST_COPY <= text.length; at++) {
      const lengths = this.lengths.get(startAt(text, at));
      if (!lengths) continue;
      for (const length of lengths) {
        const part = text.slice(at, at + length);
        if (part.length === length && this.whole.has(part)) yield [part, at];
      }
    }
  }
}
