import { EventStream, type NextRun } from "../../commands.js";
import type { ApplyResult, Diagnostic, PlanResult, RunEvent } from "../../index.js";
import type { Invocation } from "../command.js";
import type { RunView } from "./view.js";

const TICK_MS = 1000;

export class JsonView implements RunView {
  private readonly stream = new EventStream();
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly invocation: Invocation) {
    const { terminal } = invocation;
    terminal.print(this.stream.version());
    this.timer = setInterval(() => terminal.printAll(this.stream.tick(Date.now())), TICK_MS).unref();
  }

  event(event: RunEvent): void {
    this.invocation.terminal.printAll(this.stream.event(event, Date.now()));
  }

  end(diagnostics: readonly Diagnostic[], farewell?: string): void {
    const { terminal } = this.invocation;
    clearInterval(this.timer);
    terminal.printAll(this.stream.diagnostics(diagnostics));
    if (farewell) terminal.printAll(this.stream.event({ type: "notice", message: farewell }, Date.now()));
  }

  endPlan({ diagnostics }: PlanResult): void {
    this.end(diagnostics);
  }

  endApply(result: ApplyResult, next: NextRun | undefined): void {
    clearInterval(this.timer);
    this.invocation.terminal.printAll(this.stream.closing(result, next, this.invocation.name === "refresh"));
  }
}
