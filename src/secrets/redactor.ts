import type { Diagnostic } from "../base/diagnostic.js";

const HIDDEN = "(sensitive value)";

/** A shorter secret is hidden only where it stands as a word, or every message would be riddled. */
const SHORTEST_INSIDE_A_WORD = 6;

/** The lines of a longer secret, such as a key, are hidden one by one from this length. */
const SHORTEST_LINE = 12;

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** Inside a longer text, as in a Basic header, a secret has one of three encodings. Its neighbours decide the ends. */
function base64Cores(secret: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + secret);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** The ways in which a provider or a server may repeat a secret. */
function spellings(secret: string): string[] {
  if (secret.length < SHORTEST_INSIDE_A_WORD) return [secret];
  const quoted = JSON.stringify(secret).slice(1, -1);
  const goQuoted = quoted.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ s: secret }).toString().slice(2);
  const inPath = inQuery.replaceAll("+", "%20");
  const lines = secret.split("\n").map((line) => line.trim());
  return [
    ...[secret, quoted, goQuoted, inQuery, inPath, inPath.replaceAll("%2F", "/")],
    ...[secret.toLowerCase(), Buffer.from(secret).toString("base64"), ...base64Cores(secret)],
    ...lines.filter((line) => line.length >= SHORTEST_LINE),
  ];
}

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
        if (secret.length >= SHORTEST_INSIDE_A_WORD || standsAlone(text, at, end)) spans.push([at, end]);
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
