import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, problem, type Diagnostic } from "../base/diagnostic.js";
import { didYouMean } from "../base/suggest.js";
import { renderDiagnostics } from "../render/diagnostics.js";
import type { CliProcess, Command, CommandRow } from "./command.js";
import { booleanFlag, parseArguments, UsageError } from "./flags.js";
import { commandHelp, overview } from "./help.js";
import { openEventLog } from "./output/event-log.js";
import { jsonFile } from "./output/json-file.js";
import { extraVariables, splitWords } from "./output/shell-words.js";
import { ALIASES, COMMANDS } from "./table.js";
import type { Environment, Terminal } from "./terminal.js";

const NO_COLOR = booleanFlag("no-color", "Print without colour.");

const EXIT_NO_COMMAND = 127;

const isHelp = (word: string): boolean => /^--?h(elp)?$/.test(word);

function describeMistake({ near, summary, message, next }: UsageError): Diagnostic {
  const guess = near && didYouMean(near.word, near.names);
  return { ...problem("invalid-option", summary, guess ? `${message} Did you mean "${guess}"?` : message), next };
}

/** Gives a reader of `-json` the summary that it waits for, when the command itself cannot. */
async function endStream(terminal: Terminal, error: unknown): Promise<void> {
  const { EventStream } = await import("../render/json/event-stream.js");
  const stream = new EventStream();
  if (error instanceof UsageError)
    terminal.printAll([stream.version(), ...stream.diagnostics([describeMistake(error)])]);
  terminal.print(stream.cutShort());
}

/** Runs one command line, and gives its exit code. */
export async function dispatch(words: readonly string[], host: CliProcess): Promise<number> {
  try {
    return await runCommand(words, host);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const { terminal } = host;
    terminal.printError(renderDiagnostics([describeMistake(error)], terminal.errorStyle));
    return 1;
  }
}

async function runCommand(typed: readonly string[], host: CliProcess): Promise<number> {
  const { env, terminal } = host;
  terminal.noColor = typed.includes("-no-color");
  const { chdir, help, words } = readGlobalFlags(typed);
  const { row, group, rest } = findCommand(words);
  const wantsHelp = help || rest.some(isHelp);
  if (!row && wantsHelp) {
    terminal.print(overview(group));
    return 0;
  }
  if (!row) {
    terminal.printError(overview(group));
    return group ? 1 : EXIT_NO_COMMAND;
  }
  const command = await row.load();
  if (wantsHelp) {
    terminal.print(commandHelp(row, command));
    return 0;
  }
  const all = [...extraArguments(row.name, env), ...rest];
  try {
    return await invoke(row.name, command, all, chdir, host);
  } catch (error) {
    if (command.streams && all.some((word) => /^--?json(=(1|t|true))?$/i.test(word))) await endStream(terminal, error);
    throw error;
  }
}

async function invoke(
  name: string,
  command: Command,
  words: readonly string[],
  chdir: string | undefined,
  host: CliProcess,
): Promise<number> {
  const { env, terminal } = host;
  const { flags, operands } = parseArguments(words, [...command.flags, NO_COLOR], command.unsupported);
  terminal.noColor ||= flags.get(NO_COLOR) === true;
  checkOperands(name, command, operands);
  const startedIn = currentDirectory(host);
  const dir = workingDirectory(startedIn, chdir);
  const log = openEventLog({ env, dir, terminal });
  const signal = command.interruptible ? host.trapSignals() : new AbortController().signal;
  const invocation = { name, flags, operands, dir, startedIn, chdir, env, terminal, log, signal };
  const file = jsonFile(invocation);
  const code = await command.run(invocation);
  if (file?.failure !== undefined) throw new UsageError("The file of -json-into is not whole", file.failure);
  return code;
}

