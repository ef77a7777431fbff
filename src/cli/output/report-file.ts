// The files in which a run reports: its page, its receipt, and the summary of a CI job.
import { accessSync, appendFileSync, chmodSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf } from "../../base/diagnostic.js";
import type { Invocation } from "../command.js";
import { resultFileFlag, textFlag, UsageError, type Flag } from "../flags.js";
import { printDiagnostics } from "./outcome.js";

const OWNER_ONLY = 0o600;

/** The ending keeps a slip from writing over state or configuration. */
export const REPORT: Flag<string> = {
  ...textFlag("report", "FILE.html", "Write a page with the graph, the timeline and the survivors."),
  expects: "the name of a file that ends in .html",
  parse: (text) => (/\.html?$/i.test(text) ? text : undefined),
};

export const RECEIPT = resultFileFlag("receipt", "Write, as JSON, what was deleted, kept, left and searched.");

type Receipts = typeof import("../../render/json/receipt.js");

export function openReceipt(invocation: Invocation): (render: (receipts: Receipts) => string) => Promise<boolean> {
  const write = openResultFile(invocation, RECEIPT);
  return (render) => write(async () => render(await import("../../render/json/receipt.js")));
}

type Pages = typeof import("../../render/report/html.js");

export function openReport(invocation: Invocation): (render: (pages: Pages) => string) => Promise<boolean> {
  const write = openResultFile(invocation, REPORT);
  return (render) => write(async () => render(await import("../../render/report/html.js")));
}

/** Checks the place that a flag names before the run. The function that it gives writes the file, and says whether it could. */
export function openResultFile(
  invocation: Invocation,
  flag: Flag<string>,
): (render: () => string | Promise<string>) => Promise<boolean> {
  const name = invocation.flags.get(flag);
  if (name === undefined) return () => Promise.resolve(true);
  const path = resolve(invocation.dir, name);
  const summary = flag === RECEIPT ? "Cannot write the receipt" : "Cannot write the report";
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error(`${name} is a directory.`);
    accessSync(existing ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw new UsageError(summary, messageOf(error));
  }
  return async (render) => {
    const page = await render();
    try {
      writeFileSync(path, page, { mode: OWNER_ONLY });
      // A file that was there keeps its own mode.
      chmodSync(path, OWNER_ONLY);
      return true;
    } catch (error) {
      printDiagnostics(invocation, [{ severity: "error", code: "system-error", summary, detail: messageOf(error) }]);
      return false;
    }
  };
}

/** Appends to the page of a GitHub Actions job, if this is one. A failure to do so does not fail the run. */
export function writeJobSummary({ env, name, chdir, terminal }: Invocation, render: (title: string) => string): void {
  if (!env.GITHUB_STEP_SUMMARY) return;
  const summary = render(chdir ? `rewild ${name} in ${chdir}` : `rewild ${name}`);
  try {
    appendFileSync(env.GITHUB_STEP_SUMMARY, summary);
  } catch (error) {
    terminal.printError(`Warning: Cannot write to GITHUB_STEP_SUMMARY: ${messageOf(error)}\n`);
  }
}
