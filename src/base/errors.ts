// A failure travels to whatever needed the failed part as the same diagnostics, so that it is reported once.
import { DiagnosticError, Diagnostics, isError, problem, raise, type Diagnostic } from "./diagnostic.js";

export type Errors = readonly Diagnostic[];

export const NO_ERRORS: Errors = [];

export function mergeErrors(a: Errors, b: Errors): Errors {
  if (a.length === 0 || a === b) return b;
  return b.length === 0 ? a : [...new Set([...a, ...b])];
}

export function throwErrors(errors: Errors): void {
  if (errors.length > 0) throw new DiagnosticError(errors);
}

export function throwCollected(diagnostics: Diagnostics): void {
  if (diagnostics.hasErrors) throw new DiagnosticError(diagnostics.all.filter(isError));
}

/** For work that reports its errors to a list: they are thrown instead, and its warnings are dropped. */
export function orThrow<T>(work: (diagnostics: Diagnostics) => T): T {
  const diagnostics = new Diagnostics();
  const result = work(diagnostics);
  throwCollected(diagnostics);
  return result;
}

/** The diagnostics that a caught error carries. Any other error is a bug, and goes on. */
export function errorsOf(error: unknown): Errors {
  if (error instanceof DiagnosticError) return error.diagnostics;
  throw error;
}

/** Passes over a user's mistake that does not matter here, or that is reported elsewhere. A bug still goes on. */
export function ignoreErrors(error: unknown): undefined {
  errorsOf(error);
  return undefined;
}

/** Waits for all the work, even when some fails, and gives the errors of all of it. */
export async function gatherErrors(work: Iterable<Promise<unknown>>): Promise<Errors> {
  const errors = new Set<Diagnostic>();
  for (const result of await Promise.allSettled(work)) {
    if (result.status === "rejected") for (const error of errorsOf(result.reason)) errors.add(error);
  }
  return [...errors];
}

/** Like `Promise.all`, but it leaves nothing running and loses no error. */
export async function settleAll<T>(work: readonly Promise<T>[]): Promise<T[]> {
  if (work.length > 1) throwErrors(await gatherErrors(work));
  return Promise.all(work);
}

/** Like `settleAll`, for work on each item, with no more than `limit` under way. */
export async function mapAtOnce<T, R>(items: Iterable<T>, limit: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const all = [...items];
  const queue = all.entries();
  const started: Promise<R>[] = [];
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) await Promise.allSettled([(started[index] = work(item))]);
  };
  await Promise.all(Array.from({ length: Math.min(limit, all.length) }, worker));
  return settleAll(started);
}

const INTERRUPTED = problem("interrupted", "Interrupted", "The run was asked to stop.");

export function throwIfInterrupted(signal: AbortSignal): void {
  if (signal.aborted) raise(INTERRUPTED);
}

/** Throws the same failure with each of its diagnostics changed. */
export function rethrow(error: unknown, change: (diagnostic: Diagnostic) => Diagnostic): never {
  throw new DiagnosticError(errorsOf(error).map(change));
}
