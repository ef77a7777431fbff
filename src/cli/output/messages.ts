// `-json` and `-json-into` for the commands that say what they did in a few lines of text.
import type { Message } from "../../render/json/messages.js";
import type { Result } from "../../run/options.js";
import type { Invocation } from "../command.js";
import { DEPRECATION } from "../common-flags.js";
import { jsonPrinter, type Printer } from "./json-file.js";
import { conclude } from "./outcome.js";
import { selectorOf } from "./selection.js";

const begun = new WeakSet<Printer>();

/** Each line of the text as a message of this type. */
export function messagesOf(text: string, type = "log"): Message[] {
  return text.split("\n").flatMap((line) => (line.trim() ? { type, text: line } : []));
}

/** As `conclude`, with JSON where the flags ask for it. A command may call it more than once. */
export async function tell(
  invocation: Invocation,
  result: Result,
  success = "",
  messages: (text: string) => Iterable<Message> = messagesOf,
): Promise<number> {
  const printer = jsonPrinter(invocation);
  if (printer) {
    const { EventStream, lines } = await import("../../render/json/event-stream.js");
    const stream = new EventStream(() => selectorOf(invocation), undefined, invocation.flags.get(DEPRECATION));
    if (!begun.has(printer)) printer.print(stream.version());
    begun.add(printer);
    printer.printAll(stream.diagnostics(result.diagnostics));
    if (result.ok) printer.printAll(lines(messages(success)));
  }
  if (printer !== invocation.terminal) return conclude(invocation, result, success);
  return result.ok ? 0 : 1;
}
