import { createHash } from "node:crypto";
import { commandNote, commandText, inPlace, type CommandLine, type StackSelectors } from "../command-line.js";
import type { StacksSummary } from "../stacks/stack-outcomes.js";
import type { PageData } from "./data.js";
import { gatherStacks } from "./gather-stacks.js";
import { gather, type ReportInput } from "./gather.js";

/** The bundled contents of page/, which the build puts in place of these names. */
declare const REPORT_SCRIPT: string;
declare const REPORT_STYLE: string;

const allowed = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

export function renderReport(input: ReportInput): string {
  return renderPage(gather(input));
}

export function renderStacksReport(
  summary: StacksSummary,
  next?: CommandLine,
  selectorFor: StackSelectors = () => inPlace,
): string {
  const page = gatherStacks(summary, selectorFor);
  return renderPage({ ...page, nextCommand: next && commandText(next), nextNote: next && commandNote(next) });
}

/** One page that needs nothing else, and that its own policy keeps from loading or sending anything. */
function renderPage(page: PageData): string {
  const [script, style] = [REPORT_SCRIPT, REPORT_STYLE];
  const policy = `default-src 'none'; script-src ${allowed(script)}; style-src ${allowed(style)}; base-uri 'none'`;
  // With no "<" in it, nothing in the data can end its element.
  const data = JSON.stringify(page).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rewild report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report is drawn by its own script, so it needs JavaScript.</noscript>
<script type="application/json" id="data">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
