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
