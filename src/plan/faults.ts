// A failure travels to whatever needed the failed part as the same diagnostics, so that it is reported once.
import { DiagnosticError, isError, type Diagnostic, type Diagnostics } from "../diagnostics/diagnostic.js";

export type Faults = readonly Diagnostic[];

export const NO_FAULTS: Faults = [];

export function mergeFaults(a: Faults, b: Faults): Faults {
  if (a.length === 0 || a === b) return b;
  return b.length === 0 ? a : [...new Set([...a, ...b])];
}

export function throwFaults(faults: Faults): void {
  if (faults.length > 0) throw new DiagnosticError(faults);
}

export function throwErrors(diagnostics: Diagnostics): void {
  if (diagnostics.hasErrors) throw new DiagnosticError(diagnostics.all.filter(isError));
}

/** The diagnostics that a caught error carries. Any other error is a bug, and goes on. */
export function faultsOf(error: unknown): Faults {
  if (error instanceof DiagnosticError) return error.diagnostics;
  throw error;
}

/** Passes over a user's mistake that does not matter here, or that is reported elsewhere. A bug still goes on. */
export function ignoreFaults(error: unknown): undefined {
  faultsOf(error);
  return undefined;
}

/** Waits for all the work, even when some fails, and gives the faults of all of it. */
export async function gatherFaults(work: Iterable<Promise<unknown>>): Promise<Faults> {
  const faults = new Set<Diagnostic>();
  for (const result of await Promise.allSettled(work)) {
    if (result.status === "rejected") for (const fault of faultsOf(result.reason)) faults.add(fault);
  }
  return [...faults];
}

/** Like `Promise.all`, but it leaves nothing running and loses no fault. */
export async function everyOne<T>(work: readonly Promise<T>[]): Promise<T[]> {
  if (work.length > 1) throwFaults(await gatherFaults(work));
  return Promise.all(work);
}
