// Some objects cannot even be asked about once what they need is gone. The provider then gives an error for "gone".
import { isOneOf, textsAt } from "../../clouds/attributes.js";
import type { Vanishing } from "../../clouds/relations.js";
import { relationsOf } from "../../clouds/rules/relations.js";
import { entryOf, isMapping, isSequence, type Value } from "../../values/value.js";
import type { ProviderClient } from "../client.js";
import { Lister } from "../queries.js";
import type { Reading } from "../reading.js";
import { textOfFailure, type Failure } from "../replies.js";
import type { ScopeProof } from "../scope/proof.js";

function rulesFor({ address }: ProviderClient, type: string): Vanishing[] {
  return relationsOf(address.source)?.vanishings?.filter(({ types }) => isOneOf(types, type)) ?? [];
}

/** What a call that failed says of the object. */
export async function reconsider(
  client: ProviderClient,
  { type, value, proof }: Readonly<{ type: string; value: Value; proof?: ScopeProof }>,
  failure: Failure,
): Promise<Exclude<Reading, { kind: "present" }>> {
  for (const rule of rulesFor(client, type)) {
    const queries = "unlessFound" in rule && rule.error.test(textOfFailure(failure)) ? rule.unlessFound(value) : [];
    if (queries.length === 0) continue;
    const { status, items } = await new Lister(client, "with retries").list(queries);
    if (status !== "complete" || items.length > 0) continue;
    return client.judgeAbsence(proof);
  }
  return { kind: "failed", failure };
}

/** For a delete that failed since a part of the object is gone: the rest of it, or "nothing". */
export function withoutVanishedPart(
  client: ProviderClient,
  type: string,
  value: Value,
  failure: Failure,
): Value | "nothing" | undefined {
  for (const rule of rulesFor(client, type)) {
    if (!("partOf" in rule) || !isMapping(value)) continue;
    const missing = rule.error.exec(textOfFailure(failure))?.[1];
    const parts = entryOf(value, rule.partOf);
    if (missing === undefined || !parts || !isSequence(parts) || !textsAt(value, rule.partOf).includes(missing))
      continue;
    const items = parts.items.filter((part) => part.kind !== "string" || part.value !== missing);
    // An empty set may mean all there are, so it is never sent.
    if (items.length === 0) return "nothing";
    return { ...value, entries: new Map(value.entries).set(rule.partOf, { ...parts, items }) };
  }
  return undefined;
}
