// Text as the stock engines order, count and quote it.

const isSurrogate = (unit: number): boolean => unit >= 0xd800 && unit <= 0xdfff;

/** Orders text by its UTF-8 bytes, as the stock engines do. JavaScript's own order differs above U+D7FF. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    const left = a.charCodeAt(at);
    const right = b.charCodeAt(at);
    if (left === right) continue;
    if (isSurrogate(left) === isSurrogate(right)) return left - right;
    return isSurrogate(left) ? 1 : -1;
  }
  return a.length - b.length;
}

/** A map in key order. The last entry for a key wins. */
export function sortedByKey<T>(entries: Iterable<readonly [string, T]>): Map<string, T> {
  return new Map([...entries].sort((a, b) => compareText(a[0], b[0])));
}

const ONE_UNIT_EACH = /^[\t\n -~]*$/;
/** The segmenter takes quadratic time, so long text goes in by pieces. */
const PIECE = 256;
/** The stock engines follow Unicode 15.0, in which the letters of an Indic conjunct count separately. */
const CONJUNCT_JOINT = /(?<=\p{M}|\u200d)(?![\u0e33\u0eb3])(?=\p{Lo})/u;

let segmenter: Intl.Segmenter | undefined;

/** The characters of a text as a reader counts them. When each is one code unit, the text itself serves. */
export function graphemes(text: string): string | string[] {
  if (ONE_UNIT_EACH.test(text)) return text;
  segmenter ??= new Intl.Segmenter("en");
  const found: string[] = [];
  let size = PIECE;
  for (let start = 0; start < text.length;) {
    let end = start + size;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const piece = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    // The last one may go on in the next piece.
    if (end < text.length) piece.pop();
    size = piece.length === 0 ? size * 2 : PIECE;
    for (const grapheme of piece) {
      if (grapheme.length < 3) found.push(grapheme);
      else for (const part of grapheme.split(CONJUNCT_JOINT)) found.push(part);
      start += grapheme.length;
    }
  }
  return found;
}

export function sliceGraphemes(characters: string | string[], start: number, end?: number): string {
  const part = characters.slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

const NEEDS_ESCAPE = /["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu;
/** Printable ASCII, less `"` and `\`. */
const PLAIN = /^[ !#-[\]-~]*$/;
const SHORT_ESCAPES = new Map(
  Object.entries({
    "\x07": "a",
    "\b": "b",
    "\f": "f",
    "\n": "n",
    "\r": "r",
    "\t": "t",
    "\v": "v",
    '"': '"',
    "\\": "\\",
  }),
);

function escape(character: string): string {
  const short = SHORT_ESCAPES.get(character);
  if (short) return `\\${short}`;
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code < 0x80) return `\\x${hex.padStart(2, "0")}`;
  return code < 0x10000 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

/** Text in double quotes, with what is not printable escaped as the stock engines escape it (Go's `%q`). */
export function quoteText(text: string): string {
  return `"${PLAIN.test(text) ? text : text.replace(NEEDS_ESCAPE, escape)}"`;
}

/** An escape can spell half of a surrogate pair, which UTF-8 cannot hold. The stock engines read U+FFFD. */
export const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, "\ufffd");
