// The tokens of a file, with older spellings brought up to date.
import { quoteHcl } from "../addresses/instance.js";
import type { Diagnostics } from "../base/diagnostic.js";
import { textOf, type SourceFile } from "../base/source.js";
import type { Expression } from "./ast.js";
import type { Block, Body } from "./body.js";
import { parseNativeFile } from "./file-parser.js";
import type { TokenKind, TriviaKind } from "./scanner.js";

/** A `line-comment` includes its line break. */
export type Token = Readonly<{ kind: TokenKind | TriviaKind | "line-comment"; text: string; start: number }>;

/** Replaces the tokens from where it is filed up to `end`. */
type Rewrite = Readonly<{ end: number; apply: (tokens: readonly Token[]) => readonly Token[] }>;

const MODERN_TYPES = new Map([
  ["list", "list(any)"],
  ["map", "map(any)"],
  ["set", "set(any)"],
  ['"string"', "string"],
  ['"list"', "list(string)"],
  ['"map"', "map(string)"],
]);

const made = (kind: Token["kind"], text: string): Token => ({ kind, text, start: -1 });

/** `"${x}"` becomes `x`, in parentheses if it has line breaks that nothing else would allow. */
function unquote(tokens: readonly Token[], inner: Expression): readonly Token[] {
  const inside = tokens.slice(2, -2);
  const matters = ({ kind }: Token): boolean => kind !== "newline";
  const bare = inside.slice(inside.findIndex(matters), inside.findLastIndex(matters) + 1);
  const enclosed = inner.kind === "wrapped" && bare[0]?.kind === "(" && bare.at(-1)?.kind === ")";
  const broken = bare.some(({ kind }) => kind === "newline" || kind === "line-comment");
  return broken && !enclosed ? [made("(", "("), ...bare, made(")", ")")] : bare;
}

function rewriteLabels({ labels, labelRanges }: Block, rewrites: Map<number, Rewrite>): void {
  const [first, last] = [labelRanges[0], labelRanges.at(-1)];
  if (!first || !last) return;
  const quoted = labels.map((label) => made("name", quoteHcl(label)));
  rewrites.set(first.start, { end: last.end, apply: () => quoted });
}

function findRewrites(body: Body, path: string, rewrites: Map<number, Rewrite>): void {
  const { attributes, blocks } = body.survey();
  for (const { name, expression } of attributes.values()) {
    const { start, end } = expression.range;
    if (path === "/variable" && name === "type") {
      const modern = MODERN_TYPES.get(textOf(expression.range));
      if (modern) rewrites.set(start, { end, apply: () => [made("name", modern)] });
    } else if (expression.kind === "wrapped" && expression.quoted) {
      rewrites.set(start, { end, apply: (tokens) => unquote(tokens, expression.inner) });
    }
  }
  for (const block of blocks) {
    rewriteLabels(block, rewrites);
    findRewrites(block.body, `${path}/${block.type}`, rewrites);
  }
}

function applyRewrites(tokens: readonly Token[], rewrites: ReadonlyMap<number, Rewrite>): Token[] {
  const runs: (readonly Token[])[] = [];
  let copied = 0;
  for (const [index, { start }] of tokens.entries()) {
    const rewrite = rewrites.get(start);
    if (!rewrite) continue;
    let after = index;
    while ((tokens[after]?.start ?? Infinity) < rewrite.end) after++;
    runs.push(tokens.slice(copied, index), rewrite.apply(tokens.slice(index, after)));
    copied = after;
  }
  return [...runs, tokens.slice(copied)].flat();
}

/** Undefined when the file does not parse. The last token is the `end`, whose text is the space before it. */
export function tokensToFormat(file: SourceFile, diagnostics: Diagnostics): Token[] | undefined {
  const tokens: Token[] = [];
  let previousEnd = 0;
  const { body, unreadable } = parseNativeFile(file, diagnostics, (kind, start, end) => {
    const text = file.text.slice(start, end);
    const previous = tokens.at(-1);
    if (kind === "newline" && previous?.kind === "comment" && !previous.text.startsWith("/*")) {
      tokens[tokens.length - 1] = { ...previous, kind: "line-comment", text: previous.text + text };
    } else {
      // The brace that ends an interpolation is first heard of as an ordinary one.
      if (kind === "}$") tokens.pop();
      tokens.push({ kind, text: kind === "end" ? " ".repeat(start - previousEnd) : text, start });
    }
    previousEnd = end;
  });
  if (unreadable.length > 0) return undefined;
  const rewrites = new Map<number, Rewrite>();
  findRewrites(body, "", rewrites);
  return applyRewrites(tokens, rewrites);
}
