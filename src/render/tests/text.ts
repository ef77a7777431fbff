// What `test` prints. The lines of files, run blocks and the summary are OpenTofu's, which tools match.
import type { Result } from "../../run/options.js";
import type { CleanUp, FileResult, RunResult, TestReport, TestStatus } from "../../testing/results.js";
import { renderDiagnostics, type DiagnosticStyle } from "../diagnostics.js";
import { renderLeftovers } from "../leftovers.js";
import { renderSurvivors } from "../run/closing.js";
import { paint, printable, type Ink, type Style } from "../text.js";

const INKS: Readonly<Record<TestStatus, Ink>> = { pass: "green", fail: "red", error: "red", skip: "dim" };

export const statusWord = (status: TestStatus): string => (status === "error" ? "fail" : status);

export function fileLine({ name, status }: FileResult, style: Style): string {
  return `${printable(name)}... ${paint(style, INKS[status], statusWord(status))}\n`;
}

export function runLine({ name, status }: RunResult, style: Style): string {
  return `  run "${printable(name)}"... ${paint(style, INKS[status], statusWord(status))}\n`;
}

export function countRuns(files: readonly Pick<FileResult, "runs">[]): Record<TestStatus, number> {
  const counts = { pass: 0, fail: 0, error: 0, skip: 0 };
  for (const { runs } of files) for (const { status } of runs) counts[status]++;
  return counts;
}

export function testSummary({ ok, files = [] }: Result<TestReport>, style: Style): string {
  const { pass, fail, error, skip } = countRuns(files);
  const verdict = ok ? paint(style, "green", "Success!") : paint(style, "red", "Failure!");
  return `${verdict} ${pass} passed, ${fail + error} failed${skip > 0 ? `, ${skip} skipped` : ""}.`;
}

/** The last line of `test -cleanup`. */
export function cleanUpSummary({ ok, cleanUps = [] }: Result<TestReport>): string {
  if (!ok) return "Clean-up incomplete.";
  if (cleanUps.length === 0) return "No test has left anything to clean up.";
  const deleted = cleanUps.reduce((sum, { applied }) => sum + (applied?.report?.counts.deleted ?? 0), 0);
  return `Clean-up complete! Resources: ${deleted} destroyed.`;
}

export function leftHeading({ file, run }: CleanUp): string {
  return `The clean-up of ${file}/${run} left these objects:`;
}

/** Empty after a clean-up that has nothing to tell. */
export function renderCleanUp(cleanUp: CleanUp, style: DiagnosticStyle): string {
  const { diagnostics, applied, left } = cleanUp;
  const survivors = applied?.plan && applied.report ? renderSurvivors(applied.plan, applied.report, style) : "";
  const lines = left.map(({ address, deposed }) => `  - ${address}${deposed ? ` (${deposed})` : ""}\n`);
  const list = left.length > 0 ? printable(`\n${leftHeading(cleanUp)}\n${lines.join("")}`) : "";
  const leftovers = applied?.leftovers?.isSearched ? renderLeftovers(applied.leftovers, style) : "";
  return renderDiagnostics(diagnostics, style) + survivors + leftovers + list;
}
