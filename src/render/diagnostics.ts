import { isError, type Diagnostic } from "../diagnostics/diagnostic.js";
import { describePlace, type SourceRange } from "../diagnostics/source.js";
import { snippetOf } from "./snippet.js";
import { counted, groupBy, oneLine, paint, printable, type Style } from "./text.js";

export type DiagnosticStyle = Style &
  Readonly<{
    compactWarnings?: boolean;
    /** Default: true. */
    consolidateWarnings?: boolean;
    consolidateErrors?: boolean;
  }>;

const SIMILAR_SHOWN = 3;

function renderPlace(range: SourceRange, style: Style): string {
  const { context, code, line, from, to } = snippetOf(range);
  const marked = printable(code.slice(from, to)).replace(/.+/g, (part) => paint(style, "underline", part));
  const lines = (printable(code.slice(0, from)) + marked + printable(code.slice(to))).split("\n");
  return [
    `  on ${oneLine(range.file.name)} line ${line}${context ? `, in ${printable(context)}` : ""}:\n`,
    ...lines.map((text, index) => `${String(line + index).padStart(4)}: ${text}\n`),
  ].join("");
}

/** Long lines are left for the terminal to wrap, so that ids and commands can be searched for and copied whole. */
export function renderDiagnostic(diagnostic: Diagnostic, style: Style): string {
  const { summary, detail, range, address } = diagnostic;
  const label = isError(diagnostic) ? paint(style, "red", "Error:") : paint(style, "yellow", "Warning:");
  const place =
    (address ? `  with ${printable(address)}${range ? "," : ""}\n` : "") + (range ? renderPlace(range, style) : "");
  const parts = [paint(style, "bold", `${label} ${printable(summary).trim()}`), place, printable(detail)];
  return parts.map((part) => (part.trim() ? `\n${part.trimEnd()}\n` : "")).join("");
}

export function distinctDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const identity = ({ severity, summary, detail, address, range }: Diagnostic): string =>
    [severity, summary, detail, address, range?.file.name, range?.start].join("\0");
  return [...new Map(diagnostics.map((diagnostic) => [identity(diagnostic), diagnostic])).values()];
}

function renderCompact(warnings: readonly Diagnostic[]): string {
  const lines = [...groupBy(warnings, ({ summary }) => summary)].map(([summary, [first, ...more]]) => {
    const place = first?.range ? ` (${describePlace(first.range)})` : "";
    return `- ${oneLine(summary + place)}${more.length > 0 ? `, and ${more.length} more` : ""}\n`;
  });
  return `\nWarnings:\n\n${lines.join("")}\nRun without -compact-warnings to read them in full.\n`;
}

/** Only diagnostics about source code are cut short: one without a place may be all that names an object. */
function renderGroup(diagnostics: readonly Diagnostic[], consolidate: boolean, style: Style): string {
  if (!consolidate) return diagnostics.map((diagnostic) => renderDiagnostic(diagnostic, style)).join("");
  const groups = groupBy(diagnostics, ({ summary, range }) => `${range ? "placed" : "free"} ${summary}`);
  return [...groups.values()]
    .map((group) => {
      const shown = group[0]?.range ? group.slice(0, SIMILAR_SHOWN) : group;
      const more = group.length - shown.length;
      const note = more > 0 ? `\n(and ${counted(more, `similar ${group[0]?.severity}`)} elsewhere)\n` : "";
      return renderGroup(shown, false, style) + note;
    })
    .join("");
}

/** Warnings first, so that errors end up nearest to the prompt. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], style: DiagnosticStyle): string {
  const all = distinctDiagnostics(diagnostics);
  const errors = all.filter(isError);
  const warnings = all.filter((diagnostic) => !isError(diagnostic));
  if (style.compactWarnings && errors.length === 0 && warnings.length > 0) return renderCompact(warnings);
  return (
    renderGroup(warnings, style.consolidateWarnings ?? true, style) +
    renderGroup(errors, style.consolidateErrors ?? false, style)
  );
}
