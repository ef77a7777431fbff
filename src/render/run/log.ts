import type { RunEvent } from "../../apply/events.js";
import { counted, duration, inStack, oneLine } from "../text.js";
import { eventMessage } from "./lines.js";

const LEVELS = ["error", "warn", "info", "debug"];

const LEVEL_OF: Readonly<Partial<Record<RunEvent["type"], string>>> = {
  "step-failed": "error",
  "step-refused": "warn",
  "step-retry": "warn",
  notice: "warn",
  planned: "info",
  "run-start": "info",
  "step-start": "info",
  "step-done": "info",
};

function describe(event: RunEvent): string | undefined {
  if (event.type === "provider-log") return oneLine(`${event.source}: ${event.message}`);
  if (event.type === "planned") {
    return `${counted(event.graph.nodes.length, "node")}, ${counted(event.graph.edges.length, "edge")}`;
  }
  if (event.type === "run-start") return `${counted(event.steps.length, "step")}, about ${duration(event.estimateMs)}`;
  const message = eventMessage(event);
  const attempt = "attempt" in event ? ` attempt=${event.attempt}` : "";
  const verdict = "failure" in event ? ` verdict=${event.failure.verdict}` : "";
  return message && message.trim() + attempt + verdict;
}

/** A line for `TF_LOG`, if the level asks for it. An unknown level asks for everything, as `trace` does. */
export function logLine(event: RunEvent, wanted: string, time: Date, stack?: string): string | undefined {
  const level = event.type === "provider-log" ? event.level : (LEVEL_OF[event.type] ?? "debug");
  const isTooLow = wanted === "off" || (LEVELS.includes(wanted) && LEVELS.indexOf(level) > LEVELS.indexOf(wanted));
  // Providers' entries have been filtered by their own level.
  if (isTooLow && event.type !== "provider-log") return undefined;
  const message = describe(event);
  if (message === undefined) return undefined;
  if (wanted !== "json")
    return `${time.toISOString()} [${level.toUpperCase()}] ${event.type}: ${inStack(stack, message)}\n`;
  return `${JSON.stringify({ "@level": level, "@message": message, "@timestamp": time, type: event.type, stack })}\n`;
}
