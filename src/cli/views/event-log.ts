import { openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { logLine, messageOf } from "../../commands.js";
import type { RunEvent } from "../../index.js";
import type { Invocation } from "../command.js";
import { UsageError } from "../flags.js";

/** `TF_LOG`: every engine event with its time, on standard error or appended to `TF_LOG_PATH`. */
export function openEventLog(invocation: Invocation): ((event: RunEvent) => void) | undefined {
  const { TF_LOG, TF_LOG_CORE, TF_LOG_PROVIDER } = invocation.env;
  const level = (TF_LOG_CORE || TF_LOG || "off").toLowerCase();
  if (level === "off" && !TF_LOG_PROVIDER) return undefined;
  const write = openDestination(invocation);
  return (event) => {
    const line = logLine(event, level, new Date());
    if (line) write(line);
  };
}

function openDestination({ env, dir, terminal }: Invocation): (line: string) => void {
  if (!env.TF_LOG_PATH) return (line) => terminal.printError(line);
  let file: number | undefined;
  try {
    file = openSync(resolve(dir, env.TF_LOG_PATH), "a", 0o600);
  } catch (error) {
    throw new UsageError("Cannot open TF_LOG_PATH", messageOf(error));
  }
  return (line) => {
    try {
      if (file !== undefined) writeSync(file, line);
    } catch (error) {
      file = undefined;
      terminal.printError(`Warning: The log in TF_LOG_PATH ends here: ${messageOf(error)}\n`);
    }
  };
}
