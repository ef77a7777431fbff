import { describePlace, type SourceRange } from "../base/source.js";
import type { Attribute, Block } from "./body.js";
import { readExpression } from "./expression-parser.js";
import { NativeBody } from "./native-body.js";
import { skipNestedItem } from "./recovery.js";
import { SyntaxFailure, type Scanner } from "./scanner.js";
import { readQuoted } from "./template-parser.js";

export type Items = Readonly<{ attributes: Map<string, Attribute>; blocks: Block[] }>;

/** Bounds the work spent on one damaged block. */
const MAX_SKIPPED_ITEMS = 50;

export class BodyParser {
  private skipped = 0;

  /** To `salvage` is to keep what can be read of a block that is known to be damaged. */
  constructor(
    private readonly scanner: Scanner,
    private readonly mode: "strict" | "salvage",
  ) {}

  /** Reads one attribute or block, and stops on the line break after it. */
  readItem(items: Items): void {
    const scanner: Scanner = this.scanner;
    const nameRange = scanner.range();
    const name = scanner.takeName("Argument or block definition required", "An argument or a block is expected here.");
    if (!scanner.at("=")) {
      const block = this.readBlock(name, nameRange);
      if (this.mode === "strict") this.expectLineEnd("Missing newline after block definition");
      items.blocks.push(block);
      return;
    }
    const attribute = this.readAttribute(name, nameRange);
    this.expectLineEnd("Missing newline after argument");
    const earlier = items.attributes.get(name);
    if (earlier) {
      scanner.fail("Attribute redefined", `"${name}" is already set at ${describePlace(earlier.range)}.`, nameRange);
    }
    items.attributes.set(name, attribute);
  }

  private expectLineEnd(summary: string): void {
    if (this.scanner.at("newline") || this.scanner.at("end")) return;
    this.scanner.fail(summary, "Each argument and each block must end its line.");
  }

  private readAttribute(name: string, nameRange: SourceRange): Attribute {
    this.scanner.next();
    const expression = readExpression(this.scanner);
    return { name, expression, nameRange, range: this.scanner.since(nameRange.start) };
  }

  private readLabel(): string {
    const scanner: Scanner = this.scanner;
    if (!scanner.at("quote")) {
      return scanner.takeName(
        "Invalid block definition",
        'For an argument, "=" must follow the name. For a block, "{" must follow the labels on the same line.',
      );
    }
    const label = readQuoted(scanner);
    const [part, more] = label.kind === "template" ? label.parts : [];
    if (part?.kind === "literal" && part.value.kind === "string" && !more) return part.value.value;
    return scanner.fail("Invalid string literal", "A label cannot hold an interpolation or a directive.", label.range);
  }

  private readBlock(type: string, typeRange: SourceRange): Block {
    const { scanner } = this;
    const labels: string[] = [];
    const labelRanges: SourceRange[] = [];
    while (!scanner.at("{")) {
      const { start } = scanner;
      labels.push(this.readLabel());
      labelRanges.push(scanner.since(start));
    }
    const range = scanner.since(typeRange.start);
    const items: Items = { attributes: new Map(), blocks: [] };
    const skippedBefore = this.skipped;
    scanner.descend();
    if (this.mode === "salvage") this.salvageItems(items);
    else this.readItems(items, range);
    scanner.depth--;
    const body = new NativeBody(items.attributes, items.blocks, range);
    const extent = scanner.since(typeRange.start);
    return { type, labels, body, range, typeRange, labelRanges, extent, damaged: this.skipped > skippedBefore };
  }

  /** From the opening brace through the closing one. */
  private readItems(items: Items, header: SourceRange): void {
    const { scanner } = this;
    scanner.next();
    if (scanner.at("name")) return this.readSingleLine(items);
    while (!scanner.take("}")) {
      if (scanner.at("end")) scanner.fail("Unclosed configuration block", "This block has no closing brace.", header);
      if (!scanner.take("newline")) this.readItem(items);
    }
  }

  private readSingleLine(items: Items): void {
    const { scanner } = this;
    const summary = "Invalid single-argument block definition";
    const detail = "A block on one line holds one argument and nothing else. Put each item on a line of its own.";
    const nameRange = scanner.range();
    const name = scanner.takeName(summary, detail);
    if (!scanner.at("=")) scanner.fail(summary, detail);
    items.attributes.set(name, this.readAttribute(name, nameRange));
    if (!scanner.take("}")) scanner.fail(summary, detail);
  }

  private salvageItems(items: Items): void {
    const { scanner } = this;
    const { depth, text } = scanner;
    let resumeAt: number | undefined = scanner.end;
    for (;;) {
      let start: number | undefined;
      try {
        if (resumeAt !== undefined) scanner.restart(resumeAt, depth);
        resumeAt = undefined;
        while (scanner.at("newline")) scanner.next();
        if (scanner.at("end") || scanner.take("}")) return;
        start = scanner.start;
        this.readItem(items);
      } catch (error) {
        if (!(error instanceof SyntaxFailure)) throw error;
        const givesUp = ++this.skipped > MAX_SKIPPED_ITEMS;
        resumeAt = givesUp ? text.length : skipNestedItem(scanner, start ?? scanner.start).resumeAt;
      }
    }
  }
}
