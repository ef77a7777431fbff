import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogEntry, LogWatcher } from "../../provider.js";

/** How an entry in plain text begins. */
export const PLAIN_LEVEL = /^[\d/:.TZ+ -]*\[(TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\] ?/;

export function parseEntry(line: string): LogEntry | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    return JSON.parse(line) as LogEntry;
  } catch {
    return undefined;
  }
}

/** An apply call in flight. `id` is that of the object, when it has one already. */
type WatchedCall = {
  readonly type: string;
  readonly id: string | undefined;
  readonly onLog: LogWatcher | undefined;
  requestId?: string;
};

const ID_CHARACTER = /[\w.-]/;

/** Whether `text` holds `id` whole, and not as the parent in a longer path. */
function mentions(text: string, id: string | undefined): boolean {
  if (!id) return false;
  for (let at = text.indexOf(id); at >= 0; at = text.indexOf(id, at + 1)) {
    const after = text.charAt(at + id.length);
    const startsClean = id.startsWith("/") || !ID_CHARACTER.test(text.charAt(at - 1));
    if (startsClean && after !== "/" && !ID_CHARACTER.test(after)) return true;
  }
  return false;
}

const only = <T>(items: readonly T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/**
 * Hands each log entry to the apply call that caused it. The protocol has no link between the two, so this goes by
 * what the entry says; an entry that could be of two calls is neither's own.
 */
export class CallLog {
  private readonly calls = new Set<WatchedCall>();
  /** An entry in plain text, which may have more lines to come. */
  private plain: { "@level": string; "@message": string } | undefined;

  /** Every apply call must be listed, so that one without `onLog` is not mistaken for another. */
  watch<T>(call: WatchedCall, reply: Promise<T>): Promise<T> {
    this.calls.add(call);
    return reply.finally(async () => {
      // The call's last entries were written before its answer, but may be read just after it.
      await nextTurn();
      this.calls.delete(call);
    });
  }

  add(line: string): void {
    if (this.calls.size === 0) return;
    const entry = line.startsWith('{"@') ? parseEntry(line) : undefined;
    if (entry) {
      this.endPlainEntry();
      return this.deliver(entry);
    }
    const [prefix, level] = PLAIN_LEVEL.exec(line) ?? [];
    if (prefix && level) {
      this.endPlainEntry();
      this.plain = { "@level": level.toLowerCase(), "@message": line.slice(prefix.length) };
      // An entry is written in one piece, so it ends with what has been read.
      queueMicrotask(() => this.endPlainEntry());
    } else if (this.plain) this.plain["@message"] += `\n${line}`;
  }

  private endPlainEntry(): void {
    const { plain } = this;
    this.plain = undefined;
    if (plain) this.deliver(plain);
  }

  private deliver(entry: LogEntry): void {
    const requestId = entry.tf_req_id;
    const call = typeof requestId === "string" ? this.byRequest(entry, requestId) : this.byHeading(entry);
    const [anyCall] = this.calls;
    (call ?? anyCall)?.onLog?.(entry, call !== undefined);
  }

  /** The provider makes up a request id for each call. The first entry that tells which call that is binds the two. */
  private byRequest(entry: LogEntry, requestId: string): WatchedCall | undefined {
    if (entry.tf_rpc !== "ApplyResourceChange") return undefined;
    const candidates: WatchedCall[] = [];
    for (const call of this.calls) {
      if (call.requestId === requestId) return call;
      if (call.requestId === undefined && call.type === entry.tf_resource_type) candidates.push(call);
    }
    const call = only(candidates) ?? only(candidates.filter(({ id }) => isAbout(entry, id)));
    if (call) call.requestId = requestId;
    return call;
  }

  /** An entry from Go's plain logger has only its text. A response's body may name other objects; its URL does not. */
  private byHeading(entry: LogEntry): WatchedCall | undefined {
    const message = entry["@message"];
    if (typeof message !== "string") return undefined;
    const heading = message.split("\n", 2).join("\n").toLowerCase();
    return only([...this.calls].filter(({ id }) => id?.startsWith("/") && mentions(heading, id.toLowerCase())));
  }
}

function isAbout(entry: LogEntry, id: string | undefined): boolean {
  return Object.entries(entry).some(
    ([field, value]) => typeof value === "string" && !field.startsWith("http.response") && mentions(value, id),
  );
}
