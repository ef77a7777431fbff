import type { Readable } from "node:stream";

/** A longer line is passed on in pieces, so that output with no line ends cannot fill memory. */
const MAX_LINE_LENGTH = 4 * 1024 * 1024;

/** Drains a stream. Lines come without their ends. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let rest = "";
  const flush = (): void => {
    if (rest) onLine(rest);
    rest = "";
  };
  stream.setEncoding("utf8").on("end", flush);
  stream.on("data", (chunk: string) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      const line = rest + chunk.slice(start, end);
      rest = "";
      start = end + 1;
      onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
    }
    rest += chunk.slice(start);
    if (rest.length > MAX_LINE_LENGTH) flush();
  });
}
