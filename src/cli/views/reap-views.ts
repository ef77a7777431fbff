// How `reap` is shown while it runs, and when it ends.
import type { RunEvent } from "../../apply/events.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import { renderCommand, type CommandLine, type StackSelectors } from "../../render/command-line.js";
import { EventStream, lines } from "../../render/json/event-stream.js";
import { renderStakes } from "../../render/plan/stakes.js";
import {
  having,
  labelledStacks,
  parseReapLabel,
  reapHeadline,
  reapLabel,
  reapMessage,
  renderWorkspaces,
  workspaceMessage,
  type ReapSummary,
} from "../../render/stacks/reap.js";
import { stacksPlanSummary } from "../../render/stacks/stack-outcomes.js";
import { paint } from "../../render/text.js";
import type { WorkspaceOutcome } from "../../stacks/reap/outcome.js";
import type { Invocation } from "../command.js";
import { forStack, selectorOf } from "../output/selection.js";
import { TextView } from "./text-view.js";
import { TICK_MS } from "./view.js";

export interface ReapView {
  event(event: RunEvent, stackDir: string, workspace: string): void;
  planned(workspaces: readonly WorkspaceOutcome[], warnings: readonly Diagnostic[]): void;
  end(summary: ReapSummary, next: CommandLine | undefined): void;
}

/** As if the command had been run for what a label names. */
export function forLabel(invocation: Invocation, label: string | undefined): Invocation {
  if (label === undefined) return invocation;
  const { dir, workspace } = parseReapLabel(label);
  return forStack(invocation, dir, workspace);
}

export class ReapTextView implements ReapView {
  private readonly view: TextView;

  constructor(
    private readonly invocation: Invocation,
    private readonly deletesWorkspace: boolean,
  ) {
    // No tool parses this output, and a log of fifty whole plans helps nobody.
    this.view = new TextView(invocation, { locate: (label) => forLabel(invocation, label), short: true });
  }

  event(event: RunEvent, stackDir: string, workspace: string): void {
    this.view.event(event, reapLabel(workspace, stackDir));
  }

  planned(workspaces: readonly WorkspaceOutcome[], warnings: readonly Diagnostic[]): void {
    const { terminal } = this.invocation;
    const due = labelledStacks(having(workspaces, "due"));
    this.view.stackPlans(due, ({ dir }) => dir);
    for (const { dir, planned } of labelledStacks(workspaces)) this.view.diagnostics(planned?.diagnostics ?? [], dir);
    this.troubles(workspaces);
    this.view.diagnostics(warnings);
    this.table(workspaces);
    if (due.length > 0) terminal.print(`\n${paint(terminal.style, "bold", stacksPlanSummary(due))}\n`);
    terminal.print(
      renderStakes(
        due.flatMap(({ dir, planned }) => (planned?.plan ? { name: dir, plan: planned.plan } : [])),
        terminal.style,
      ),
    );
  }

  end(summary: ReapSummary, next: CommandLine | undefined): void {
    const { terminal } = this.invocation;
    const { ok, workspaces } = summary.result;
    this.view.end(summary.result);
    if (!workspaces) return;
    if (summary.applied) {
      this.view.stackResults(labelledStacks(workspaces));
      this.troubles(workspaces);
      this.table(workspaces);
    }
    if (next)
      terminal.printError(renderCommand(summary.interrupted ? "To go on, run:" : "When that is put right, run:", next));
    if (ok) terminal.print(`\n${paint(terminal.style, "bold", reapHeadline(summary))}\n`);
    else terminal.printError(`\n${paint(terminal.errorStyle, "red", reapHeadline(summary))}\n`);
  }

  private troubles(workspaces: readonly WorkspaceOutcome[]): void {
    for (const { workspace, diagnostics } of workspaces) this.view.diagnostics(diagnostics, workspace);
  }

  private table(workspaces: readonly WorkspaceOutcome[]): void {
    const { terminal } = this.invocation;
    terminal.print(renderWorkspaces(workspaces, this.deletesWorkspace, Date.now(), terminal.style));
  }
}

export class ReapJsonView implements ReapView {
  private readonly streams = new Map<string | undefined, EventStream>();
  private readonly timer = setInterval(() => {
    for (const stream of this.streams.values()) this.print(stream.tick(Date.now()));
  }, TICK_MS).unref();

  constructor(private readonly invocation: Invocation) {
    this.print([this.streamOf(undefined).version()]);
  }

  event(event: RunEvent, stackDir: string, workspace: string): void {
    this.print(this.streamOf(workspace).event(event, Date.now(), stackDir));
  }

  planned(workspaces: readonly WorkspaceOutcome[]): void {
    for (const { workspace, stacks } of workspaces) {
      for (const { dir, planned } of stacks)
        this.print(this.streamOf(workspace).diagnostics(planned?.diagnostics ?? [], dir));
    }
  }

  end(summary: ReapSummary, next: CommandLine | undefined): void {
    const { diagnostics, workspaces = [] } = summary.result;
    clearInterval(this.timer);
    this.print(this.streamOf(undefined).diagnostics(diagnostics));
    for (const outcome of workspaces) {
      const stream = this.streamOf(outcome.workspace);
      for (const { dir, applied } of outcome.stacks) if (applied) this.print(stream.closing(applied, { stack: dir }));
      this.print(stream.diagnostics(outcome.diagnostics));
    }
    this.print(lines([...workspaces.map((one) => workspaceMessage(one, Date.now())), reapMessage(summary, next)]));
  }

  private streamOf(workspace: string | undefined): EventStream {
    const selectorFor: StackSelectors = (stack) => selectorOf(forStack(this.invocation, stack, workspace));
    return getOrCreate(this.streams, workspace, () => new EventStream(selectorFor, workspace));
  }

  private print(text: Iterable<string>): void {
    this.invocation.terminal.printAll(text);
  }
}
