// The lines of `test -json`, as OpenTofu writes them.
import type { Diagnostic } from "../../base/diagnostic.js";
import type { Result } from "../../run/options.js";
import { worstStatus, type CleanUp, type RunResult, type TestEvent, type TestReport } from "../../testing/results.js";
import { RawJson, type WritableJson } from "../../values/json-text.js";
import type { Selector } from "../command-line.js";
import { distinctDiagnostics } from "../diagnostics.js";
import { diagnosticMessage, leftoversMessage, type Message } from "../json/messages.js";
import { planJson } from "../json/plan.js";
import { stateJson } from "../json/state.js";
import type { JsonFields } from "../json/values.js";
import { causeDiagnostics } from "../run/survivors.js";
import { counted } from "../text.js";
import { countRuns, leftHeading, statusWord, testSummary } from "./text.js";

function message(type: string, text: string, content: WritableJson, about: JsonFields = {}): Message {
  return { type, text, fields: { ...about, [type]: content } };
}

function diagnosticMessages(diagnostics: readonly Diagnostic[], about: JsonFields, selector: Selector): Message[] {
  return distinctDiagnostics(diagnostics)
    .map((one) => diagnosticMessage(one, selector))
    .map((one) => ({ ...one, fields: { ...about, ...one.fields } }));
}

const document = (pieces: Iterable<string>): RawJson => new RawJson([...pieces].join("").trimEnd());

function* runMessages(
  path: string,
  { name, status, plan, state, diagnostics }: RunResult,
  selector: Selector,
): Generator<Message> {
  const about = { "@testfile": path, "@testrun": name };
  yield message("test_run", `  "${name}"... ${statusWord(status)}`, { path, run: name, status }, about);
  if (plan) yield message("test_plan", "-verbose flag enabled, printing plan", document(planJson(plan)), about);
  if (state) yield message("test_state", "-verbose flag enabled, printing state", document(stateJson(state)), about);
  yield* diagnosticMessages(diagnostics, about, selector);
}

function* cleanUpMessages(cleanUp: CleanUp, selector: Selector): Generator<Message> {
  const { file, run, left, diagnostics, applied } = cleanUp;
  const about = { "@testfile": file, "@testrun": run };
  const leftovers = applied?.leftovers?.isSearched ? leftoversMessage(applied.leftovers) : undefined;
  if (leftovers) yield { ...leftovers, fields: { ...about, ...leftovers.fields } };
  if (left.length > 0) {
    const failed = left.map(({ address, deposed }) => ({ instance: address, deposed_key: deposed }));
    yield { ...message("test_cleanup", leftHeading(cleanUp), { failed_resources: failed }, about), level: "error" };
  }
  yield* diagnosticMessages(
    [...diagnostics, ...(applied?.report?.causes.flatMap(causeDiagnostics) ?? [])],
    about,
    selector,
  );
}

export function* testMessages(event: TestEvent, selector: Selector): Generator<Message> {
  if (event.type === "clean-up") yield* cleanUpMessages(event.cleanUp, selector);
  else if (event.type === "found") {
    const runs = [...event.files.values()].flat().length;
    const text = `Found ${counted(event.files.size, "file")} and ${counted(runs, "run block")}`;
    yield message("test_abstract", text, Object.fromEntries(event.files));
  } else {
    const { name: path, status, runs } = event.file;
    yield message("test_file", `${path}... ${statusWord(status)}`, { path, status }, { "@testfile": path });
    for (const run of runs) yield* runMessages(path, run, selector);
  }
}

export function testSummaryMessage(result: Result<TestReport>): Message {
  const { ok, files = [] } = result;
  const { pass, fail, error, skip } = countRuns(files);
  const worst = worstStatus(files.map(({ status }) => status));
  const failure = worst === "fail" ? worst : "error";
  const summary = { status: ok ? "pass" : failure, passed: pass, failed: fail, errored: error, skipped: skip };
  return message("test_summary", testSummary(result, { color: false }), summary);
}
