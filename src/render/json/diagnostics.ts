import { isError, type Diagnostic } from "../../base/diagnostic.js";
import { positionAt, type SourceFile, type SourceRange } from "../../base/source.js";
import { writeJson } from "../../values/json-text.js";
import { distinctDiagnostics } from "../diagnostics.js";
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

export function diagnosticJson({ severity, summary, detail, address, range, values }: Diagnostic): JsonFields {
  return {
    severity,
    summary,
    detail,
    address,
    range: range && rangeJson(range),
    snippet: range && snippetJson(range, values),
  };
}

/** `validate -json` */
export function validationJson(diagnostics: readonly Diagnostic[]): string {
  const all = distinctDiagnostics(diagnostics);
  const errors = all.filter(isError).length;
  const counts = { valid: errors === 0, error_count: errors, warning_count: all.length - errors };
  return `${writeJson({ format_version: "1.0", ...counts, diagnostics: all.map(diagnosticJson) }, "  ")}\n`;
}
