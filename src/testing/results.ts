import type { Diagnostic } from "../base/diagnostic.js";
import type { Plan } from "../plan/plan.js";
import type { Applied } from "../run/options.js";
import type { State } from "../state/state.js";
import type { Value } from "../values/value.js";

/** `fail` is a false assertion. After an `error`, the rest of the file is skipped. */
export type TestStatus = "skip" | "pass" | "fail" | "error";

const WORST_FIRST: readonly TestStatus[] = ["error", "fail", "pass"];

export function worstStatus(statuses: readonly TestStatus[]): TestStatus {
  return WORST_FIRST.find((status) => statuses.includes(status)) ?? "skip";
}

export type StateAfterRun = Pick<Plan, "schemas"> & Readonly<{ state: State; values: ReadonlyMap<string, Value> }>;

export type RunResult = Readonly<{
  name: string;
  status: TestStatus;
  diagnostics: readonly Diagnostic[];
  /** In ISO form. */
  startedAt: string;
  elapsedMs: number;
  /** With `verbose`, a block that plans has its plan, and one that applies has its state. */
  plan?: Plan;
  state?: StateAfterRun;
}>;

/** The teardown of one of a file's states. */
export type CleanUp = Readonly<{
  file: string;
  /** The last run block that changed the state. */
  run: string;
  /** Whether nothing is left. Otherwise the state is kept for another try. */
  ok: boolean;
  diagnostics: readonly Diagnostic[];
  /** What state still holds of real objects. */
  left: readonly Readonly<{ address: string; deposed?: string }>[];
  /** Missing when it did not come as far as deleting. */
  applied?: Partial<Applied>;
}>;

export type FileResult = Readonly<{ name: string; status: TestStatus; runs: readonly RunResult[] }>;

export type TestEvent =
  /** Once, before any test runs. The result repeats `warnings`. */
  | Readonly<{ type: "found"; files: ReadonlyMap<string, readonly string[]>; warnings: readonly Diagnostic[] }>
  /** Before the file's clean-up. */
  | Readonly<{ type: "file"; file: FileResult }>
  | Readonly<{ type: "clean-up"; cleanUp: CleanUp }>;

export type TestReport = Readonly<{ files: readonly FileResult[]; cleanUps: readonly CleanUp[] }>;

/** Whether the clean-up found objects outside state that a sweep would delete. */
export function canSweep({ applied }: CleanUp): boolean {
  return applied?.leftovers?.left.some(({ heldBack }) => heldBack === undefined) ?? false;
}
