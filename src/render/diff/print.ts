import { isIdentifier } from "../../hcl/scanner.js";
import { formatNumber } from "../../values/number.js";
import type { Value } from "../../values/value.js";
import { counted, paint, printable, quoted, type Ink, type Style } from "../text.js";
import type { Difference, Entry, NestedBlock, Shape, Verb } from "./difference.js";

export type Layout = Readonly<{
  style: Style;
  /** What the line on which the value starts is indented by, before its column of symbols. */
  indent: string;
  /** The column of symbols; a state has none. */
  symbols: boolean;
  /** Print unchanged parts too. */
  whole: boolean;
}>;

const SYMBOLS: Readonly<Record<Exclude<Verb, "keep">, readonly [string, Ink]>> = {
  add: ["+", "green"],
  remove: ["-", "red"],
  change: ["~", "yellow"],
};

/** These say which object it is, so they are shown even when they do not change. */
const IDENTIFYING = new Set(["id", "name", "tags"]);

export function symbol(verb: Verb, { style, symbols }: Layout): string {
  if (verb === "keep") return symbols ? "    " : "";
  const [character, ink] = SYMBOLS[verb];
  return `  ${paint(style, ink, character)} `;
}

const deeper = (layout: Layout, whole = layout.whole): Layout => ({ ...layout, whole, indent: `${layout.indent}    ` });
const lineStart = (verb: Verb, layout: Layout): string => layout.indent + symbol(verb, layout);
const arrow = ({ style }: Layout): string => ` ${paint(style, "yellow", "->")} `;

function hiddenNote(count: number, noun: string, layout: Layout): string {
  if (count === 0) return "";
  return `${lineStart("keep", layout)}${paint(layout.style, "dim", `# (${counted(count, `unchanged ${noun}`)} hidden)`)}\n`;
}

function scalar(value: Value | undefined): string {
  if (value?.kind === "string") return quoted(value.value);
  if (value?.kind === "number") return formatNumber(value.value);
  return value?.kind === "bool" ? String(value.value) : "null";
}

function bracketed(open: string, body: string, close: string, remark: string, layout: Layout): string {
  return body ? `${open}${remark}\n${body}${lineStart("keep", layout)}${close}` : open + close + remark;
}

function noteLine({ shape }: Difference, layout: Layout): string {
  return shape.kind === "hidden" && shape.note ? `${layout.indent}  # ${shape.note}\n` : "";
}

function printEntries(entries: readonly Entry[], kind: Shape["kind"], showsNull: boolean, layout: Layout): string {
  const label = (name: string): string =>
    kind === "block" || (kind !== "map" && isIdentifier(name)) ? name : quoted(name);
  const width = entries.reduce((most, { name }) => Math.max(most, label(name).length), 0);
  let text = "";
  let hidden = 0;
  for (const { name, difference } of entries) {
    const identifies = kind !== "map" && IDENTIFYING.has(name);
    if (difference.verb === "keep" && !layout.whole && !identifies) hidden++;
    else {
      const value = printValue(difference, identifies ? { ...layout, whole: true } : layout, showsNull);
      text += `${noteLine(difference, layout)}${lineStart(difference.verb, layout)}${label(name).padEnd(width)} = ${value}\n`;
    }
  }
  return text + hiddenNote(hidden, kind === "map" ? "element" : "attribute", layout);
}

/** In a list, an unchanged item next to a change is shown, to say where the change is. */
function printItems(items: readonly Difference[], ordered: boolean, layout: Layout): string {
  const changedAt = (index: number): boolean => (items[index]?.verb ?? "keep") !== "keep";
  let text = "";
  let hidden = 0;
  for (const [index, item] of items.entries()) {
    if (!layout.whole && !changedAt(index) && !(ordered && (changedAt(index - 1) || changedAt(index + 1)))) {
      hidden++;
      continue;
    }
    if (ordered) {
      text += hiddenNote(hidden, "element", layout);
      hidden = 0;
    }
    const value = printValue(item, changedAt(index) ? layout : { ...layout, whole: true }, false);
    text += `${noteLine(item, layout)}${lineStart(item.verb, layout)}${value},\n`;
  }
  return text + hiddenNote(hidden, "element", layout);
}

