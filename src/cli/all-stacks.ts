// `-all` on plan, apply and destroy.
import * as api from "../api.js";
import type { AllResult, PlanAllOptions } from "../commands/stacks/run.js";
import type { Diagnostic, PlanMode } from "../index.js";
import type { Selector } from "../render/command-line.js";
import { renderStacksMarkdownSummary } from "../render/run/markdown.js";
import type { StackOutcome } from "../stacks/outcome.js";
import type { Invocation } from "./command.js";
import { AUTO_APPROVE, STACKS_AT_ONCE } from "./common-flags.js";
import { runOptions } from "./options.js";
import { allAgain } from "./output/next-command.js";
import { openReceipt, openReport, writeJobSummary } from "./output/report-file.js";
import { forStack, selectorOf } from "./output/selection.js";
import { confirmChanges } from "./prompt.js";
import { openView } from "./views/open-view.js";

type Operation = (options: PlanAllOptions & Readonly<{ mode: PlanMode }>) => Promise<AllResult>;

/** Shows the operation in every form that was asked for. It is not `ok` if the report could not be written. */
async function runStacks(invocation: Invocation, operation: Operation): Promise<AllResult> {
  const { flags, name, signal } = invocation;
  const options = runOptions(invocation);
  const { mode } = options;
  const [writeReport, writeReceipt] = [openReport(invocation), openReceipt(invocation)];
  const { view, onEvent } = openView(invocation);
  const onPlanned = (stacks: readonly StackOutcome[], warnings: readonly Diagnostic[]): void =>
    view.plannedStacks(stacks, mode, warnings);
  const result = await operation({ ...options, stacksAtOnce: flags.get(STACKS_AT_ONCE), onEvent, onPlanned });

  const applied = name !== "plan" && result.stacks !== undefined && !result.declined;
  const summary = { result, mode: result.mode ?? mode, applied, interrupted: signal.aborted };
  const next = applied && !result.ok ? allAgain(invocation, summary.mode, result.stacks ?? []) : undefined;
  const selectorFor = (stack?: string): Selector => selectorOf(forStack(invocation, stack));
  writeJobSummary(invocation, (title) => renderStacksMarkdownSummary(title, summary, next, selectorFor));
  view.endStacks(summary, next);
  const written = await writeReport((pages) => pages.renderStacksReport(summary, next, selectorFor));
  const isReceipted = await writeReceipt(({ renderStacksReceipt }) => renderStacksReceipt(result));
  return { ...result, ok: result.ok && written && isReceipted };
}

export function planAllStacks(invocation: Invocation, out?: string): Promise<AllResult> {
  return runStacks(invocation, (options) => api.planAll({ ...options, out }));
}

export function applyAllStacks(invocation: Invocation, planFile?: string): Promise<AllResult> {
  const asks = !invocation.flags.get(AUTO_APPROVE);
  if (planFile !== undefined) {
    // Saved plans approve only the leftovers that they list.
    const approve = asks ? undefined : () => Promise.resolve(true);
    return runStacks(invocation, (options) => api.applyAll({ ...options, planFile, approve }));
  }
  return runStacks(invocation, (options) =>
    api.applyAll({ ...options, approve: asks ? () => confirmChanges(invocation, options.mode) : undefined }),
  );
}
