import {
  Progress,
  paint,
  progressLine,
  renderClosing,
  renderOutputs,
  renderPlan,
  renderSurvivors,
  stillRunningLines,
  type NextRun,
} from "../../commands.js";
import type { ApplyResult, Diagnostic, PlanResult, RunEvent } from "../../index.js";
import type { Invocation } from "../command.js";
import { diffStyle, printDiagnostics } from "../outcome.js";
import { CONCISE } from "../common-flags.js";
import { LiveView } from "./live-view.js";
import type { RunView } from "./view.js";

const TICK_MS = 1000;

export class TextView implements RunView {
  private readonly progress = new Progress();
  private readonly concise: boolean;
  private readonly style;
  private readonly timer: NodeJS.Timeout;
  private alreadyShown = new Set<Diagnostic>();
  private live: LiveView | undefined;

  constructor(private readonly invocation: Invocation) {
    this.concise = invocation.flags.get(CONCISE) ?? false;
    this.style = diffStyle(invocation);
    this.timer = setInterval(() => this.tick(), TICK_MS).unref();
  }

  event(event: RunEvent): void {
    const { terminal, name } = this.invocation;
    const isNews = this.progress.record(event, Date.now());
    if (event.type === "planned") {
      if (!event.saved && name !== "refresh") terminal.printAll(renderPlan(event.plan, this.style));
      printDiagnostics(this.invocation, event.warnings);
      this.alreadyShown = new Set(event.warnings);
    } else if (event.type === "run-start") {
      if (terminal.interactive && !this.concise && event.steps.length > 0) {
        this.live = new LiveView(terminal, this.progress);
      }
    } else if (isNews && !(this.live && event.type === "step-start")) {
      const line = progressLine(event);
      if (line?.trouble) terminal.printError(line.text);
      else if (line && !this.concise) terminal.print(line.text);
    }
  }

  end(diagnostics: readonly Diagnostic[], farewell?: string): void {
    clearInterval(this.timer);
    this.live?.stop();
    printDiagnostics(
      this.invocation,
      diagnostics.filter((diagnostic) => !this.alreadyShown.has(diagnostic)),
    );
    if (farewell) this.invocation.terminal.print(`\n${paint(this.style, "green", farewell)}\n`);
  }

  endPlan({ diagnostics }: PlanResult): void {
    this.end(diagnostics);
  }

  endApply(result: ApplyResult, next: NextRun | undefined): void {
    const { terminal, name } = this.invocation;
    const { plan, report, outputs, ok } = result;
    this.end(result.diagnostics);
    if (result.declined) terminal.print(`${plan?.mode === "destroy" ? "Destroy" : "Apply"} cancelled.\n`);
    if (!plan || !report) return;
    terminal.printError(renderSurvivors(plan, report, next, terminal.errorStyle));
    if (!ok) terminal.printError(renderClosing(plan, report, ok, terminal.errorStyle));
    else if (name !== "refresh" || report.counts.alreadyGone > 0) {
      terminal.print(renderClosing(plan, report, ok, this.style));
    }
    if (ok && outputs?.size && plan.mode !== "destroy") {
      terminal.print(`\nOutputs:\n\n${renderOutputs(outputs, this.style)}`);
    }
  }

  private tick(): void {
    if (!this.live && !this.concise) this.invocation.terminal.printAll(stillRunningLines(this.progress, Date.now()));
  }
}
