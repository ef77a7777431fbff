// The canonical style. It changes only the space within lines, never where they break.
import { Diagnostics } from "../base/diagnostic.js";
import type { SourceFile } from "../base/source.js";
import { graphemes } from "../values/text.js";
import { tokensToFormat, type Token } from "./format-tokens.js";

type Kinds = ReadonlySet<string>;
const kinds = (list: string): Kinds => new Set(list.split(" "));

const OPENING = kinds("{ [ ( ${");
const CLOSING = kinds("} ] ) }$");
const TIGHT_BEFORE = kinds(". , ... :: text unquote");
const TIGHT_AFTER = kinds(". :: ! text quote heredoc");
const INDEXABLE = kinds("name number } ] ) }$");
const BEFORE_UNARY = kinds("( { [ = : , ? + - * / % == != < <= > >= && || !");

/** A line in three columns. The second and third are aligned with those of the lines around it. */
type Line = { text: string; assignment?: string; comment?: string; ending: string };

function spaceBetween(earlier: Token | undefined, left: Token, right: Token): boolean {
  if (TIGHT_BEFORE.has(right.kind) || TIGHT_AFTER.has(left.kind)) return false;
  if (left.kind === ",") return true;
  if (left.kind === "name" && right.kind === "(") return false;
  if (left.kind === "name" && left.text === "in" && earlier?.kind === "name") return true;
  if (right.kind === "[" && INDEXABLE.has(left.kind)) return false;
  if (left.kind === "-") return earlier !== undefined && !BEFORE_UNARY.has(earlier.kind);
  if (left.kind === "{" || right.kind === "}") return left.kind !== "{" || right.kind !== "}";
  if (left.kind === "${") return right.kind === "{";
  if (right.kind === "}$") return left.kind === "}";
  return right.kind !== "${" && !OPENING.has(left.kind) && !CLOSING.has(right.kind);
}

function spaced(tokens: readonly Token[]): string {
  let text = "";
  for (const [index, token] of tokens.entries()) {
    const left = tokens[index - 1];
    text += left && spaceBetween(tokens[index - 2], left, token) ? ` ${token.text}` : token.text;
  }
  return text;
}

function balanceOf(tokens: readonly Token[]): number {
  return tokens.reduce((sum, { kind }) => sum + Number(OPENING.has(kind)) - Number(CLOSING.has(kind)), 0);
}

/** A line that leaves brackets open adds one level, however many they are. The level lasts until all are closed. */
class Indentation {
  private open = 0;
  /** How many brackets were open before each level began. */
  private readonly levels: number[] = [];

  next(balance: number): string {
    if (balance > 0) this.levels.push(this.open);
    this.open = Math.max(0, this.open + balance);
    while ((this.levels.at(-1) ?? -1) >= this.open) this.levels.pop();
    return "  ".repeat(this.levels.length - (balance > 0 ? 1 : 0));
  }
}

function layOut(tokens: Token[], ending: string, indentation: Indentation): Line {
  const last = tokens.at(-1);
  if (!last) return { text: "", ending };
  const trails = tokens.length > 1 && (last.kind === "line-comment" || (last.kind === "comment" && ending === ""));
  const code = trails ? tokens.slice(0, -1) : tokens;
  const comment = trails ? last.text : undefined;

  const equals = code.findIndex(({ kind }, index) => kind === "=" && index > 0);
  const aligns = equals > 0 && balanceOf(code.slice(equals)) === 0;
  const lead = aligns ? code.slice(0, equals) : code;
  const heredoc = lead.findIndex(({ kind }) => kind === "heredoc");
  const indent = indentation.next(balanceOf(heredoc < 0 ? lead : lead.slice(0, heredoc)));
  return { text: indent + spaced(lead), assignment: aligns ? spaced(code.slice(equals)) : undefined, comment, ending };
}

/** Appends one column to the text of each line, at the same place in each run of lines that have it. */
function align(lines: readonly Line[], column: "assignment" | "comment"): void {
  const runs: Line[][] = [[]];
  for (const line of lines) {
    if (line[column] === undefined) runs.push([]);
    else runs.at(-1)?.push(line);
  }
  for (const run of runs) {
    const widths = run.map(({ text }) => graphemes(text).length);
    const widest = widths.reduce((a, b) => Math.max(a, b), 0);
    for (const [index, line] of run.entries())
      line.text += " ".repeat(widest - (widths[index] ?? 0) + 1) + line[column];
  }
}

/** Undefined when the file does not parse. */
export function formatFile(file: SourceFile, diagnostics: Diagnostics): string | undefined {
  const tokens = tokensToFormat(file, diagnostics);
  if (!tokens) return undefined;
  const indentation = new Indentation();
  const lines: Line[] = [];
  let pending: Token[] = [];
  for (const token of tokens) {
    if (token.kind !== "newline" && token.kind !== "end") pending.push(token);
    if (token.kind !== "newline" && token.kind !== "end" && token.kind !== "line-comment") continue;
    lines.push(layOut(pending, token.kind === "newline" ? token.text : "", indentation));
    pending = [];
  }
  align(lines, "assignment");
  align(lines, "comment");
  return lines.map(({ text, ending }) => text + ending).join("") + (tokens.at(-1)?.text ?? "");
}

/** Text that does not parse comes back as it is. */
export function formatSource(text: string): string {
  return formatFile({ name: "", text }, new Diagnostics()) ?? text;
}
