import type { Code } from "./codes.js";
import type { SourceRange } from "./source.js";

/** What a reference held when an expression failed: `var.zones` and "is a list of string with 2 elements". */
export type ReferenceValue = Readonly<{ traversal: string; statement: string }>;

/** A command to suggest. `words` follow the program's name, and `purpose` leads up to it: "To see what state holds". */
export type NextCommand = Readonly<{ purpose: string; words: readonly string[] }>;

/** A problem as a value. The summary is fixed for each kind of problem; the detail says what, why and what to do. */
export type Diagnostic = Readonly<{
  severity: "error" | "warning";
  code: Code;
  summary: string;
  detail: string;
  range?: SourceRange;
  /** The object that the problem is about, such as `aws_vpc.main`. */
  address?: string;
  /** For a deprecated variable, output or attribute: whether its module is the stack's own, or was fetched. */
  deprecatedIn?: "local" | "remote";
  /** Of a sensitive or ephemeral value, these say only that it is one. */
  values?: readonly ReferenceValue[];
  /** No detail spells a command out: only the renderer knows what selects this stack in a fresh shell. */
  next?: readonly NextCommand[];
}>;

export function problem(code: Code, summary: string, detail: string, range?: SourceRange): Diagnostic {
  return { severity: "error", code, summary, detail, range };
}

/** An error in how the configuration is written. */
export function configError(summary: string, detail: string, range?: SourceRange): Diagnostic {
  return problem("invalid-configuration", summary, detail, range);
}

export function warning(code: Code, summary: string, detail: string, range?: SourceRange): Diagnostic {
  return { severity: "warning", code, summary, detail, range };
}

export function withNext(diagnostic: Diagnostic, purpose: string, ...words: string[]): Diagnostic {
  return { ...diagnostic, next: [...(diagnostic.next ?? []), { purpose, words }] };
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

/** The one collector that is passed down in place of returning lists. */
export class Diagnostics {
  readonly all: Diagnostic[] = [];
  /** Compare before and after a call to learn whether that call failed. */
  errorCount = 0;
  #warned: Set<string> | undefined;

  get hasErrors(): boolean {
    return this.errorCount > 0;
  }

  add(diagnostic: Diagnostic): void {
    this.all.push(diagnostic);
    if (isError(diagnostic)) this.errorCount++;
  }

  addAll(diagnostics: Iterable<Diagnostic>): void {
    for (const diagnostic of diagnostics) this.add(diagnostic);
  }

  error(code: Code, summary: string, detail: string, range?: SourceRange): void {
    this.add(problem(code, summary, detail, range));
  }

  /** An error in how the configuration is written. */
  invalid(summary: string, detail: string, range?: SourceRange): void {
    this.error("invalid-configuration", summary, detail, range);
  }

  warn(code: Code, summary: string, detail: string, range?: SourceRange): void {
    this.add(warning(code, summary, detail, range));
  }

  /** Adds these as warnings, each once for its place, however many instances repeat it. */
  warnOnce(...diagnostics: readonly Diagnostic[]): void {
    const warned = (this.#warned ??= new Set());
    for (const diagnostic of diagnostics) {
      const { summary, detail, range } = diagnostic;
      const key = `${summary}\n${detail}\n${range?.file.name}:${range?.start}`;
      if (!warned.has(key)) this.add({ ...diagnostic, severity: "warning" });
      warned.add(key);
    }
  }
}

/**
 * Carries diagnostics out of work that cannot go on, such as reading a corrupt state.
 * The library catches it at its edge; any other exception is a bug in rewild.
 */
export class DiagnosticError extends Error {
  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary)).join("\n"));
  }
}

export function raise(...diagnostics: Diagnostic[]): never {
  throw new DiagnosticError(diagnostics);
}

export function fail(code: Code, summary: string, detail: string, range?: SourceRange): never {
  raise(problem(code, summary, detail, range));
}

export function refuseOption(detail: string): never {
  fail("invalid-option", "Invalid option", detail);
}

export function refuseCombination(detail: string): never {
  fail("invalid-option", "Invalid combination of options", detail);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** For a value that an invariant guarantees. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`${what} is missing`);
  return value;
}
