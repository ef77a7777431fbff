import { getOrCreate } from "../base/maps.js";
import { SHORTEST_COPY } from "./encodings.js";

/** Finds any of many secrets in a text, in time that does not grow with their number. */
export class SecretIndex {
  private readonly whole = new Set<string>();
  /** The lengths of the secrets that are long enough to be recognised inside a text, by how they begin. */
  private readonly lengths = new Map<string, Set<number>>();

  add(secret: string): void {
    if (secret === "") return;
    this.whole.add(secret);
    if (secret.length < SHORTEST_COPY) return;
    getOrCreate(this.lengths, secret.slice(0, SHORTEST_COPY), () => new Set()).add(secret.length);
  }

  isIn(text: string): boolean {
    if (this.whole.has(text)) return true;
    for (let at = 0; this.lengths.size > 0 && at + SHORTEST_COPY <= text.length; at++) {
      for (const length of this.lengths.get(text.slice(at, at + SHORTEST_COPY)) ?? []) {
        if (this.whole.has(text.slice(at, at + length))) return true;
      }
    }
    return false;
  }
}
