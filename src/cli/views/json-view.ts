import type { RunEvent } from "../../apply/events.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import type { PlanMode } from "../../plan/plan.js";
import type { CommandLine } from "../../render/command-line.js";
import { EventStream } from "../../render/json/event-stream.js";
import type { StacksSummary } from "../../render/stacks/stack-outcomes.js";
import type { ApplyResult, Result } from "../../run/options.js";
import type { StackOutcome } from "../../stacks/outcome.js";
import type { Invocation } from "../command.js";
import { DEPRECATION } from "../common-flags.js";
import type { Printer } from "../output/json-file.js";
import { forStack, selectorOf } from "../output/selection.js";
import { onlyNew, TICK_MS, type RunView } from "./view.js";

export class JsonView implements RunView {
  private readonly stream: EventStream;
  private readonly unshown = onlyNew();
  private readonly timer = setInterval(() => this.print(this.stream.tick(Date.now())), TICK_MS).unref();

  constructor(
    private readonly invocation: Invocation,
    private readonly printer: Printer = invocation.terminal,
  ) {
    this.stream = new EventStream(
      (stack) => selectorOf(forStack(invocation, stack)),
      undefined,
      invocation.flags.get(DEPRECATION),
    );
    this.print([this.stream.version()]);
  }

  event(event: RunEvent, stack?: string): void {
    this.print(this.stream.event(event, Date.now(), stack));
  }

  diagnostics(diagnostics: readonly Diagnostic[], stack?: string): void {
    this.print(this.stream.diagnostics(this.unshown(diagnostics), stack));
  }

  plannedStacks(stacks: readonly StackOutcome[], _mode: PlanMode, warnings: readonly Diagnostic[]): void {
    for (const { dir, planned } of stacks) this.diagnostics(planned?.diagnostics ?? [], dir);
    this.diagnostics(warnings);
  }

  end({ ok, diagnostics }: Result, farewell?: string): void {
    clearInterval(this.timer);
    this.diagnostics(diagnostics);
    if (farewell) this.event({ type: "notice", message: farewell });
    this.print([this.stream.withoutSteps(ok, this.invocation.signal.aborted)]);
  }

  endApply(result: ApplyResult, next: CommandLine | undefined): void {
    if (!result.report) return this.end(result);
    clearInterval(this.timer);
    this.print(this.stream.closing(result, { next, command: this.invocation.name }));
  }

  endStacks(summary: StacksSummary, next: CommandLine | undefined): void {
    const { diagnostics, stacks = [] } = summary.result;
    clearInterval(this.timer);
    this.diagnostics(diagnostics);
    for (const { dir, applied } of stacks) if (applied) this.print(this.stream.closing(applied, { stack: dir }));
    this.print(this.stream.stacksClosing(summary, next));
  }

  private print(lines: Iterable<string>): void {
    this.printer.printAll(lines);
  }
}
