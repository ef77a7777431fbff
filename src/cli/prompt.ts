import { createInterface, type Interface } from "node:readline";
import type { PlanMode } from "../index.js";
import type { Invocation } from "./command.js";
import { JSON_OUTPUT } from "./common-flags.js";

/** Where a question goes. A command whose standard output is its result asks on standard error. */
export type Channel = "stdout" | "stderr";

const QUESTIONS: Readonly<Record<PlanMode, string>> = {
  normal: "Do you want to perform these actions?",
  destroy: "Do you really want to destroy all resources shown above? This cannot be undone.",
  "refresh-only": "Do you want to record these changes in state?",
};

/** Piped answers arrive together, so one reader serves all questions. */
let pipedLines: AsyncIterator<string, unknown> | undefined;
let lastQuestion: Promise<unknown> = Promise.resolve();

function nextLine(lines: AsyncIterator<string, unknown>, signal: AbortSignal): Promise<string | undefined> {
  return new Promise((resolve) => {
    const giveUp = (): void => resolve(undefined);
    signal.addEventListener("abort", giveUp, { once: true });
    lines.next().then((next) => {
      signal.removeEventListener("abort", giveUp);
      resolve(next.done ? undefined : next.value);
    }, giveUp);
  });
}

/** With `terminal` set and nowhere to echo to, readline turns echo off, and then has to pass Ctrl-C on itself. */
function openKeyboard(secret: boolean): Interface {
  const keyboard = createInterface({ input: process.stdin, terminal: secret });
  // On Windows a signal that is sent ends the process whatever listens, so the listeners are called directly.
  return keyboard.on("SIGINT", () => process.emit("SIGINT", "SIGINT") || process.kill(process.pid, "SIGINT"));
}

/** Gives the line typed, or undefined at the end of input or on an interrupt. Questions are put one at a time. */
export function prompt(
  { terminal, signal, flags }: Invocation,
  question: string,
  { secret = false, channel = "stdout" }: Readonly<{ secret?: boolean; channel?: Channel }> = {},
): Promise<string | undefined> {
  const isOnOutput = channel === "stdout" && !flags.get(JSON_OUTPUT);
  const say = (text: string): void => (isOnOutput ? terminal.print(text) : terminal.printError(text));
  const answer = lastQuestion.then(async () => {
    if (signal.aborted) return undefined;
    const keyboard = process.stdin.isTTY ? openKeyboard(secret) : undefined;
    const lines = keyboard
      ? keyboard[Symbol.asyncIterator]()
      : (pipedLines ??= createInterface({ input: process.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]());
    say(`${question}\n\n  Enter a value: `);
    terminal.flush();
    terminal.isAsking = true;
    const line = await nextLine(lines, signal);
    terminal.isAsking = false;
    keyboard?.close();
    say(keyboard && !secret && line !== undefined ? "\n" : "\n\n");
    return line;
  });
  lastQuestion = answer;
  return answer;
}

export async function confirm(invocation: Invocation, question: string, channel?: Channel): Promise<boolean> {
  const answer = await prompt(invocation, `\n${question}\n  Only 'yes' will be accepted.`, { channel });
  return answer?.trim() === "yes";
}

/** Asks about the plan that has just been shown. */
export function confirmChanges(invocation: Invocation, mode: PlanMode, remark?: string): Promise<boolean> {
  return confirm(invocation, remark ? `${QUESTIONS[mode]}\n  ${remark}` : QUESTIONS[mode]);
}
