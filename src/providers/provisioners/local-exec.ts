import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Readable } from "node:stream";
import { isatty } from "node:tty";
import { codeOf } from "../../base/diagnostic.js";
import type { Environment } from "../../config/files.js";
import { deepMarks } from "../../values/marks.js";
import { blockSchema } from "../../values/schema.js";
import { BOOL, listType, mapType, STRING } from "../../values/types.js";
import { entriesIn, entryOf, isTrue, itemsIn, textIn, type Value } from "../../values/value.js";
import { readLines } from "../lines.js";
import type { Outcome, ProvisionerOptions } from "./provisioner.js";

export const LOCAL_EXEC_SCHEMA = blockSchema({
  attributes: {
    command: { type: STRING, required: true },
    environment: { type: mapType(STRING), optional: true },
    interpreter: { type: listType(STRING), optional: true },
    quiet: { type: BOOL, optional: true },
    working_dir: { type: STRING, optional: true },
  },
});

const WINDOWS = process.platform === "win32";
const SHELL = WINDOWS ? ["cmd", "/C"] : ["/bin/sh", "-c"];
const GRACE_MS = 2000;
const INTERRUPTED: Outcome = { error: "The command was interrupted." };

function interpreterOf(config: Value): readonly string[] {
  const words = itemsIn(entryOf(config, "interpreter")).flatMap((item) => textIn(item) ?? []);
  return words.length > 0 ? words : SHELL;
}

function environmentOf(config: Value): Environment {
  const entries = entriesIn(entryOf(config, "environment"));
  return Object.fromEntries(entries.flatMap(([name, value]) => (value.kind === "string" ? [[name, value.value]] : [])));
}

function describeCommand(config: Value, words: readonly string[]): string {
  if (isTrue(entryOf(config, "quiet"))) return "Suppressed by quiet=true";
  if (deepMarks(config)) return "(hidden, since it may hold a secret)";
  return `[${words.map((word) => JSON.stringify(word)).join(" ")}]`;
}

/** Runs a `local-exec` provisioner. The error quotes neither the command nor its output, which may hold secrets. */
export async function runLocalExec(config: Value, { dir, env, signal, onLine }: ProvisionerOptions): Promise<Outcome> {
  const command = textIn(entryOf(config, "command"));
  if (!command) return { error: 'The "command" of a local-exec provisioner must not be empty.' };
  const cwd = resolve(dir, textIn(entryOf(config, "working_dir")) ?? "");
  if (!existsSync(cwd)) return { error: 'The folder that "working_dir" names does not exist.' };
  if (signal?.aborted) return INTERRUPTED;

  const words = [...interpreterOf(config), command];
  onLine(`Executing: ${describeCommand(config, words)}`);
  const variables = { ...env, ...environmentOf(config) };
  // A group of its own lets an interrupt end all that the command started. A terminal does that by itself.
  const detached = !WINDOWS && !isatty(0);
  try {
    const [program = "", ...args] = words;
    const child = spawn(program, args, { cwd, env: variables, stdio: ["ignore", "pipe", "pipe"], detached });
    readLines(child.stdout, onLine);
    readLines(child.stderr, onLine);
    return await supervise(child, detached, signal);
  } catch (error) {
    return { error: `The command could not be started (${codeOf(error) ?? "invalid arguments"}).` };
  }
}

function supervise(
  child: ChildProcessByStdio<null, Readable, Readable>,
  leadsGroup: boolean,
  signal: AbortSignal | undefined,
): Promise<Outcome> {
  let timer: NodeJS.Timeout | undefined;
  const send = (name: NodeJS.Signals): void => {
    try {
      if (leadsGroup && child.pid) process.kill(-child.pid, name);
      else child.kill(name);
    } catch {
      // It has ended already.
    }
  };
  const interrupt = (): void => {
    send("SIGTERM");
    timer = setTimeout(() => {
      send("SIGKILL");
      child.stdout.destroy();
      child.stderr.destroy();
    }, GRACE_MS);
  };
  signal?.addEventListener("abort", interrupt);
  return new Promise<Outcome>((settle, reject) => {
    child.on("error", reject).on("close", (code, cause) => {
      if (signal?.aborted) settle(INTERRUPTED);
      else if (code === 0) settle({});
      else settle({ error: `The command ended with ${cause ? `signal ${cause}` : `exit status ${code}`}.` });
    });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", interrupt);
  });
}
