import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import { commandText } from "../../render/command-line.js";
import { EventStream, lines } from "../../render/json/event-stream.js";
import { renderPlan } from "../../render/plan/plan.js";
import { renderState } from "../../render/state.js";
import { testMessages, testSummaryMessage } from "../../render/tests/json.js";
import { junitXml } from "../../render/tests/junit.js";
import { cleanUpSummary, fileLine, renderCleanUp, runLine, testSummary } from "../../render/tests/text.js";
import { printable } from "../../render/text.js";
import type { Result } from "../../run/options.js";
import type { TestEvent, TestReport } from "../../testing/results.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, resultFileFlag, textFlag } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonFile, type Printer } from "../output/json-file.js";
import { diagnosticStyle, diffStyle, printDiagnostics } from "../output/outcome.js";
import { openResultFile } from "../output/report-file.js";
import { selectorOf } from "../output/selection.js";
import { onlyNew } from "../views/view.js";

const FILTER = textFlag("filter", "FILE", "Run only this test file. Repeatable.");
const VERBOSE = booleanFlag("verbose", "Print the plan or the state of each run block.");
const CLEANUP = booleanFlag("cleanup", "Run no test, and remove what earlier ones left.");
const DISMISS = textFlag(
  "dismiss",
  "ADDRESS",
  "With -cleanup: forget this if it cannot be deleted or proved gone. Repeatable.",
);
const JUNIT_XML = resultFileFlag("junit-xml", "Also write the results in JUnit's format.");

type TestView = Readonly<{
  notice(message: string): void;
  diagnostics(diagnostics: readonly Diagnostic[]): void;
  event(event: TestEvent): void;
  summary(result: Result<TestReport>): void;
}>;

function textView(invocation: Invocation): TestView {
  const { terminal, flags } = invocation;
  const style = diffStyle(invocation);
  return {
    notice: (message) => terminal.printError(`${printable(message)}\n`),
    diagnostics: (diagnostics) => printDiagnostics(invocation, diagnostics),
    event(event) {
      if (event.type === "clean-up") terminal.printError(renderCleanUp(event.cleanUp, diagnosticStyle(invocation)));
      if (event.type !== "file") return;
      terminal.print(fileLine(event.file, style));
      for (const run of event.file.runs) {
        terminal.print(runLine(run, style));
        if (run.plan) terminal.printAll(renderPlan(run.plan, style));
        if (run.state) terminal.printAll(renderState(run.state, style));
        printDiagnostics(invocation, run.diagnostics);
      }
    },
    summary: (result) =>
      terminal.print(`\n${flags.get(CLEANUP) ? cleanUpSummary(result) : testSummary(result, style)}\n`),
  };
}

function jsonView(invocation: Invocation, terminal: Printer = invocation.terminal): TestView {
  const { flags } = invocation;
  const selector = selectorOf(invocation);
  const stream = new EventStream(() => selector);
  const notice = (message: string): void => terminal.printAll(stream.event({ type: "notice", message }, Date.now()));
  terminal.print(stream.version());
  return {
    notice,
    diagnostics: (diagnostics) => terminal.printAll(stream.diagnostics(diagnostics)),
    event: (event) => terminal.printAll(lines(testMessages(event, selector))),
    summary(result) {
      if (flags.get(CLEANUP)) notice(cleanUpSummary(result));
      else terminal.printAll(lines([testSummaryMessage(result)]));
    },
  };
}

function openTestView(invocation: Invocation): TestView {
  const file = jsonFile(invocation);
  if (!file) return invocation.flags.get(flag.JSON_OUTPUT) ? jsonView(invocation) : textView(invocation);
  const views = [textView(invocation), jsonView(invocation, file)];
  return {
    notice: (message) => views.forEach((view) => view.notice(message)),
    diagnostics: (diagnostics) => views.forEach((view) => view.diagnostics(diagnostics)),
    event: (event) => views.forEach((view) => view.event(event)),
    summary: (result) => views.forEach((view) => view.summary(result)),
  };
}

export const test: Command = {
  description:
    "It runs the .tftest.hcl and .tofutest.hcl files here and in the test directory. They make real objects unless " +
    "they mock them, in a state of their own, and each file ends with a destroy.",
  flags: [
    ...[FILTER, flag.TEST_DIRECTORY, VERBOSE, flag.JSON_OUTPUT, flag.JSON_INTO, JUNIT_XML, CLEANUP, DISMISS],
    ...[
      flag.SWEEP,
      flag.SEARCH,
      flag.UNPROTECT,
      flag.ACCEPT_SCOPE,
      flag.RETRY_FOR,
      flag.PARALLELISM,
      ...flag.VARIABLE_FLAGS,
      ...flag.WARNING_FLAGS,
    ],
  ],
  unsupported: { "cloud-run": "Tests run here, and not on HCP Terraform." },
  examples: ["test", "test -filter=tests/network.tftest.hcl -verbose", "test -junit-xml=results.xml", "test -cleanup"],
  interruptible: true,
  async run(invocation) {
    const { flags, signal, terminal } = invocation;
    const cleanup = flags.get(CLEANUP);
    const writeJunit = openResultFile(invocation, JUNIT_XML);
    const view = openTestView(invocation);
    const unshown = onlyNew();
    const again = commandText(selectorOf(invocation)(["test", "-cleanup"]));
    const going = cleanup ? "" : "What the tests made is being removed. ";
    signal.addEventListener("abort", () => view.notice(`${going}If that does not finish, run: ${again}`));
    const result = await api.test({
      ...stackOptions(invocation),
      filter: flags.all(FILTER),
      testDirectory: flags.get(flag.TEST_DIRECTORY),
      verbose: flags.get(VERBOSE),
      cleanup,
      sweep: flags.get(flag.SWEEP),
      search: flags.get(flag.SEARCH),
      dismiss: flags.all(DISMISS),
      unprotect: flags.all(flag.UNPROTECT),
      onEvent(event) {
        invocation.log?.(event);
        if (event.type === "notice") view.notice(event.message);
        // A clean-up may go on trying for minutes, and prints nothing else meanwhile.
        if (event.type === "step-retry" && event.attempt === 1)
          view.notice(`${event.step.change.key}: the ${event.step.kind} failed, and will be tried again.`);
      },
      onTest(event) {
        if (event.type === "found") view.diagnostics(unshown(event.warnings));
        view.event(event);
        terminal.flush();
      },
    });
    view.diagnostics(unshown(result.diagnostics));
    if (!result.files) return 1;
    view.summary(result);
    const written = await writeJunit(() => junitXml(result));
    return written && result.ok ? 0 : 1;
  },
};
