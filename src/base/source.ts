import { memoised } from "./maps.js";

/** A file as it was read. Offsets count UTF-16 code units of `text`. */
export type SourceFile = Readonly<{ name: string; text: string }>;

export type SourceRange = Readonly<{ file: SourceFile; start: number; end: number }>;

/** Lines and columns count from 1. */
export type Position = Readonly<{ line: number; column: number; lineStart: number }>;

const lineStarts = memoised(({ text }: SourceFile): number[] => {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
});

export function positionAt(file: SourceFile, offset: number): Position {
  const starts = lineStarts(file);
  let low = 0;
  for (let high = starts.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  const lineStart = starts[low] ?? 0;
  return { line: low + 1, column: offset - lineStart + 1, lineStart };
}

/** `main.tf:12` */
export function describePlace(range: SourceRange): string {
  return `${range.file.name}:${positionAt(range.file, range.start).line}`;
}

export function encloses(outer: SourceRange, inner: SourceRange): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

export function textOf(range: SourceRange): string {
  return range.file.text.slice(range.start, range.end);
}

/** The whole line on which the range starts, trimmed. */
export function lineOf({ file, start }: SourceRange): string {
  const end = file.text.indexOf("\n", start);
  return file.text.slice(positionAt(file, start).lineStart, end < 0 ? undefined : end).trim();
}
