import { isError, type Diagnostic } from "../../base/diagnostic.js";
import { positionAt, type SourceFile, type SourceRange } from "../../base/source.js";
import { writeJson } from "../../values/json-text.js";
import { commandText, type CommandLine, type Selector } from "../command-line.js";
import { distinctDiagnostics, suggestions } from "../diagnostics.js";
import { snippetOf } from "../snippet.js";
import type { JsonFields } from "./values.js";

function positionJson(file: SourceFile, offset: number): JsonFields {
  const { line, column } = positionAt(file, offset);
  return { line, column, byte: Buffer.byteLength(file.text.slice(0, offset)) };
}

function rangeJson({ file, start, end }: SourceRange): JsonFields {
  return { filename: file.name, start: positionJson(file, start), end: positionJson(file, end) };
}

function snippetJson(range: SourceRange, values: Diagnostic["values"] = []): JsonFields {
  const { context, code, line, from, to } = snippetOf(range);
  return {
    context: context ?? null,
    code,
    start_line: line,
    highlight_start_offset: Buffer.byteLength(code.slice(0, from)),
    highlight_end_offset: Buffer.byteLength(code.slice(0, to)),
    values: values.map(({ traversal, statement }) => ({ traversal, statement })),
  };
}

export function commandJson(line: CommandLine): JsonFields {
  const { env, words, variables, withheld } = line;
  return { command: commandText(line), env, args: words, variables, withheld };
}

export function diagnosticJson(diagnostic: Diagnostic, selector?: Selector): JsonFields {
  const { severity, code, summary, detail, address, range, values } = diagnostic;
  const next = suggestions(diagnostic, selector).map(({ purpose, line }) => ({ purpose, ...commandJson(line) }));
  return {
    severity,
    code,
    summary,
    detail,
    address,
    range: range && rangeJson(range),
    snippet: range && snippetJson(range, values),
    next: next.length > 0 ? next : undefined,
  };
}

/** `validate -json` */
export function validationJson(diagnostics: readonly Diagnostic[], selector?: Selector): string {
  const all = distinctDiagnostics(diagnostics);
  const errors = all.filter(isError).length;
  const counts = { valid: errors === 0, error_count: errors, warning_count: all.length - errors };
  return `${writeJson({ format_version: "1.0", ...counts, diagnostics: all.map((one) => diagnosticJson(one, selector)) }, "  ")}\n`;
}
