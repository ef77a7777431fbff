import type { ApplyResult, Diagnostic, PlanMode, RunEvent } from "../../index.js";
import { renderCommand, type CommandLine } from "../../render/command-line.js";
import { renderDiagnostics } from "../../render/diagnostics.js";
import type { DiffStyle } from "../../render/diff/difference.js";
import { renderLeftovers } from "../../render/leftovers.js";
import { renderPlan } from "../../render/plan/plan.js";
import { renderStakes, type NamedPlan } from "../../render/plan/stakes.js";
import { renderClosing, renderSurvivors } from "../../render/run/closing.js";
import { endingOf, type Ending } from "../../render/run/ending.js";
import {
  renderStackOutcomes,
  stacksEnding,
  stacksPlanSummary,
  stackTitle,
  type StacksSummary,
} from "../../render/stacks/stack-outcomes.js";
import { renderOutputs } from "../../render/state.js";
import { paint, printable } from "../../render/text.js";
import type { Result } from "../../run/options.js";
import type { StackOutcome } from "../../stacks/outcome.js";
import type { Invocation } from "../command.js";
import { FULL_PLAN } from "../common-flags.js";
import { howToSweep } from "../output/next-command.js";
import { diagnosticStyle, diffStyle, printDiagnostics } from "../output/outcome.js";
import { forStack } from "../output/selection.js";
import type { Terminal } from "../terminal.js";
import { ProgressView } from "./progress-view.js";
import { onlyNew, type RunView } from "./view.js";

const heading = (title: string): string => `\n=== ${printable(title)} ===\n`;

/** `locate` gives the command as it would have been run for one stack alone. `short` holds off the screen too. */
type TextTerms = Readonly<{ locate?: (stack: string | undefined) => Invocation; short?: boolean }>;

export class TextView implements RunView {
  private readonly terminal: Terminal;
  private readonly style: DiffStyle;
  private readonly lines: ProgressView;
  private readonly unshown = onlyNew();
  private readonly locate: (stack: string | undefined) => Invocation;

  constructor(
    private readonly invocation: Invocation,
    { locate, short = invocation.terminal.isScreen }: TextTerms = {},
  ) {
    this.locate = locate ?? ((stack) => forStack(invocation, stack));
    this.terminal = invocation.terminal;
    this.style = { ...diffStyle(invocation), short: short && !invocation.flags.get(FULL_PLAN) };
    this.lines = new ProgressView(invocation);
  }

  event(event: RunEvent, stack?: string): void {
    if (event.type !== "planned") return this.lines.event(event, stack);
    // The plans of many stacks are shown together, once all are made.
    if (stack !== undefined) return;
    const showsPlan = !event.saved && this.invocation.name !== "refresh";
    if (showsPlan) this.terminal.printAll(renderPlan(event.plan, this.style));
    this.diagnostics(event.warnings);
    if (showsPlan && !event.plan.errored) this.stakes([{ plan: event.plan }]);
  }

  diagnostics(diagnostics: readonly Diagnostic[], stack?: string): void {
    const unshown = this.unshown(diagnostics);
    if (stack !== undefined && unshown.length > 0) this.terminal.printError(heading(stack));
    printDiagnostics(this.locate(stack), unshown);
  }

  stackPlans(stacks: readonly StackOutcome[], titleOf: (stack: StackOutcome) => string): void {
    const { terminal, style } = this;
    for (const stack of stacks) {
      const { plan, graph, diagnostics = [] } = stack.planned ?? {};
      if (plan) {
        terminal.print(heading(titleOf(stack)));
        terminal.printAll(renderPlan(plan, style));
      }
      if (graph) this.lines.progress.expect(graph.nodes, stack.dir);
      this.diagnostics(diagnostics, stack.dir);
    }
  }

