import type { Diagnostic } from "../base/diagnostic.js";
import { SHORTEST_COPY, spellings } from "./encodings.js";
import { SecretIndex } from "./secret-index.js";

const HIDDEN = "(sensitive value)";

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** A short secret is hidden only where it stands as a word, or every message would be riddled. */
function* shortWords(text: string): Generator<readonly [string, number]> {
  for (let at = 0; at < text.length; at++) {
    if (WORD_CHARACTER.test(text[at - 1] ?? "")) continue;
    for (let end = at + 1; end < at + SHORTEST_COPY && end <= text.length; end++) {
      if (!WORD_CHARACTER.test(text[end] ?? "")) yield [text.slice(at, end), at];
    }
  }
}

/** Takes every secret that a run has seen out of text that rewild did not write. */
export class Redactor {
  readonly #seen = new Set<string>();
  readonly #spellings = new SecretIndex();
  readonly #short = new Set<string>();
  #pending: string[] = [];

  add(secret: string): void {
    if (secret.trim() === "" || this.#seen.has(secret)) return;
    this.#seen.add(secret);
    this.#pending.push(secret);
  }

  text(text: string): string {
    for (const spelling of this.#pending.flatMap(spellings)) {
      (spelling.length < SHORTEST_COPY ? this.#short : this.#spellings).add(spelling);
    }
    this.#pending = [];

    // All matches are found before any is replaced, so that overlapping secrets leave no part behind.
    const spans: [number, number][] = [];
    for (const [secret, at] of this.#spellings.matches(text)) spans.push([at, at + secret.length]);
    for (const [word, at] of this.#short.size > 0 ? shortWords(text) : []) {
      if (this.#short.has(word)) spans.push([at, at + word.length]);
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
