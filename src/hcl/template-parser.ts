import type { SourceRange } from "../base/source.js";
import { stringValue } from "../values/value.js";
import type { Expression, ForHeader, Template } from "./ast.js";
import { readExpression, readForHeader } from "./expression-parser.js";
import type { Scanner } from "./scanner.js";
import { readText, removeIndentation, stripEnd, stripStart, type Text, type TextForm } from "./template-text.js";

type Sequence =
  | { kind: "interpolation" | "if"; expression: Expression }
  | { kind: "for"; header: ForHeader }
  | { kind: "else" | "endif" | "endfor" };

type Piece = Text | (Sequence & { start: number; end: number });

/** Where the template's closing mark ends, if one stands at this place. */
type Closing = (at: number) => number | undefined;

function readDirective(scanner: Scanner): Sequence {
  if (scanner.atKeyword("for")) return { kind: "for", header: readForHeader(scanner) };
  const kind = scanner.token();
  if (kind !== "if" && kind !== "else" && kind !== "endif" && kind !== "endfor") {
    scanner.fail("Invalid template control keyword", "A directive starts with if, else, endif, for or endfor.");
  }
  scanner.next();
  return kind === "if" ? { kind, expression: readExpression(scanner) } : { kind };
}

/** Reads from `${` or `%{`, and leaves the scanner on the closing brace. */
function readSequence(scanner: Scanner, start: number): Piece {
  scanner.end = start + (scanner.text[start + 2] === "~" ? 3 : 2);
  scanner.listener?.("${", start, scanner.end);
  const outer = scanner.open();
  const sequence: Sequence =
    scanner.text[start] === "$"
      ? { kind: "interpolation", expression: readExpression(scanner) }
      : readDirective(scanner);
  if (!scanner.at("}") && !scanner.at("~}")) {
    scanner.fail(
      "Unclosed template sequence",
      "A closing brace is expected here. To write ${ or %{ as plain text, double its first character.",
    );
  }
  scanner.listener?.("}$", scanner.start, scanner.end);
  scanner.skipsNewlines = outer;
  return { start, end: scanner.end, ...sequence };
}

/** Leaves the scanner's end after the closing mark. */
function readPieces(scanner: Scanner, form: TextForm, closing: Closing): Piece[] {
  const { text, depth } = scanner;
  const pieces: Piece[] = [];
  for (let at = scanner.end; ;) {
    const previous = pieces.at(-1);
    const end = closing(at);
    if (end !== undefined) {
      scanner.listener?.("unquote", at, end);
      scanner.end = end;
      scanner.depth = depth;
      return pieces;
    }
    let piece: Piece;
    if (text.startsWith("${", at) || text.startsWith("%{", at)) {
      if (previous?.kind === "text" && text[at + 2] === "~") previous.text = stripEnd(previous.text);
      piece = readSequence(scanner, at);
      if (piece.kind === "if" || piece.kind === "for") scanner.descend();
      if (piece.kind === "endif" || piece.kind === "endfor") scanner.depth = Math.max(depth, scanner.depth - 1);
    } else {
      piece = readText(scanner, at, form);
      scanner.listener?.("text", at, piece.end);
      if (previous && previous.kind !== "text" && text[at - 2] === "~") piece.text = stripStart(piece.text);
    }
    pieces.push(piece);
    at = piece.end;
  }
}

/** Gives the flat list of pieces its nesting. */
class Assembler {
  private index = 0;

  constructor(
    private readonly scanner: Scanner,
    private readonly pieces: readonly Piece[],
  ) {}

  whole(range: SourceRange): Expression {
    const [only] = this.pieces;
    if (only?.kind === "interpolation" && this.pieces.length === 1) {
      return { kind: "wrapped", inner: only.expression, quoted: true, range };
    }
    const template = this.run(range);
    const stray = this.pieces[this.index];
    if (stray) this.unexpected(stray);
    return template;
  }

