// `-all` on plan, apply and destroy.
import * as commands from "../commands.js";
import { hasChanges, type RunEvent } from "../index.js";
import type { Invocation } from "./command.js";
import { booleanFlag, textFlag, UsageError } from "./flags.js";
import { nextRun } from "./next-command.js";
import { planOptions } from "./options.js";
import { diffStyle, printDiagnostics } from "./outcome.js";
import { confirm } from "./prompt.js";
import { REPORT } from "./report-file.js";
import { AUTO_APPROVE, CONCISE, JSON_OUTPUT } from "./common-flags.js";
import { writeJobSummary } from "./views/open-view.js";

export const ALL = booleanFlag("all", "Work on every stack in and under the directory, in order.");
export const STACKS_AT_ONCE = textFlag("stacks-at-once", "N", "With -all, how many stacks run together. Default: 4.");

const TICK_MS = 1000;

/** Lines from stacks that run together, each under its stack's name. */
class InterleavedView {
  readonly #progress = new Map<string, commands.Progress>();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();

  constructor(private readonly invocation: Invocation) {}

  readonly event = (dir: string, event: RunEvent): void => {
    const { terminal, flags } = this.invocation;
    const progress = this.#progress.get(dir) ?? new commands.Progress();
    this.#progress.set(dir, progress);
    const line = progress.record(event, Date.now()) ? commands.progressLine(event) : undefined;
    if (line?.trouble) terminal.printError(`[${commands.printable(dir)}] ${line.text}`);
    else if (line && !flags.get(CONCISE)) terminal.print(`[${commands.printable(dir)}] ${line.text}`);
  };

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    for (const [dir, progress] of this.invocation.flags.get(CONCISE) ? [] : this.#progress) {
      const lines = commands.stillRunningLines(progress, Date.now());
      this.invocation.terminal.printAll(lines.map((line) => `[${commands.printable(dir)}] ${line}`));
    }
  }
}

const heading = (dir: string): string => `\n=== ${commands.printable(dir)} ===\n`;

function showPlans(invocation: Invocation, stacks: readonly commands.StackOutcome[]): void {
  const { terminal } = invocation;
  for (const { dir, result } of stacks) {
    if (!result) continue;
    if (result.plan) terminal.printAll([heading(dir), ...commands.renderPlan(result.plan, diffStyle(invocation))]);
    if (result.diagnostics.length > 0) terminal.printError(heading(dir));
    printDiagnostics(invocation, result.diagnostics);
  }
  terminal.print(commands.renderStackOutcomes(stacks, terminal.style));
}

function showEnd(invocation: Invocation, stacks: readonly commands.StackOutcome[], applied: ReadonlySet<string>): void {
  const { terminal } = invocation;
  for (const { dir, result, status } of stacks) {
    if (!result || !applied.has(dir) || status === "planned") continue;
    const { plan, report, diagnostics } = result;
    const next = plan && report && !result.ok ? nextRun(invocation, plan, report) : undefined;
    if (!result.ok || diagnostics.length > 0) terminal.printError(heading(dir));
    printDiagnostics(invocation, diagnostics);
    if (plan && report) terminal.printError(commands.renderSurvivors(plan, report, next, terminal.errorStyle));
  }
  terminal.print(commands.renderStackOutcomes(stacks, terminal.style));
}

function stacksAtOnce({ flags }: Invocation): number | undefined {
  const text = flags.get(STACKS_AT_ONCE);
  if (text === undefined || /^[1-9]\d{0,3}$/.test(text)) return text === undefined ? undefined : Number(text);
  throw new UsageError("Invalid flag value", "-stacks-at-once takes a whole number, one or more.");
}

/** Gives the exit code. */
export async function runAllStacks(
  invocation: Invocation,
  { out, detailed }: Readonly<{ out?: string; detailed?: boolean }> = {},
): Promise<number> {
  const { flags, operands, name, terminal } = invocation;
  const refused = [JSON_OUTPUT, REPORT].find((flag) => flags.has(flag))?.name;
  if (refused)
    throw new UsageError("Incompatible flags", `-${refused} is for one stack. \`rewild stacks -json\` lists them.`);
  if (operands.length > 0) throw new UsageError("Incompatible flags", "A saved plan is for one stack.");
  const apply = name !== "plan";
  const options = { ...planOptions(invocation), out, stacksAtOnce: stacksAtOnce(invocation) };
  const question =
    options.mode === "destroy"
      ? "Do you really want to destroy all that is shown above? This cannot be undone."
      : "Do you want to perform these actions?";
  const view = new InterleavedView(invocation);
  let planned = new Set<string>();
  const result = await commands.runAll({
    ...options,
    apply,
    onEvent: view.event,
    onPlanned(stacks) {
      planned = new Set(stacks.flatMap(({ dir, status }) => (status === "planned" ? dir : [])));
      showPlans(invocation, stacks);
    },
    approve: name === "refresh" || flags.get(AUTO_APPROVE) ? undefined : () => confirm(invocation, question),
  });
  view.stop();
  printDiagnostics(invocation, result.diagnostics);
  const { stacks = [], declined } = result;
  for (const { dir, result: own } of stacks) if (own) writeJobSummary({ ...invocation, chdir: dir }, own);
  if (declined) terminal.print("Cancelled.\n");
  else if (apply && stacks.length > 0) showEnd(invocation, stacks, planned);
  if (!result.ok) return 1;
  return detailed && stacks.some(({ result: own }) => own?.plan && hasChanges(own.plan)) ? 2 : 0;
}
