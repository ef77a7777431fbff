import { formatNumber } from "./number.js";
import { quoteText } from "./text.js";
import { describeType, isPrimitiveType } from "./type-operations.js";
import type { Type } from "./types.js";
import { EPHEMERAL, SENSITIVE, type Value } from "./value.js";

function formatNull(type: Type): string {
  if (type.kind === "dynamic") return "null";
  if (isPrimitiveType(type)) return `to${type.kind}(null)`;
  return "element" in type ? `to${type.kind}(null) /* of ${describeType(type.element)} */` : `null /* ${type.kind} */`;
}

function formatText(text: string, margin: string): string {
  if (!text.includes("\n")) return quoteText(text);
  const lines = text.split("\n");
  const taken = new Set(lines.map((line) => line.trim()));
  let delimiter = "EOT";
  while (taken.has(delimiter)) delimiter += "_";
  return [`<<${margin && "-"}${delimiter}`, ...lines, delimiter].join(`\n${margin}`);
}

function format(value: Value, margin: string): string {
  if (value.kind === "unknown") return "(known after apply)";
  if (value.marks & SENSITIVE) return "(sensitive value)";
  if (value.marks & EPHEMERAL) return "(ephemeral value)";
  const inner = `${margin}  `;
  let body = "";
  switch (value.kind) {
    case "null":
      return formatNull(value.type);
    case "string":
      return formatText(value.value, margin);
    case "number":
      return formatNumber(value.value);
    case "bool":
      return String(value.value);
    case "list":
    case "set":
    case "tuple":
      for (const item of value.items) body += `\n${inner}${format(item, inner)},`;
      body = `[${body}${body && `\n${margin}`}]`;
      return value.kind === "tuple" ? body : `to${value.kind}(${body})`;
    case "map":
    case "object":
      for (const [name, entry] of value.entries) body += `\n${inner}${quoteText(name)} = ${format(entry, inner)}`;
      body = `{${body}${body && `\n${margin}`}}`;
      return value.kind === "object" ? body : `tomap(${body})`;
  }
}

/** A value as `console` and `output` print it. What is sensitive or ephemeral is hidden. */
export const formatValue = (value: Value): string => format(value, "");