function printBlocks(blocks: readonly NestedBlock[], afterAttributes: boolean, layout: Layout): string {
  const shown = blocks.filter(({ difference }) => layout.whole || difference.verb !== "keep");
  const lines = shown.map(({ name, label, difference }, index) => {
    const gap = shown[index - 1]?.name !== name && (afterAttributes || index > 0) ? "\n" : "";
    const header = label === undefined ? name : `${name} ${quoted(label)}`;
    const body = printBlock(difference, layout);
    return `${gap}${noteLine(difference, layout)}${lineStart(difference.verb, layout)}${header} ${body}\n`;
  });
  const hidden = hiddenNote(blocks.length - shown.length, "block", layout);
  return lines.join("") + (hidden ? `\n${hidden}` : "");
}

function forcesRemark({ forcesReplacement, verb }: Difference, { style }: Layout): string {
  return forcesReplacement && verb !== "keep" ? ` ${paint(style, "red", "# forces replacement")}` : "";
}

/** From the opening brace to the closing one. */
export function printBlock(difference: Difference, layout: Layout): string {
  const { shape } = difference;
  const inner = deeper(layout);
  const remark = forcesRemark(difference, layout);
  if (shape.kind === "hidden") {
    const note = `${inner.indent}${layout.symbols ? "  " : ""}# Its contents are hidden, since some are or were sensitive.\n`;
    return bracketed("{", note, "}", remark, layout);
  }
  if (shape.kind !== "block") return printValue(difference, layout, false);
  const attributes = printEntries(shape.entries, "block", true, inner);
  return bracketed("{", attributes + printBlocks(shape.blocks, attributes !== "", inner), "}", remark, layout);
}

function printJson({ decoded, respaced }: Shape & { kind: "json" }, remark: string, layout: Layout): string {
  const inner = deeper(layout, layout.whole || respaced);
  const value = printValue(decoded, inner, false);
  const encoded = (verb: Verb, text: string, note: string): string =>
    bracketed("jsonencode(", `${lineStart(verb, inner)}${text}\n`, ")", note, layout);
  if (respaced) return encoded("keep", value, ` # whitespace changes${remark && " force replacement"}`);
  if (!value.includes("\n")) return `jsonencode(${value})${remark}`;
  return encoded(decoded.verb === "change" ? "change" : "keep", value + remark, "");
}

/** From where the value starts to where it ends. With `showsNull`, a removal is followed by `-> null`. */
export function printValue(difference: Difference, layout: Layout, showsNull: boolean): string {
  const { verb, shape } = difference;
  const remark = forcesRemark(difference, layout);
  const toNull = showsNull && verb === "remove" ? ` ${paint(layout.style, "dim", "-> null")}` : "";
  switch (shape.kind) {
    case "scalar":
      if (verb === "change") return scalar(shape.before) + arrow(layout) + scalar(shape.after) + remark;
      return scalar(shape.after ?? shape.before) + toNull + remark;
    case "hidden":
      return shape.label + toNull + remark;
    case "unknown":
      return `${shape.before ? printValue(shape.before, layout, false) + arrow(layout) : ""}(known after apply)${remark}`;
    case "swap":
      return printValue(shape.before, layout, false) + arrow(layout) + printValue(shape.after, layout, false) + remark;
    case "lines": {
      const inner = deeper(layout);
      const body = shape.lines.map((line) => `${lineStart(line.verb, inner)}${printable(line.text)}\n`).join("");
      return bracketed("<<-EOT", body, "EOT", remark, layout) + toNull;
    }
    case "json":
      return printJson(shape, remark, layout) + toNull;
    case "object":
    case "map": {
      const entriesShowNull = shape.showsNull && (shape.kind === "object" || verb !== "remove");
      return (
        bracketed("{", printEntries(shape.entries, shape.kind, entriesShowNull, deeper(layout)), "}", remark, layout) +
        toNull
      );
    }
    case "list":
    case "set":
      return (
        bracketed("[", printItems(shape.items, shape.kind === "list", deeper(layout)), "]", remark, layout) + toNull
      );
    case "block":
      return printBlock(difference, layout);
  }
}
