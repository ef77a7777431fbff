import type { Diagnostic } from "../base/diagnostic.js";
import { SHORTEST_COPY, spellings } from "./encodings.js";

const HIDDEN = "(sensitive value)";

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

function standsAlone(text: string, start: number, end: number): boolean {
  return !WORD_CHARACTER.test(text[start - 1] ?? "") && !WORD_CHARACTER.test(text[end] ?? "");
}

/** Takes every secret that a run has seen out of text that rewild did not write. */
export class Redactor {
  readonly #seen = new Set<string>();
  readonly #spellings = new Set<string>();
  #pending: string[] = [];

  add(secret: string): void {
    if (secret.trim() === "" || this.#seen.has(secret)) return;
    this.#seen.add(secret);
    this.#pending.push(secret);
  }

  text(text: string): string {
    for (const secret of this.#pending) for (const spelling of spellings(secret)) this.#spellings.add(spelling);
    this.#pending = [];

    // All matches are found before any is replaced, so that overlapping secrets leave no part behind.
    const spans: [number, number][] = [];
    for (const secret of this.#spellings) {
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1)) {
        const end = at + secret.length;
        // A short secret is hidden only where it stands as a word, or every message would be riddled.
        if (secret.length >= SHORTEST_COPY || standsAlone(text, at, end)) spans.push([at, end]);
      }
    }
    let result = "";
    let copied = 0;
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
      if (start >= copied) result += text.slice(copied, start) + HIDDEN;
      copied = Math.max(copied, end);
    }
    return result + text.slice(copied);
  }

  diagnostic(diagnostic: Diagnostic): Diagnostic {
    return { ...diagnostic, summary: this.text(diagnostic.summary), detail: this.text(diagnostic.detail) };
  }
}
