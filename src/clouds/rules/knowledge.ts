// What the engine may ask about a provider without calling it. An unknown provider gets a neutral answer.
import type { ProviderSource } from "../../addresses/provider.js";
import type { LogEntry } from "../../providers/provider.js";
import type { Value } from "../../values/value.js";
import { isOneOf, textAt } from "../attributes.js";
import type { LogEvent } from "../cloud.js";
import type { ConnectionFile } from "../scope-inputs.js";
import { cloudOf } from "../tables/registry.js";
import { FILE_WRITERS, SERVERS } from "../tables/servers.js";
import type { Verdict } from "../verdict.js";
import { classifyError } from "./errors.js";

/** Whether the provider calls a service whose ids and errors are in the tables. */
export function isKnownCloud(source: ProviderSource): boolean {
  return cloudOf(source)?.remote ?? false;
}

/** Whether state leaves unsaid whose the provider's objects are, so that one object may have to vouch for the others. */
export function needsWitness(source: ProviderSource): boolean {
  const cloud = cloudOf(source);
  return !cloud?.dimensions || cloud.inputs?.hasNoOwner === true;
}

export function watchesLog(source: ProviderSource): boolean {
  return cloudOf(source)?.readLog !== undefined;
}

/** The provider setting that turns off its own retries, where rewild cannot see them. */
export function retriesOffBy(source: ProviderSource): string | undefined {
  return cloudOf(source)?.retriesOffBy;
}

/** After any other answer a provider either gives up by itself or carries on, as with "not found". */
const RETRIED: ReadonlySet<Verdict> = new Set(["blocked", "transient", "throttled"]);

export function readLogEntry(source: ProviderSource, entry: LogEntry): LogEvent | undefined {
  const event = cloudOf(source)?.readLog?.(entry);
  return event?.kind === "refused" && !RETRIED.has(classifyError(source, event.text).verdict) ? undefined : event;
}

/** How long the step usually takes for the type. */
export function expectedMs(source: ProviderSource, type: string, stepKind: string): number | undefined {
  const seconds = cloudOf(source)?.seconds?.[type];
  if (!seconds) return undefined;
  if (stepKind === "create") return seconds[0] * 1000;
  return stepKind === "delete" ? seconds[1] * 1000 : undefined;
}

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The duration that the object itself states for the step. */
export function hintedMs(source: ProviderSource, type: string, stepKind: string, value: Value): number | undefined {
  const attributes = cloudOf(source)?.statedDurations?.[type];
  if (!attributes || (stepKind !== "create" && stepKind !== "delete")) return undefined;
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(textAt(value, attributes[stepKind]) ?? "") ?? [];
  const scale = UNIT_MS[unit];
  return scale === undefined ? undefined : Number(amount) * scale;
}

/** The provider settings that say where its service is, as attribute names without list indexes. */
export function endpointSettings(source: ProviderSource): readonly (readonly string[])[] {
  const cloud = cloudOf(source);
  return (cloud ? (cloud.endpoints ?? []) : ["host", "endpoint", "address", "url"]).map((path) => path.split("."));
}

/** A warning for objects of these types that went with their cluster instead of being deleted one by one. */
export function leftOutside(source: ProviderSource, types: Iterable<string>): string | undefined {
  const rules = cloudOf(source)?.leavesOutside;
  if (!rules) return undefined;
  const present = [...new Set(types)];
  const likely = rules.filter((rule) => present.some((type) => isOneOf(rule.types, type))).map(({ what }) => what);
  const kinds = likely.length > 0 ? likely.join("; ") : "load balancers and volumes";
  return `What they made outside the cluster may still exist, and be billed. Look for ${kinds}.`;
}

/** Whether the provider's objects are nothing but their records, so that none can leak. */
export function livesOnlyInState(source: ProviderSource): boolean {
  return cloudOf(source)?.remote === false;
}

/** Whether deleting an object of the type deletes what other providers made in it. */
export function isServerType(source: ProviderSource, type: string): boolean {
  return isOneOf(cloudOf(source)?.servers ?? SERVERS, type);
}

export function writesFile(type: string): boolean {
  return isOneOf(FILE_WRITERS.types, type);
}

/** The file that an object writes on this machine, if it does. */
export function writtenFile(type: string, value: Value): Readonly<{ path: string; content?: string }> | undefined {
  const path = writesFile(type) ? textAt(value, FILE_WRITERS.path) : undefined;
  return path === undefined ? undefined : { path, content: textAt(value, FILE_WRITERS.content) };
}

export function connectionFileOf(source: ProviderSource): ConnectionFile | undefined {
  return cloudOf(source)?.inputs?.connectionFile;
}
