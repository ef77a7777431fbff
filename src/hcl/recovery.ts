// Finds where to go on after a syntax error, from the look of the lines alone.
import { append, memoised } from "../base/maps.js";
import type { SourceFile } from "../base/source.js";
import { HEREDOC_OPENING, type Scanner } from "./scanner.js";

/** `text` is the file's, or the start of it. */
type Source = Pick<Scanner, "file" | "text">;

const LABEL = String.raw`(?:[ \t]*"[^"\n]*"|[ \t]+[\w-]+)`;

/** Only the language's own top-level blocks count: a nested `lifecycle` must stay with the block that holds it. */
const TOP_LEVEL_HEADER = new RegExp(
  `(?:(?:resource|data|ephemeral)${LABEL}{2}|(?:module|variable|output|provider|check)${LABEL}|` +
    String.raw`locals|terraform|moved|removed|import)[ \t]*\{`,
  "y",
);
const ITEM_START = /[\w-]+[ \t]*(?:=(?![=>])|[{"])/y;
const COMMENT = /(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y;
const LONE_WORD = /\n[ \t]*([\p{ID_Continue}-]+)[ \t]*\r?$/gmu;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/y;

function matchEnd(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** For each word that stands alone on a line, where those lines end. */
function loneWords(text: string): Map<string, number[]> {
  const ends = new Map<string, number[]>();
  for (const { 0: line, 1: word = "", index } of text.matchAll(LONE_WORD)) append(ends, word, index + line.length);
  return ends;
}

/** A search to the end of the file for each heredoc that is never closed would take quadratic time. */
const heredocClosings = memoised(({ text }: SourceFile) => loneWords(text));

function heredocEnd({ file, text }: Source, at: number): number | undefined {
  HEREDOC_OPENING.lastIndex = at;
  const marker = HEREDOC_OPENING.exec(text)?.[2];
  if (marker === undefined) return undefined;
  const opened = HEREDOC_OPENING.lastIndex;
  return heredocClosings(file)
    .get(marker)
    ?.find((end) => end > opened && end <= text.length);
}

function indentationAt(text: string, at: number): number {
  let start = at;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return at - start;
}

type Skipped = Readonly<{
  /** The end of the skipped text, without the comments and space that trail it. */
  end: number;
  resumeAt: number;
  /** Opening braces less closing ones. */
  balance: number;
}>;

/** Never stops inside a comment or a heredoc, whose text may look like configuration and must not be believed. */
function skipToLine(source: Source, start: number, stopsAt: (at: number) => boolean): Skipped {
  const { text } = source;
  let end = start;
  let balance = 0;
  let startsLine = false;
  for (let at = start; at < text.length;) {
    const character = text.charAt(at);
    const commentEnd = character === "#" || character === "/" ? matchEnd(COMMENT, text, at) : undefined;
    if (commentEnd !== undefined || " \t\r\n".includes(character)) {
      startsLine ||= character === "\n";
      at = commentEnd ?? at + 1;
      continue;
    }
    if (startsLine && stopsAt(at)) return { end, resumeAt: at, balance };
    if (text.startsWith("/*", at)) return { end: text.length, resumeAt: text.length, balance };
    startsLine = false;
    if (character === "{") balance++;
    if (character === "}") balance--;
    const literalEnd = character === '"' ? matchEnd(STRING, text, at) : heredocEnd(source, at);
    end = at = literalEnd ?? at + 1;
  }
  return { end, resumeAt: text.length, balance };
}

export function startsTopLevelBlock(text: string, at: number): boolean {
  return matchEnd(TOP_LEVEL_HEADER, text, at) !== undefined;
}

export function skipTopLevelItem(source: Source, start: number): Skipped {
  const { text } = source;
  const indentation = indentationAt(text, start);
  return skipToLine(source, start, (at) => indentationAt(text, at) <= indentation && startsTopLevelBlock(text, at));
}

/** Goes to the next item of the same body, or to the brace that closes it. */
export function skipNestedItem(source: Source, start: number): Skipped {
  const { text } = source;
  const indentation = indentationAt(text, start);
  return skipToLine(source, start, (at) =>
    text[at] === "}"
      ? indentationAt(text, at) < indentation
      : indentationAt(text, at) <= indentation && matchEnd(ITEM_START, text, at) !== undefined,
  );
}
