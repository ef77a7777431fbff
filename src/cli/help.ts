import type { Command, CommandRow } from "./command.js";
import type { Flag } from "./flags.js";
import { COMMANDS } from "./table.js";

const WIDTH = 80;

function wrap(text: string, indent: number): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - indent - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.join(`\n${" ".repeat(indent)}`);
}

function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length)) + 2;
  return rows.map(([left, right]) => `  ${left.padEnd(width)}${wrap(right, width + 2)}\n`).join("");
}

function flagSyntax({ name, placeholder }: Flag): string {
  return placeholder ? `-${name}=${placeholder}` : `-${name}`;
}

/** All commands, or those of one group such as `state`. */
export function overview(group?: string): string {
  const rows = COMMANDS.filter(({ name }) => !group || name.startsWith(`${group} `));
  return [
    `Usage: rewild [-chdir=DIR] ${group ? `${group} ` : ""}COMMAND [flags] [arguments]\n`,
    ...(group ? [] : ["Runs Terraform and OpenTofu configurations, with a teardown that finishes.\n"]),
    `Commands:\n${columns(rows.map(({ name, summary }) => [name, summary]))}`,
    `For a command's flags and examples: rewild ${group ? `${group} ` : ""}COMMAND -help\n`,
  ].join("\n");
}

export function commandHelp({ name, summary }: CommandRow, command: Command): string {
  const { operands, description, flags, examples } = command;
  const flagRows = flags.map((flag) => [flagSyntax(flag), flag.help] as const);
  return [
    `Usage: rewild [-chdir=DIR] ${name} [flags]${operands ? ` ${operands}` : ""}\n`,
    `${wrap(`${summary}. ${description ?? ""}`.trim(), 0)}\n`,
    `Flags:\n${columns([...flagRows, ["-no-color", "Print without colour."]])}`,
    `Examples:\n${examples.map((example) => `  rewild ${example}\n`).join("")}`,
  ].join("\n");
}
