import { openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../base/diagnostic.js";
import { logLine } from "../../render/run/log.js";
import type { EventLog, Invocation } from "../command.js";
import { UsageError } from "../flags.js";

type Place = Pick<Invocation, "env" | "dir" | "terminal">;

/** `TF_LOG`: every engine event with its time, on standard error or appended to `TF_LOG_PATH`. */
export function openEventLog(place: Place): EventLog | undefined {
  const { TF_LOG, TF_LOG_CORE, TF_LOG_PROVIDER } = place.env;
  const level = (TF_LOG_CORE || TF_LOG || "off").toLowerCase();
  if (level === "off" && !TF_LOG_PROVIDER) return undefined;
  const write = openDestination(place);
  return (event, stack) => {
    const line = logLine(event, level, new Date(), stack);
    if (line) write(line);
  };
}

function openDestination({ env, dir, terminal }: Place): (line: string) => void {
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
