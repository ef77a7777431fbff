import { DiagnosticError, Diagnostics, messageOf } from "../base/diagnostic.js";
import type { Result } from "./options.js";

/** A failed call to the operating system. */
export function isSystemError(error: unknown): boolean {
  return error instanceof Error && "syscall" in error;
}

/**
 * The library's edge: failures of the user or of the system become diagnostics. Only a bug in rewild rejects.
 * Work that fails without an error of its own gives `ok: false`.
 */
export async function toResult<T>(
  work: (diagnostics: Diagnostics) => Partial<T> | void | Promise<Partial<T> | void>,
): Promise<Result<T>> {
  const diagnostics = new Diagnostics();
  let result: Partial<T> = {};
  try {
    result = (await work(diagnostics)) ?? {};
  } catch (error) {
    if (error instanceof DiagnosticError) diagnostics.addAll(error.diagnostics);
    else if (isSystemError(error)) diagnostics.error("system-error", "System error", messageOf(error));
    else throw error;
  }
  // A diagnostic can be both collected and thrown.
  return {
    ...result,
    ok: !diagnostics.hasErrors && !("ok" in result && result.ok === false),
    diagnostics: [...new Set(diagnostics.all)],
  };
}
