import type { NextRun } from "../../commands.js";
import type { ApplyResult, Diagnostic, PlanResult, RunEvent } from "../../index.js";

/** How a plan or an apply is shown while it runs, and when it ends. */
export interface RunView {
  event(event: RunEvent): void;
  /** For a command that is neither a plan nor an apply. */
  end(diagnostics: readonly Diagnostic[], farewell?: string): void;
  endPlan(result: PlanResult): void;
  endApply(result: ApplyResult, next: NextRun | undefined): void;
}