  /** Takes pieces up to the next one that ends a branch or a loop. */
  private run(range: SourceRange): Template {
    const parts: Expression[] = [];
    for (let piece = this.pieces[this.index]; piece; piece = this.pieces[this.index]) {
      if (piece.kind === "else" || piece.kind === "endif" || piece.kind === "endfor") break;
      this.index++;
      if (piece.kind === "text") parts.push(this.literal(piece));
      else if (piece.kind === "for") parts.push(this.loop(piece, piece.header));
      else if (piece.kind === "if") parts.push(this.choice(piece, piece.expression));
      else if (piece.kind === "interpolation") parts.push(piece.expression);
    }
    if (parts.length === 0) parts.push({ kind: "literal", value: stringValue(""), range });
    return { kind: "template", parts, range };
  }

  private literal({ text, start, end }: Text): Expression {
    for (let next = this.pieces[this.index]; next?.kind === "text"; next = this.pieces[++this.index]) {
      text += next.text;
      end = next.end;
    }
    return { kind: "literal", value: stringValue(text), range: this.scanner.range(start, end) };
  }

  private choice(opening: Piece, condition: Expression): Expression {
    const at = this.scanner.range(opening.start, opening.end);
    const whenTrue = this.run(at);
    if (this.pieces[this.index]?.kind === "else") this.index++;
    const whenFalse = this.run(at);
    return { kind: "conditional", condition, whenTrue, whenFalse, range: this.finish(opening, "endif") };
  }

  private loop(opening: Piece, header: ForHeader): Expression {
    const value = this.run(this.scanner.range(opening.start, opening.end));
    const range = this.finish(opening, "endfor");
    return { kind: "join", loop: { kind: "for", ...header, value, grouped: false, range }, range };
  }

  private finish(opening: Piece, kind: "endif" | "endfor"): SourceRange {
    const piece = this.pieces[this.index++];
    if (piece?.kind === kind) return this.scanner.range(opening.start, piece.end);
    if (piece) this.unexpected(piece);
    const range = this.scanner.range(opening.start, opening.end);
    return this.scanner.fail("Unexpected end of template", `This directive has no matching ${kind}.`, range);
  }

  private unexpected({ kind, start, end }: Piece): never {
    const detail = "It does not match the directive that is open here.";
    return this.scanner.fail(`Unexpected ${kind} directive`, detail, this.scanner.range(start, end));
  }
}

function assemble(scanner: Scanner, pieces: readonly Piece[], start: number): Expression {
  const expression = new Assembler(scanner, pieces).whole(scanner.range(start, scanner.end));
  scanner.next();
  return expression;
}

export function readQuoted(scanner: Scanner): Expression {
  const { start, text } = scanner;
  const pieces = readPieces(scanner, "quoted", (at) => {
    const character = text[at];
    if (character === '"') return at + 1;
    if (character !== undefined && character !== "\n" && character !== "\r") return undefined;
    return scanner.fail(
      character ? "Invalid multi-line string" : "Unterminated template string",
      "This string is not closed on its line. For a line break write \\n, or use a heredoc.",
      scanner.range(start, at),
    );
  });
  return assemble(scanner, pieces, start);
}

export function readHeredoc(scanner: Scanner): Expression {
  const { start, text } = scanner;
  const opening = scanner.token().trimEnd();
  const indented = opening.startsWith("<<-");
  const marker = opening.slice(indented ? 3 : 2);
  const pieces = readPieces(scanner, "lines", (at) => {
    if (at >= text.length) {
      const detail = `No line holds only ${marker}, followed by a line break, to end this heredoc.`;
      scanner.fail("Unterminated template string", detail, scanner.range(start, start + opening.length));
    }
    const lineEnd = text[at - 1] === "\n" ? text.indexOf("\n", at) : -1;
    if (lineEnd < 0 || text.slice(at, lineEnd).trim() !== marker) return undefined;
    return text[lineEnd - 1] === "\r" ? lineEnd - 1 : lineEnd;
  });
  if (indented) removeIndentation(pieces.map((piece) => (piece.kind === "text" ? piece : undefined)));
  return assemble(scanner, pieces, start);
}

/** All the rest of the text, as a template file holds it. */
export function readBareTemplate(scanner: Scanner): Expression {
  const start = scanner.end;
  const pieces = readPieces(scanner, "lines", (at) => (at < scanner.text.length ? undefined : at));
  return assemble(scanner, pieces, start);
}
