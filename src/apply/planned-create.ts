// What the stored state says of a create before it is sent.
import { formatProvider } from "../addresses/provider.js";
import { getOrCreate } from "../base/maps.js";
import type { ProviderClient } from "../clients/client.js";
import type { Tags } from "../clouds/leftovers.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { cloudOf } from "../clouds/tables/registry.js";
import { isRecord } from "../config/json.js";
import { connectionTo, Finder, NAMING_LIMIT_MS } from "../inventory/leftovers/finder.js";
import { isNameOrTags } from "../inventory/leftovers/matching.js";
import { placeOf } from "../inventory/leftovers/place.js";
import type { Step } from "../order/graph.js";
import type { Change } from "../plan/plan.js";
import type { Secrets } from "../secrets/secrets.js";
import type { PlannedCreate } from "../state/unknown-creates.js";
import { walk } from "../values/inspect.js";
import { toPlain } from "../values/plain.js";
import { markBySchema } from "../values/schema.js";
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

/** Whether a name or a tag is left out, so that the rest could match a neighbour's object. */
function hidesName(planned: Value, secrets: Secrets): boolean {
  const parts = isMapping(planned) ? [...planned.entries].filter(([name]) => isNameOrTags(name)) : [];
  let hides = false;
  for (const [, part] of parts) {
    walk(part, (each) => void (hides ||= each.marks !== 0 || (each.kind === "string" && secrets.isIn(each.value))));
  }
  return hides;
}

/** `isEarly` says that some of the configuration is not known yet. */
export function plannedCreate(change: Change, planned: Value, secrets: Secrets, isEarly = false): PlannedCreate {
  const { address, provider, schema } = change;
  const marked = markBySchema(planned, schema.block);
  const known = knownPart(marked, secrets);
  const isVague = isEarly || hidesName(marked, secrets);
  return { address, provider, arguments: isRecord(known) ? known : {}, isVague };
}

/** Where each provider that creates is signed in, so that a later search for an unanswered create looks there. */
export class CreatePlaces {
  readonly #asked = new Map<ProviderClient, Promise<void>>();
  readonly #known = new Map<string, Tags | undefined>();

  learn(client: ProviderClient): Promise<void> | undefined {
    if (!cloudOf(client.address.source)?.leftovers) return undefined;
    return getOrCreate(this.#asked, client, async () => {
      this.#known.set(client.providerKey, await placeOf(new Finder(await connectionTo(client), NAMING_LIMIT_MS)));
    });
  }

  add(create: PlannedCreate): PlannedCreate {
    const place =
      this.#known.size > 0 && create.provider ? this.#known.get(formatProvider(create.provider)) : undefined;
    return place ? { ...create, place } : create;
  }
}
