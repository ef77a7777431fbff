// `test -junit-xml`: a suite for each file and a case for each run block, as Terraform writes them.
import { isError } from "../../base/diagnostic.js";
import type { CleanUp, FileResult, RunResult, TestReport } from "../../testing/results.js";
import { renderDiagnostics } from "../diagnostics.js";
import { printable } from "../text.js";
import { countRuns, renderCleanUp } from "./text.js";

const PLAIN = { color: false };

/** XML has no way to write most control characters. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function element(name: string, attributes: Readonly<Record<string, string | number | undefined>>, inner = ""): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? "" : ` ${key}="${escaped(String(value))}"`,
  );
  return `<${name}${written.join("")}>${inner}</${name}>`;
}

function nested(elements: readonly string[], indent: string): string {
  return elements.length > 0 ? `${elements.map((one) => `\n${indent}  ${one}`).join("")}\n${indent}` : "";
}

function verdict({ status, diagnostics }: RunResult): string[] {
  const text = escaped(renderDiagnostics(diagnostics, PLAIN));
  const first = diagnostics.find(isError);
  if (status === "skip") return [element("skipped", { message: "An earlier error or an interrupt stopped the file." })];
  if (status === "fail") return [element("failure", { message: first?.detail }, text)];
  if (status === "error") return [element("error", { message: first?.summary }, text)];
  return text ? [element("system-err", {}, text)] : [];
}

function suite({ name: file, runs }: FileResult, cleanUps: readonly CleanUp[]): string {
  const testCase = (name: string, inner: readonly string[], times = {}): string =>
    element("testcase", { name, classname: file, ...times }, nested(inner, "    "));
  const cases = runs.map((run) =>
    testCase(run.name, verdict(run), { time: (run.elapsedMs / 1000).toFixed(3), timestamp: run.startedAt }),
  );
  // A clean-up that left something fails the command, so a reader of this file alone must see it too.
  const unclean = cleanUps
    .filter((one) => one.file === file && !one.ok)
    .map((one) => {
      const text = escaped(renderCleanUp(one, PLAIN));
      return testCase(`clean-up of ${one.run}`, [element("error", { message: "The clean-up did not finish" }, text)]);
    });
  const { skip, fail, error } = countRuns([{ runs }]);
  const counts = { tests: runs.length + unclean.length, skipped: skip, failures: fail, errors: error + unclean.length };
  return element("testsuite", { name: file, ...counts }, nested([...cases, ...unclean], "  "));
}

export function junitXml({ files = [], cleanUps = [] }: Partial<TestReport>): string {
  const suites = files.map((file) => suite(file, cleanUps));
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", {}, nested(suites, ""))}\n`;
}
