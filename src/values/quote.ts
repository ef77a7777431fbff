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
