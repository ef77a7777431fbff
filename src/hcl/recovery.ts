// Finds where to go on after a syntax error, from the look of the lines alone.
import { HEREDOC_OPENING } from "./scanner.js";

const LABEL = String.raw`(?:[ \t]*"[^"\n]*"|[ \t]+[\w-]+)`;

/** Only the language's own top-level blocks count: a nested `lifecycle` must stay with the block that holds it. */
const TOP_LEVEL_HEADER = new RegExp(
  `(?:(?:resource|data|ephemeral)${LABEL}{2}|(?:module|variable|output|provider|check)${LABEL}|` +
    String.raw`locals|terraform|moved|removed|import)[ \t]*\{`,
  "y",
);
const ITEM_START = /[\w-]+[ \t]*(?:=(?![=>])|[{"])/y;
const COMMENT = /(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/y;

function matchEnd(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function heredocEnd(text: string, at: number): number | undefined {
  HEREDOC_OPENING.lastIndex = at;
  const marker = HEREDOC_OPENING.exec(text)?.[2];
  if (marker === undefined) return undefined;
  const closing = new RegExp(String.raw`\n[ \t]*${marker}[ \t]*\r?$`, "gm");
  closing.lastIndex = HEREDOC_OPENING.lastIndex - 1;
  return closing.test(text) ? closing.lastIndex : undefined;
}

function indentationAt(text: string, at: number): number {
  let start = at;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return at - start;
}

export type Skipped = Readonly<{
  /** The end of the skipped text, without the comments and space that trail it. */
  end: number;
  resumeAt: number;
  /** Opening braces less closing ones. */
  balance: number;
}>;

/** Never stops inside a comment or a heredoc, whose text may look like configuration and must not be believed. */
function skipToLine(text: string, start: number, stopsAt: (at: number) => boolean): Skipped {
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
    const literalEnd = character === '"' ? matchEnd(STRING, text, at) : heredocEnd(text, at);
    end = at = literalEnd ?? at + 1;
  }
  return { end, resumeAt: text.length, balance };
}

export function startsTopLevelBlock(text: string, at: number): boolean {
  return matchEnd(TOP_LEVEL_HEADER, text, at) !== undefined;
}

export function skipTopLevelItem(text: string, start: number): Skipped {
  const indentation = indentationAt(text, start);
  return skipToLine(text, start, (at) => indentationAt(text, at) <= indentation && startsTopLevelBlock(text, at));
}

/** Goes to the next item of the same body, or to the brace that closes it. */
export function skipNestedItem(text: string, start: number): Skipped {
  const indentation = indentationAt(text, start);
  return skipToLine(text, start, (at) =>
    text[at] === "}"
      ? indentationAt(text, at) < indentation
      : indentationAt(text, at) <= indentation && matchEnd(ITEM_START, text, at) !== undefined,
  );
}
