import type { ApplyResult, Diagnostic, PlanMode, RunEvent } from "../../index.js";
import type { CommandLine } from "../../render/command-line.js";
import type { StacksSummary } from "../../render/stacks/stack-outcomes.js";
import type { Result } from "../../run/options.js";
import type { StackOutcome } from "../../stacks/outcome.js";

/** How a command is shown while it runs, and when it ends. `stack` is given where there are many. */
export interface RunView {
  event(event: RunEvent, stack?: string): void;
  /** Leaves out those that it has shown already. */
  diagnostics(diagnostics: readonly Diagnostic[], stack?: string): void;
  plannedStacks(stacks: readonly StackOutcome[], mode: PlanMode, warnings: readonly Diagnostic[]): void;
  /** One of the three ends is called, once. This one is for a command that runs no steps. */
  end(result: Result, farewell?: string): void;
  endApply(result: ApplyResult, next: CommandLine | undefined): void;
  endStacks(summary: StacksSummary, next: CommandLine | undefined): void;
}

export const TICK_MS = 1000;

/** Gives a filter that lets each diagnostic through once. */
export function onlyNew(): (diagnostics: readonly Diagnostic[]) => Diagnostic[] {
  const seen = new Set<Diagnostic>();
  return (diagnostics) => diagnostics.filter((diagnostic) => !seen.has(diagnostic) && seen.add(diagnostic));
}
