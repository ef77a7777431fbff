import { isUtf8 } from "node:buffer";
import { Diagnostics } from "../base/diagnostic.js";
import type { SourceFile } from "../base/source.js";
import { parseNativeFile } from "../hcl/file-parser.js";

const REPLACEMENT_CHARACTER = "\uFFFD";

/** Where the first byte that is not UTF-8 stands in a string or heredoc. The stock engines allow them in comments. */
function firstGarbledText(file: SourceFile): number | undefined {
  let found: number | undefined;
  parseNativeFile(file, new Diagnostics(), (kind, start, end) => {
    const at = kind === "text" ? file.text.slice(start, end).indexOf(REPLACEMENT_CHARACTER) : -1;
    if (at >= 0) found ??= start + at;
  });
  return found;
}

/** A name or a password that was saved in another encoding must not be sent on garbled. */
export function decodeFile(name: string, bytes: Buffer, diagnostics: Diagnostics): SourceFile {
  const file = { name, text: bytes.toString() };
  if (isUtf8(bytes)) return file;
  const start = name.endsWith(".json") ? file.text.indexOf(REPLACEMENT_CHARACTER) : firstGarbledText(file);
  if (start !== undefined) {
    diagnostics.error("invalid-encoding", "File is not UTF-8 text", "Save it with the encoding UTF-8.", {
      file,
      start,
      end: start + 1,
    });
  }
  return file;
}
