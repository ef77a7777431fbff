import { stripVTControlCharacters, styleText } from "node:util";

export type Style = Readonly<{ color: boolean }>;

export type Ink = "bold" | "dim" | "underline" | "red" | "green" | "yellow" | "cyan";

export function paint(style: Style, ink: Ink, text: string): string {
  return style.color && text ? styleText(ink, text, { validateStream: false }) : text;
}

/** Control characters other than tab and line feed, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

function spellOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text from a provider, a state file or a configuration, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, spellOut);
}

/** The same for a program's output, whose colours are dropped. */
export function withoutColors(text: string): string {
  return printable(stripVTControlCharacters(text).replace(/\r$/, ""));
}

/** A run of plain spaces stays as it is, since it may be part of a key. */
export function oneLine(text: string, limit = Infinity): string {
  const joined = printable(text).replace(/\s+/g, (gap) => (/[^ ]/.test(gap) ? " " : gap));
  return shorten(joined.trim(), limit);
}

/** Says which stack a line is about, where there are many. */
export function inStack(stack: string | undefined, text: string): string {
  return stack === undefined ? text : `[${oneLine(stack)}] ${text}`;
}

export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, Math.max(0, limit - 1)).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

const PLAIN_ASCII = /^[ !#-[\]-~]*$/;

export function quoted(text: string): string {
  return PLAIN_ASCII.test(text) ? `"${text}"` : JSON.stringify(text).replace(UNPRINTABLE, spellOut);
}

export function indented(text: string, indent: string): string {
  return text.replace(/^(?=.)/gm, indent);
}

/** `1 object`, `2 objects` */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `0s`, `1m5s`, `1h0m5s` */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  return `${hours ? `${hours}h` : ""}${minutes ? `${minutes % 60}m` : ""}${seconds % 60}s`;
}
