import type { Diagnostic, Result } from "../../index.js";
import { renderDiagnostics, type DiagnosticStyle } from "../../render/diagnostics.js";
import type { DiffStyle } from "../../render/diff/difference.js";
import { printable } from "../../render/text.js";
import type { Invocation } from "../command.js";
import {
  COMPACT_WARNINGS,
  CONSOLIDATE_ERRORS,
  CONSOLIDATE_WARNINGS,
  DEPRECATION,
  SHOW_SENSITIVE,
} from "../common-flags.js";
import { selectorOf } from "./selection.js";

export function diagnosticStyle(invocation: Invocation): DiagnosticStyle {
  const { terminal, flags } = invocation;
  return {
    ...terminal.errorStyle,
    compactWarnings: flags.get(COMPACT_WARNINGS),
    consolidateWarnings: flags.get(CONSOLIDATE_WARNINGS),
    consolidateErrors: flags.get(CONSOLIDATE_ERRORS),
    deprecation: flags.get(DEPRECATION),
    selector: selectorOf(invocation),
  };
}

export function printDiagnostics(invocation: Invocation, diagnostics: readonly Diagnostic[]): void {
  invocation.terminal.printError(renderDiagnostics(diagnostics, diagnosticStyle(invocation)));
}

/** Prints a result's diagnostics and, if it succeeded, the text. Gives the exit code. */
export function conclude(invocation: Invocation, result: Result, success = ""): number {
  printDiagnostics(invocation, result.diagnostics);
  if (result.ok) invocation.terminal.print(success);
  return result.ok ? 0 : 1;
}

export function diffStyle({ terminal, flags }: Invocation): DiffStyle {
  return { ...terminal.style, showSensitive: flags.get(SHOW_SENSITIVE) };
}

/** Leaves out what is false or missing. */
export function lines(texts: readonly (string | false | undefined)[]): string {
  return printable(texts.map((text) => (text ? `${text}\n` : "")).join(""));
}