export function readGlobalFlags(typed: readonly string[]): { chdir?: string; help: boolean; words: string[] } {
  const words = [...typed];
  let chdir: string | undefined;
  let help = false;
  while (words[0]?.startsWith("-") || words[0] === "help") {
    const word = words.shift() ?? "";
    const directory = /^--?chdir(?:=(.*))?$/s.exec(word);
    if (directory) {
      chdir = directory[1] ?? words.shift();
      if (!chdir) throw new UsageError("Missing flag value", "-chdir needs a directory, as in -chdir=DIR.");
    } else if (word === "help" || isHelp(word)) help = true;
    else if (/^--?v(ersion)?$/.test(word)) words.unshift("version");
    else if (/^--?(un)?install-autocomplete$/.test(word)) {
      const next = [{ purpose: "To see how to set up completion, run", words: ["completion", "-help"] }];
      throw new UsageError("Unsupported flag", "rewild edits no start-up file.", undefined, next);
    } else if (!/^--?no-color$/.test(word)) {
      const [flag] = word.split("=");
      throw new UsageError("Misplaced flag", `Put ${flag} after the command's name. Only -chdir goes before it.`);
    }
  }
  return { chdir, help, words };
}

/** Gives no row when the words name nothing, or only a group such as `state`. */
export function findCommand(words: readonly string[]): { row?: CommandRow; group?: string; rest: readonly string[] } {
  const [first, ...afterFirst] = words;
  if (first === undefined) return { rest: [] };
  // Wrappers put -no-color straight after the first word, even when a second one follows.
  const at = afterFirst.findIndex((word) => !/^--?no-color$/.test(word));
  const second = afterFirst[at]?.startsWith("-") ? undefined : afterFirst[at];
  const pair = `${first} ${second}`;
  for (const name of [pair, first]) {
    const row = COMMANDS.find((candidate) => candidate.name === (ALIASES.get(name) ?? name));
    if (row) return { row, rest: name === pair ? afterFirst.toSpliced(at, 1) : afterFirst };
  }
  const inGroup = COMMANDS.map(({ name }) => name).filter((name) => name.startsWith(`${first} `));
  if (inGroup.length > 0 && second === undefined) return { group: first, rest: afterFirst };
  const word = inGroup.length > 0 ? pair : first;
  const names = inGroup.length > 0 ? inGroup : COMMANDS.map(({ name }) => name.replace(/ .*/, ""));
  throw new UsageError("Unknown command", `rewild has no command "${word}".`, { word, names });
}

/** They go before what was typed, so that what was typed wins. */
function extraArguments(command: string, env: Environment): string[] {
  return extraVariables(command).flatMap((variable) => {
    const words = splitWords(env[variable] ?? "");
    if (!words) throw new UsageError(`Invalid ${variable}`, "A quote or backslash in it is not closed.");
    return words;
  });
}

/** The operands are not quoted back, since a stray one is often the value of a -var. */
export function checkOperands(name: string, command: Command, operands: readonly string[]): void {
  const expected = command.operands?.split(" ") ?? [];
  const least = expected.filter((operand) => !operand.startsWith("[")).length;
  const most = command.operands?.includes("...") ? Infinity : expected.length;
  if (operands.length >= least && operands.length <= most) return;
  const usage = `Usage: ${["rewild", name, "[flags]", ...expected].join(" ")}`;
  if (operands.length < least) throw new UsageError("Too few arguments", usage);
  throw new UsageError(
    "Too many arguments",
    `${usage}\nTo work in another directory, put -chdir=DIR before the command.`,
  );
}

function currentDirectory(host: CliProcess): string {
  try {
    return host.cwd();
  } catch (error) {
    throw new UsageError("Cannot find the current directory", `It may have been deleted: ${messageOf(error)}`);
  }
}

function workingDirectory(cwd: string, chdir: string | undefined): string {
  if (chdir === undefined) return cwd;
  const dir = resolve(cwd, chdir);
  try {
    if (statSync(dir).isDirectory()) return dir;
  } catch (error) {
    throw new UsageError("Invalid -chdir", messageOf(error));
  }
  throw new UsageError("Invalid -chdir", `${dir} is not a directory.`);
}
