// What the stored state says of a create before it is sent.
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { isRecord } from "../config/json.js";
import type { Step } from "../order/graph.js";
import type { Change } from "../plan/plan.js";
import type { Secrets } from "../secrets/secrets.js";
import type { PlannedCreate } from "../state/unknown-creates.js";
import { toPlain } from "../values/plain.js";
import { markBySchema } from "../values/schema-operations.js";
import { isMapping, isSequence, type Value } from "../values/value.js";

/** A longer text, such as a policy or a script, is not what anyone looks an object up by. */
const LONGEST_TEXT = 1000;

/** Undefined for what is left out. A list keeps all its items or none, since a part of one would match nothing. */
function knownPart(value: Value, secrets: Secrets): unknown {
  if (value.marks) return undefined;
  if (isMapping(value)) {
    const entries = [...value.entries].map(([name, entry]) => [name, knownPart(entry, secrets)] as const);
    const known = entries.filter(
      ([name, part]) => part !== undefined && (value.kind === "object" || !secrets.isIn(name)),
    );
    return known.length > 0 ? Object.fromEntries(known) : undefined;
  }
  if (isSequence(value)) {
    const items = value.items.map((item) => knownPart(item, secrets));
    return items.length === 0 || items.includes(undefined) ? undefined : items;
  }
  if (value.kind === "string")
    return value.value.length > LONGEST_TEXT || secrets.isIn(value.value) ? undefined : value.value;
  return value.kind === "null" || value.kind === "unknown" ? undefined : toPlain(value);
}

/** An object that exists only in state cannot be left behind. */
export function mayLeaveObject({ kind, change }: Step): boolean {
  return kind === "create" && !livesOnlyInState(change.provider.source);
}

export function plannedCreate({ address, provider, schema }: Change, planned: Value, secrets: Secrets): PlannedCreate {
  const known = knownPart(markBySchema(planned, schema.block), secrets);
  return { address, provider, arguments: isRecord(known) ? known : {} };
}
