import { Diagnostics, problem, type Diagnostic } from "../base/diagnostic.js";
import { memoised } from "../base/maps.js";
import type { SourceFile } from "../base/source.js";
import type { Expression, JsonString } from "./ast.js";
import { readExpression } from "./expression-parser.js";
import { afterByteOrderMark, parseNativeFile, type ParsedFile } from "./file-parser.js";
import { JsonBody } from "./json-body.js";
import { readJson } from "./json-parser.js";
import { emptyBody } from "./native-body.js";
import { Scanner, SyntaxFailure } from "./scanner.js";
import { readBareTemplate } from "./template-parser.js";

function attempt(read: () => Expression, diagnostics: Diagnostics): Expression | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SyntaxFailure)) throw error;
    diagnostics.add(error.diagnostic);
    return undefined;
  }
}

function readOnlyExpression(scanner: Scanner): Expression {
  scanner.open();
  const expression = readExpression(scanner);
  if (!scanner.at("end")) scanner.fail("Extra characters after expression", "The expression should end before this.");
  return expression;
}

function scannerOf(file: SourceFile): Scanner {
  const scanner = new Scanner(file);
  scanner.end = afterByteOrderMark(file.text);
  return scanner;
}

const scannerInside = ({ text, range }: JsonString): Scanner => new Scanner(range.file, text, range.start + 1);

function unreadable(file: SourceFile): ParsedFile {
  return { body: emptyBody({ file, start: 0, end: 0 }), unreadable: [{ file, start: 0, end: file.text.length }] };
}

function encodingProblem(file: SourceFile, isJson: boolean): Diagnostic | undefined {
  const top = { file, start: 0, end: 0 };
  // Read as UTF-8, such a file has a zero byte in its first character, after any byte order mark.
  if (file.text.slice(0, 4).includes("\0"))
    return problem("invalid-encoding", "File is saved as UTF-16", "Save the file as UTF-8.", top);
  const text = file.text.trim();
  if (isJson || text.includes("\n") || !text.includes("\r")) return undefined;
  // Such a file is one line, so its first comment would hide all the rest.
  return problem("invalid-encoding", "Lines end in CR alone", "Save the file with LF or CRLF line ends.", top);
}

/** A name that ends in `.json` selects the JSON syntax, in which any error makes the whole file unreadable. */
export function parseFile(
  file: SourceFile,
  diagnostics: Diagnostics,
  isJson = file.name.endsWith(".json"),
): ParsedFile {
  const misencoded = encodingProblem(file, isJson);
  if (misencoded) {
    diagnostics.add(misencoded);
    return unreadable(file);
  }
  if (!isJson) return parseNativeFile(file, diagnostics);
  const root = attempt(() => readJson(file), diagnostics);
  if (root?.kind === "object" || root?.kind === "tuple") return { body: new JsonBody(root), unreadable: [] };
  if (root)
    diagnostics.error("syntax-error", "Root value must be object", "The file must hold a JSON object.", root.range);
  return unreadable(file);
}

/** Undefined after an error. */
export function parseExpression(file: SourceFile, diagnostics: Diagnostics): Expression | undefined {
  return attempt(() => readOnlyExpression(scannerOf(file)), diagnostics);
}

const OPENING: ReadonlySet<string> = new Set(["(", "[", "{", "${", "quote", "heredoc"]);
const CLOSING: ReadonlySet<string> = new Set([")", "]", "}", "~}", "unquote"]);

/** Whether the text ends inside a bracket or a heredoc, with no mistake before that, so that more lines may follow. */
export function isUnfinished(text: string): boolean {
  const scanner = scannerOf({ name: "", text });
  const open: string[] = [];
  let hasEnded = false;
  scanner.listener = (kind) => {
    if (OPENING.has(kind)) open.push(kind);
    else if (CLOSING.has(kind)) open.pop();
    hasEnded ||= kind === "end";
  };
  const failed = !attempt(() => readOnlyExpression(scanner), new Diagnostics());
  return failed && (open.at(-1) === "heredoc" || (hasEnded && open.length > 0));
}

/** Undefined after an error. */
export function parseTemplate(file: SourceFile, diagnostics: Diagnostics): Expression | undefined {
  return attempt(() => readBareTemplate(scannerOf(file)), diagnostics);
}

export function parseEmbeddedExpression(string: JsonString, diagnostics: Diagnostics): Expression | undefined {
  return attempt(() => readOnlyExpression(scannerInside(string)), diagnostics);
}

type EmbeddedTemplate = Readonly<{ expression?: Expression; problems: readonly Diagnostic[] }>;

/** A JSON string read as a template, which it is wherever references are allowed. */
export const templateOf: (string: JsonString) => EmbeddedTemplate = memoised((string) => {
  const diagnostics = new Diagnostics();
  const expression = attempt(() => readBareTemplate(scannerInside(string)), diagnostics);
  return { expression, problems: diagnostics.all };
});
