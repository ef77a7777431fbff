import * as messages from "./messages.js";
import type { RunEvent } from "../../apply/events.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import { COMPATIBLE_VERSION, VERSION } from "../../base/version.js";
import type { ApplyResult } from "../../run/options.js";
import { writeJson } from "../../values/json-text.js";
import type { CommandLine, StackSelectors } from "../command-line.js";
import { distinctDiagnostics, withDeprecations, type DeprecationLevel } from "../diagnostics.js";
import { countPlan } from "../plan/plan-counts.js";
import { endingOf } from "../run/ending.js";
import { Progress } from "../run/progress.js";
import { causeDiagnostics, unfinishedSteps } from "../run/survivors.js";
import type { StacksSummary } from "../stacks/stack-outcomes.js";
import type { JsonFields } from "./values.js";

/** The stock engines close by the command, not the plan: `apply -destroy` as an apply, `refresh` with no summary. */
type ClosingTerms = Readonly<{ next?: CommandLine; command?: string; stack?: string }>;

function line({ type, text, fields, level = "info" }: messages.Message, about: JsonFields = {}): string {
  const common = { "@level": level, "@message": text, "@module": "tofu.ui", "@timestamp": new Date().toISOString() };
  return `${writeJson({ ...common, ...about, ...fields, type })}\n`;
}

export function* lines(all: Iterable<messages.Message>, stack?: string): Generator<string> {
  for (const message of all) yield line(message, { stack });
}

/** The `-json` form of a run. Each string is a line, and names its `stack` and `workspace` where there are many. */
export class EventStream {
  private readonly progress = new Progress();
  private readonly startedAt = Date.now();
  /** How many objects the run is to delete, once that is known. */
  private doomed: number | undefined;

  constructor(
    private readonly selectorFor?: StackSelectors,
    private readonly workspace?: string,
    private readonly deprecation?: DeprecationLevel,
  ) {}

  version(): string {
    const fields = { rewild: VERSION, terraform: COMPATIBLE_VERSION, tofu: COMPATIBLE_VERSION, ui: "1.2" };
    return this.line({ type: "version", text: `rewild ${VERSION}`, fields });
  }

  event(event: RunEvent, now: number, stack?: string): Iterable<string> {
    if (event.type === "destroy-start") this.doomed = event.objects;
    if (event.type === "planned") {
      // A plan that failed part-way may lack some of its deletes.
      if (!event.plan.errored || this.doomed === undefined) this.doomed = countPlan(event.plan).remove;
      return this.lines(
        event.saved ? messages.changeMessages(event.plan) : messages.freshPlanMessages(event.plan),
        stack,
      );
    }
    const isNews = this.progress.record(event, now, stack);
    const message = isNews || event.type === "step-retry" ? messages.eventJson(event) : undefined;
    return message ? [this.line(message, stack)] : [];
  }

  tick(now: number): string[] {
    return this.progress.takeOverdue(now).map((active) => this.line(messages.reminderMessage(active), active.stack));
  }

  diagnostics(diagnostics: readonly Diagnostic[], stack?: string): Iterable<string> {
    const selector = this.selectorFor?.(stack);
    return this.lines(
      distinctDiagnostics(withDeprecations(diagnostics, this.deprecation)).map((one) =>
        messages.diagnosticMessage(one, selector),
      ),
      stack,
    );
  }

  /** The last line after a mistake on the command line, or a bug. It has no counts, since they are not known. */
  cutShort(): string {
    return this.line({ type: "run_summary", text: "Run failed.", fields: { run: { ok: false, interrupted: false } } });
  }

  /** The last line of a run that took no step: a plan, or one that a guard or an error stopped. */
  withoutSteps(ok: boolean, interrupted: boolean): string {
    return this.line(messages.summaryWithoutSteps(ok, interrupted, this.doomed, Date.now() - this.startedAt));
  }

  *closing(result: ApplyResult, { next, command, stack }: ClosingTerms): Generator<string> {
    const { ok, plan, report, outputs = new Map<string, never>() } = result;
    yield* this.diagnostics([...result.diagnostics, ...(report?.causes.flatMap(causeDiagnostics) ?? [])], stack);
    if (!plan || !report) return;
    const ending = endingOf(plan, report, ok);
    yield* this.lines(unfinishedSteps(report).map(messages.unfinishedMessage), stack);
    const leftovers = result.leftovers && messages.leftoversMessage(result.leftovers);
    if (leftovers) yield this.line(leftovers, stack);
    yield this.line(messages.runSummary(ending, report.elapsedMs, next), stack);
    const operation = plan.mode === "destroy" && command !== "apply" ? "destroy" : "apply";
    if (ok && command !== "refresh") yield this.line(messages.changeSummary(ending, operation), stack);
    if (ok && operation === "apply") yield this.line(messages.outputsMessage(outputs), stack);
  }

  *stacksClosing(summary: StacksSummary, next: CommandLine | undefined): Generator<string> {
    for (const stack of summary.result.stacks ?? [])
      yield this.line(messages.stackSummary(stack, summary.mode), stack.dir);
    yield this.line(messages.stacksSummary(summary, next));
  }

  private line(message: messages.Message, stack?: string): string {
    return line(message, { workspace: this.workspace, stack });
  }

  private *lines(all: Iterable<messages.Message>, stack?: string): Generator<string> {
    for (const message of all) yield this.line(message, stack);
  }
}
