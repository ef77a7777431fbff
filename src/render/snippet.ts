import { positionAt, type SourceRange } from "../base/source.js";

const MAX_LINES = 8;
/** How much of a very long line is kept on each side of the place at fault. */
const MARGIN = 200;
const MAX_HIGHLIGHT = 1000;

const BLOCK_HEADER = /^([\w-]+(?:[ \t]+(?:"[^"]*"|[\w-]+))*)[ \t]*\{/;

/** The source lines of a range. `from` and `to` are the range's offsets in `code`. */
export type Snippet = Readonly<{ context?: string; code: string; line: number; from: number; to: number }>;

export function snippetOf(range: SourceRange): Snippet {
  const { file, start } = range;
  const { line, lineStart } = positionAt(file, start);
  const shown = file.text.slice(start, Math.min(range.end, start + MAX_HIGHLIGHT));
  const highlight = shown.split("\n", MAX_LINES).join("\n").trimEnd();
  const before = file.text.slice(Math.max(lineStart, start - MARGIN), start);
  const end = start + highlight.length;
  const after = file.text.slice(end, end + MARGIN).replace(/\r?\n.*/s, "");
  const code = before + highlight + after;
  return {
    context: enclosingHeader(range, lineStart),
    code,
    line,
    from: before.length,
    to: code.length - after.length,
  };
}

/** The nearest unindented block header above, which needs no tree and so works in a file that does not parse. */
function enclosingHeader({ file: { text } }: SourceRange, lineStart: number): string | undefined {
  for (let at = lineStart; ; at = text.lastIndexOf("\n", at - 2) + 1) {
    if (/[\w}]/.test(text.charAt(at))) {
      const [line = ""] = text.slice(at, at + MARGIN).split("\n", 1);
      const header = BLOCK_HEADER.exec(line)?.[1];
      if (header) return at === lineStart || !line.trimEnd().endsWith("}") ? header : undefined;
      if (line.startsWith("}") && at !== lineStart) return undefined;
    }
    if (at < 2) return undefined;
  }
}