  plannedStacks(stacks: readonly StackOutcome[], mode: PlanMode, warnings: readonly Diagnostic[]): void {
    const { terminal, style } = this;
    this.stackPlans(stacks, stackTitle);
    terminal.print(renderStackOutcomes(stacks, mode, style));
    terminal.print(`\n${paint(style, "bold", stacksPlanSummary(stacks))}\n`);
    this.diagnostics(warnings);
    this.stakes(
      stacks.flatMap(({ dir, status, planned }) =>
        status === "planned" && planned?.plan ? { name: dir, plan: planned.plan } : [],
      ),
    );
  }

  end({ diagnostics }: Result, farewell?: string): void {
    this.lines.stop();
    this.diagnostics(diagnostics);
    if (farewell) this.terminal.print(`\n${paint(this.style, "green", farewell)}\n`);
  }

  endApply(result: ApplyResult, next: CommandLine | undefined): void {
    const { plan, report, ok } = result;
    this.end(result);
    if (result.declined) this.cancelled(plan?.mode);
    if (!plan || !report) return;
    this.terminal.printError(this.survivors(result));
    this.terminal.print(this.leftovers(result));
    const isQuietRefresh = ok && this.invocation.name === "refresh" && report.counts.alreadyGone === 0;
    if (!isQuietRefresh) this.close(endingOf(plan, report, ok), next);
    this.terminal.print(this.outputs(result));
  }

  stackResults(stacks: readonly StackOutcome[]): void {
    const { terminal } = this;
    for (const { dir, applied } of stacks) {
      if (!applied) continue;
      const outputs = this.outputs(applied) + this.leftovers(applied, dir);
      if (outputs) terminal.print(heading(dir) + outputs);
      const trouble = renderDiagnostics(applied.diagnostics, diagnosticStyle(this.locate(dir)));
      const survivors = this.survivors(applied, dir);
      if (trouble || survivors) terminal.printError(heading(dir) + trouble + survivors);
    }
  }

  endStacks(summary: StacksSummary, next: CommandLine | undefined): void {
    const { terminal } = this;
    const { declined, stacks = [] } = summary.result;
    this.end(summary.result);
    if (declined) this.cancelled(summary.mode);
    if (!summary.applied) return;
    this.stackResults(stacks);
    terminal.print(renderStackOutcomes(stacks, summary.mode, this.style));
    this.close(stacksEnding(summary), next);
  }

  /** Last before the question, so that a long plan cannot push it off the screen. */
  private stakes(plans: readonly NamedPlan[]): void {
    if (!this.terminal.isScreen) return;
    this.terminal.print(
      renderStakes(
        plans.filter(({ plan }) => plan.mode === "destroy"),
        this.style,
      ),
    );
  }

  private cancelled(mode: PlanMode | undefined): void {
    this.terminal.print(`${mode === "destroy" ? "Destroy" : "Apply"} cancelled.\n`);
  }

  private leftovers({ leftovers, plan }: ApplyResult, stack?: string): string {
    if (!leftovers || !plan) return "";
    const canSweep = !plan.sweep && leftovers.left.some(({ heldBack }) => heldBack === undefined);
    return renderLeftovers(leftovers, this.style) + (canSweep ? howToSweep(this.locate(stack), plan) : "");
  }

  private survivors({ plan, report }: ApplyResult, stack?: string): string {
    return plan && report ? renderSurvivors(plan, report, diagnosticStyle(this.locate(stack))) : "";
  }

  private outputs({ ok, plan, outputs }: ApplyResult): string {
    if (!ok || !outputs?.size || plan?.mode === "destroy") return "";
    return `\nOutputs:\n\n${renderOutputs(outputs, this.style)}`;
  }

  private close(ending: Ending, next: CommandLine | undefined): void {
    const { terminal } = this;
    const lead = ending.interrupted ? "To go on, run:" : "When that is put right, run:";
    if (next) terminal.printError(renderCommand(lead, next));
    if (ending.ok) terminal.print(renderClosing(ending, this.style));
    else terminal.printError(renderClosing(ending, terminal.errorStyle));
  }
}
