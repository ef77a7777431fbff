// A command that rewild suggests, as data and as it is pasted into a shell.
import { quoteWord } from "../base/wording.js";
import { printable } from "./text.js";

export type CommandLine = Readonly<{
  /** The environment variables that it must run with. */
  env: Readonly<Record<string, string>>;
  /** They follow the program's name. */
  words: readonly string[];
  /** The variables that were given with -var. Their values may be secrets, so the command leaves them out. */
  variables: readonly string[];
  /** The names of the environment variables and backend settings that it leaves out for the same reason. */
  withheld: readonly string[];
  /** The run had its variables from a saved plan. */
  fromSavedPlan?: boolean;
}>;

/** Adds to a command all that selects the stack in a fresh shell. */
export type Selector = (words: readonly string[]) => CommandLine;

/** The selector for one stack of many, or for the directory that holds them. */
export type StackSelectors = (stack: string | undefined) => Selector;

/** For someone who is in the stack's directory, and has selected nothing. */
export const inPlace: Selector = (words) => ({ env: {}, words, variables: [], withheld: [] });

export function commandText({ env, words }: CommandLine): string {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quoteWord(value)}`);
  return [...settings, "rewild", ...words.map(quoteWord)].join(" ");
}

/** What the user must add to the command, in sentences. Empty when it is whole. */
export function commandNote({ variables, withheld, fromSavedPlan }: CommandLine): string {
  const notes = [
    fromSavedPlan && "Add the variables and -unprotect flags that the saved plan was made with.",
    variables.length > 0 && `Add the same -var flags as before, for ${variables.join(", ")}.`,
    withheld.length > 0 && `Set these as before, since they may hold secrets: ${withheld.join(", ")}.`,
  ];
  return notes.filter(Boolean).join(" ");
}

export function renderCommand(lead: string, line: CommandLine): string {
  const note = commandNote(line);
  return printable(`\n${lead}\n    ${commandText(line)}\n${note ? `${note}\n` : ""}`);
}
