import type { Diagnostics } from "../base/diagnostic.js";
import type { SourceFile, SourceRange } from "../base/source.js";
import { BodyParser, type Items } from "./body-parser.js";
import type { Block, Body } from "./body.js";
import { NativeBody } from "./native-body.js";
import { skipTopLevelItem, startsTopLevelBlock } from "./recovery.js";
import { Scanner, SyntaxFailure, type TokenListener } from "./scanner.js";

/** Each of `unreadable` is a whole top-level item. Where it is a block, `body` has what could be read of it. */
export type ParsedFile = Readonly<{ body: Body; unreadable: readonly SourceRange[] }>;

/** After this many errors, the rest of the file counts as unreadable. */
const MAX_ERRORS = 100;

export function afterByteOrderMark(text: string): number {
  return text.startsWith("\uFEFF") ? 1 : 0;
}

function salvage(extent: SourceRange): Block[] {
  const scanner = new Scanner(extent.file, extent.file.text.slice(0, extent.end));
  const items: Items = { attributes: new Map(), blocks: [] };
  try {
    scanner.restart(extent.start, 0);
    new BodyParser(scanner, "salvage").readItem(items);
  } catch (error) {
    if (!(error instanceof SyntaxFailure)) throw error;
  }
  return items.blocks.map((block) => ({ ...block, extent, damaged: true }));
}

/** A surplus closing brace means that the block before it ended too soon, so all since its start is in doubt. */
function retractLastBlock({ attributes, blocks }: Items, unreadable: SourceRange[]): number | undefined {
  const index = blocks.findLastIndex(({ range }) => startsTopLevelBlock(range.file.text, range.start));
  const start = blocks[index]?.range.start;
  if (start === undefined) return undefined;
  blocks.length = index;
  for (const [name, { range }] of attributes) if (range.start > start) attributes.delete(name);
  while ((unreadable.at(-1)?.start ?? -1) >= start) unreadable.pop();
  return start;
}

export function parseNativeFile(file: SourceFile, diagnostics: Diagnostics, listener?: TokenListener): ParsedFile {
  const { text } = file;
  const scanner = new Scanner(file);
  scanner.listener = listener;
  const parser = new BodyParser(scanner, "strict");
  const items: Items = { attributes: new Map(), blocks: [] };
  const unreadable: SourceRange[] = [];
  let resumeAt: number | undefined = afterByteOrderMark(text);
  for (let errors = 0; ;) {
    let start: number | undefined;
    try {
      if (resumeAt !== undefined) scanner.restart(resumeAt, 0);
      resumeAt = undefined;
      while (scanner.at("newline")) scanner.next();
      if (scanner.at("end")) break;
      start = scanner.start;
      parser.readItem(items);
    } catch (error) {
      if (!(error instanceof SyntaxFailure)) throw error;
      diagnostics.add(error.diagnostic);
      start ??= scanner.start;
      if (++errors >= MAX_ERRORS) {
        unreadable.push({ file, start, end: text.length });
        break;
      }
      const skipped = skipTopLevelItem(scanner, start);
      if (skipped.balance < 0 && !startsTopLevelBlock(text, start))
        start = retractLastBlock(items, unreadable) ?? start;
      const extent = { file, start, end: skipped.end };
      unreadable.push(extent);
      items.blocks.push(...salvage(extent));
      resumeAt = skipped.resumeAt;
    }
  }
  return { body: new NativeBody(items.attributes, items.blocks, scanner.range(0, 0)), unreadable };
}
