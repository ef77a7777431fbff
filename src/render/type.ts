import type { Type } from "../values/types.js";
import { printable } from "./text.js";

const INDENT = "    ";

function layOut(type: Type, margin: string): string {
  const inner = margin + INDENT;
  const lines = (parts: readonly string[]): string =>
    parts.length > 0 ? `\n${parts.map((part) => `${inner}${part},\n`).join("")}${margin}` : "";
  if (type.kind === "tuple") return `tuple([${lines(type.elements.map((element) => layOut(element, inner)))}])`;
  if (type.kind === "object") {
    const attributes = [...type.attributes].map(([name, part]) => `${name}: ${layOut(part, inner)}`);
    return `object({${lines(attributes)}})`;
  }
  if (!("element" in type)) return type.kind;
  const { kind, element } = type;
  const isStructure = element.kind === "object" || element.kind === "tuple";
  return `${kind}(${isStructure ? lines([layOut(element, inner)]) : layOut(element, margin)})`;
}

/** What `type(…)` prints in the console. */
export function renderType(type: Type): string {
  return `${printable(layOut(type, ""))}\n`;
}
