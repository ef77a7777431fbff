// A provider's log, for `TF_LOG`. Requests and responses hold secrets that rewild has not seen and so cannot take
// out, such as a new password or a signature, so only an entry's first line and a few harmless fields are passed on.
import type { ProviderSource } from "../../addresses/provider.js";
import type { Environment } from "../../config/files.js";
import { parseEntry, PLAIN_LEVEL } from "./calls/call-log.js";
import { LEVELS, requestedLevel } from "./process/environment.js";

export type LogListener = (source: ProviderSource, level: string, message: string) => void;

const HARMLESS_FIELDS = ["tf_rpc", "tf_resource_type", "tf_req_id", "rpc.method", "http.method", "http.status_code"];

/** Where a dumped structure or a URL's query begins. */
const PAYLOAD = /[\n{?].*/s;

function summarise(line: string): Readonly<{ level: string; message: string }> | undefined {
  const { "@level": level, "@message": message, ...fields } = parseEntry(line) ?? {};
  if (typeof level === "string" && typeof message === "string") {
    const shown = HARMLESS_FIELDS.flatMap((name) => (name in fields ? `${name}=${JSON.stringify(fields[name])}` : []));
    return { level, message: [message.replace(PAYLOAD, ""), ...shown].join(" ") };
  }
  const [prefix, plainLevel] = PLAIN_LEVEL.exec(line) ?? [];
  if (!prefix || !plainLevel) return undefined;
  return { level: plainLevel.toLowerCase(), message: line.slice(prefix.length).replace(PAYLOAD, "") };
}

export function debugLog(
  source: ProviderSource,
  env: Environment,
  onLog?: LogListener,
): ((line: string) => void) | undefined {
  const wanted = requestedLevel(env);
  if (!wanted || !onLog) return undefined;
  const hidden = LEVELS.slice(0, LEVELS.indexOf(wanted));
  return (line) => {
    const entry = summarise(line);
    if (entry && !hidden.includes(entry.level)) onLog(source, entry.level, entry.message);
  };
}
