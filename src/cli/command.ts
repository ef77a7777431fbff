import type { RunEvent } from "../index.js";
import type { Flag, Flags, Unsupported } from "./flags.js";
import type { Environment, Terminal } from "./terminal.js";

/** What the process gives to a command. */
export type CliProcess = Readonly<{
  /** It throws when the directory has been deleted. */
  cwd(): string;
  env: Environment;
  terminal: Terminal;
  /** From this call on, the first interrupt aborts the signal in place of ending the process. */
  trapSignals(): AbortSignal;
}>;

export type EventLog = (event: RunEvent, stack?: string) => void;

export type Invocation = Readonly<{
  /** Such as `state mv`. */
  name: string;
  flags: Flags;
  operands: readonly string[];
  /** The directory before `-chdir`. */
  startedIn: string;
  /** Absolute, after `-chdir`. */
  dir: string;
  /** As it was typed. */
  chdir?: string;
  env: Environment;
  terminal: Terminal;
  /** There is one when `TF_LOG` asks for it. */
  log?: EventLog;
  /** Never aborted unless the command is `interruptible`. */
  signal: AbortSignal;
}>;

export type Command = Readonly<{
  /** As help shows them, and as they are counted: `NAME` is required, `[NAME]` is not, and `...` repeats. */
  operands?: string;
  /** What help says after the summary. */
  description?: string;
  flags: readonly Flag[];
  unsupported?: Unsupported;
  /** Command lines without the program's name. */
  examples: readonly string[];
  /** It holds a lock or starts providers, so it must be given the time to stop cleanly. */
  interruptible?: boolean;
  /** With `-json` it prints one event a line, which ends with a summary whatever happens. */
  streams?: boolean;
  /** Gives the exit code. It throws a `UsageError` for a mistake on the command line. */
  run(invocation: Invocation): Promise<number>;
}>;

/** A row of the table of commands. The command's own file is loaded only when it runs or its help is shown. */
export type CommandRow = Readonly<{ name: string; summary: string; load(): Promise<Command> }>;
