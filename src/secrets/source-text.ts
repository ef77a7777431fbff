import type { Diagnostic } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";

/** From a quote to the end of its line, or a heredoc's lines up to its marker or the end of the file. */
const LITERAL_TEXT = /(?<=")[^\n]+|(?<=<<-?([\w-]+)\r?\n)[^]*?(?=^\s*\1\s*$|(?![^]))/gm;

function withTextHidden(range: SourceRange): SourceRange {
  const { name, text } = range.file;
  return { ...range, file: { name, text: text.replace(LITERAL_TEXT, (found) => found.replace(/[^\n]/g, "*")) } };
}

/** An error shows the line and the values that it is about. This is for a block in which either may hold a secret. */
export function withoutLiterals(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, range: diagnostic.range && withTextHidden(diagnostic.range), values: undefined };
}
