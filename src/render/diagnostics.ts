import { isError, type Diagnostic, type ReferenceValue } from "../base/diagnostic.js";
import { distinctBy, groupBy } from "../base/maps.js";
import { describePlace, type SourceRange } from "../base/source.js";
import { inPlace, renderCommand, type CommandLine, type Selector } from "./command-line.js";
import { snippetOf } from "./snippet.js";
import { counted, oneLine, paint, printable, type Style } from "./text.js";

/** The modules whose deprecations are shown. Default: all. */
export type DeprecationLevel = "module:all" | "module:local" | "module:none";

export function withDeprecations(
  diagnostics: readonly Diagnostic[],
  level: DeprecationLevel = "module:all",
): Diagnostic[] {
  return diagnostics.filter(
    ({ deprecatedIn }) => !deprecatedIn || level === "module:all" || level === `module:${deprecatedIn}`,
  );
}

export type DiagnosticStyle = Style &
  Readonly<{
    compactWarnings?: boolean;
    /** Default: true. */
    consolidateWarnings?: boolean;
    consolidateErrors?: boolean;
    deprecation?: DeprecationLevel;
    /** Completes each suggested command. Default: as it is typed in the stack's directory. */
    selector?: Selector;
  }>;

const SIMILAR_SHOWN = 3;

function renderValues(values: readonly ReferenceValue[], style: Style): string {
  if (values.length === 0) return "";
  const lines = values.map(
    ({ traversal, statement }) => `    │ ${paint(style, "bold", oneLine(traversal))} ${oneLine(statement)}\n`,
  );
  return `    ├────────────────\n${lines.join("")}`;
}

function renderPlace(range: SourceRange, style: Style): string {
  const { context, code, line, from, to } = snippetOf(range);
  const marked = printable(code.slice(from, to)).replace(/.+/g, (part) => paint(style, "underline", part));
  const lines = (printable(code.slice(0, from)) + marked + printable(code.slice(to))).split("\n");
  return [
    `  on ${oneLine(range.file.name)} line ${line}${context ? `, in ${printable(context)}` : ""}:\n`,
    ...lines.map((text, index) => `${String(line + index).padStart(4)}: ${text}\n`),
  ].join("");
}

export type Suggestion = Readonly<{ purpose: string; line: CommandLine }>;

export function suggestions({ next = [] }: Diagnostic, selector = inPlace): Suggestion[] {
  return next.map(({ purpose, words }) => ({ purpose, line: selector(words) }));
}

/** Long lines are left for the terminal to wrap, so that ids and commands can be searched for and copied whole. */
function renderDiagnostic(diagnostic: Diagnostic, style: DiagnosticStyle): string {
  const { code, summary, detail, range, address, values = [] } = diagnostic;
  const label = isError(diagnostic) ? paint(style, "red", "Error:") : paint(style, "yellow", "Warning:");
  const subject = address ? `  with ${printable(address)}${range ? "," : ""}\n` : "";
  const source = range ? renderPlace(range, style) + renderValues(values, style) : "";
  const parts = [
    paint(style, "bold", `${label} ${printable(summary).trim()}`),
    subject + source,
    printable(detail),
    ...suggestions(diagnostic, style.selector).map(({ purpose, line }) =>
      renderCommand(`${purpose}:`, line).trimStart(),
    ),
    paint(style, "dim", `Code: ${code}`),
  ];
  return parts.map((part) => (part.trim() ? `\n${part.trimEnd()}\n` : "")).join("");
}

export function distinctDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const identity = ({ severity, summary, detail, address, range }: Diagnostic): string =>
    [severity, summary, detail, address, range?.file.name, range?.start].join("\0");
  return distinctBy(diagnostics, identity);
}

function renderCompact(warnings: readonly Diagnostic[]): string {
  const lines = [...groupBy(warnings, ({ summary }) => summary)].map(([summary, [first, ...more]]) => {
    const place = first?.range ? ` (${describePlace(first.range)})` : "";
    return `- ${oneLine(summary + place)}${more.length > 0 ? `, and ${more.length} more` : ""} [${first?.code}]\n`;
  });
  return `\nWarnings:\n\n${lines.join("")}\nRun without -compact-warnings to read them in full.\n`;
}

function renderEach(diagnostics: readonly Diagnostic[], style: DiagnosticStyle): string {
  return diagnostics.map((diagnostic) => renderDiagnostic(diagnostic, style)).join("");
}

/** Only diagnostics about source code are cut short: one without a place may be all that names an object. */
function renderConsolidated(diagnostics: readonly Diagnostic[], style: DiagnosticStyle): string {
  const groups = groupBy(diagnostics, ({ summary, range }) => `${range ? "placed" : "free"} ${summary}`);
  return [...groups.values()]
    .map((group) => {
      const shown = group[0]?.range ? group.slice(0, SIMILAR_SHOWN) : group;
      const more = group.length - shown.length;
      const note = more > 0 ? `\n(and ${counted(more, `similar ${group[0]?.severity}`)} elsewhere)\n` : "";
      return renderEach(shown, style) + note;
    })
    .join("");
}

/** Warnings first, so that errors end up nearest to the prompt. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], style: DiagnosticStyle): string {
  const all = distinctDiagnostics(withDeprecations(diagnostics, style.deprecation));
  const errors = all.filter(isError);
  const warnings = all.filter((diagnostic) => !isError(diagnostic));
  if (style.compactWarnings && errors.length === 0 && warnings.length > 0) return renderCompact(warnings);
  const renderWarnings = style.consolidateWarnings === false ? renderEach : renderConsolidated;
  const renderErrors = style.consolidateErrors ? renderConsolidated : renderEach;
  return renderWarnings(warnings, style) + renderErrors(errors, style);
}
