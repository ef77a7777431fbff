// What a person should know before approving deletes: where they happen, what data goes, and which guards are lifted.
import { providerType } from "../addresses/provider.js";
import { getOrCreate, groupBy } from "../base/maps.js";
import { recordView } from "../clients/scope/dimensions.js";
import { isOneOf } from "../clouds/attributes.js";
import type { Dimension, RecordedObject } from "../clouds/cloud.js";
import { DATA_STORES } from "../clouds/tables/data-stores.js";
import { cloudOf } from "../clouds/tables/registry.js";
import { keyOf } from "../state/state.js";
import { isMapping, type Value } from "../values/value.js";
import { isDeleting, type Change, type Plan } from "./plan.js";
import { withCopiesHidden } from "./secret-copies.js";

/** Where objects are in one respect, such as the account. `scopes` is empty when state does not say. */
export type Whereabouts = Readonly<{ provider: string; dimension: string; scopes: readonly string[] }>;

export type Stakes = Readonly<{
  places: readonly Whereabouts[];
  holdingData: readonly Change[];
  /** The changes that lift a guard. */
  unguarded: readonly Change[];
}>;

const HIDDEN = "(sensitive)";

/** A record says where its object is, whether or not the configuration chose that. Null if it should, and does not. */
function scopeIn(dimension: Dimension, object: RecordedObject): string | null | undefined {
  const placement = dimension.place(object);
  if ("scope" in placement) return placement.scope;
  return placement.kind === "unrecorded" ? null : object.text(dimension.name);
}

function isSecretIn(value: Value, text: string): boolean {
  const entries = isMapping(value) ? [...value.entries.values()] : [];
  return entries.some((one) => one.kind === "string" && (one.marks || value.marks) && one.value.includes(text));
}

/** `plan` has its copies of secrets hidden. */
function placesOf(plan: Plan, changes: readonly Change[]): Whereabouts[] {
  const found = new Map<Dimension, { provider: string; scopes: Map<string, boolean> }>();
  for (const { prior, before, provider } of changes) {
    const schema = plan.schemas.get(provider.source);
    const dimensions = cloudOf(provider.source)?.dimensions;
    if (!prior || !schema || !dimensions) continue;
    const object = recordView({ schema }, { ...prior, key: keyOf(prior), configured: () => false });
    for (const dimension of dimensions.filter(({ unlisted }) => !unlisted)) {
      const scope = scopeIn(dimension, object);
      if (scope === undefined) continue;
      const start = { provider: providerType(provider.source), scopes: new Map<string, boolean>() };
      const { scopes } = getOrCreate(found, dimension, () => start);
      if (scope !== null) scopes.set(scope, scopes.get(scope) === true || isSecretIn(before, scope));
    }
  }
  return [...found].map(([{ name }, { provider, scopes }]) => {
    const shown = [...scopes].map(([scope, isSecret]) => (isSecret ? HIDDEN : scope));
    return { provider, dimension: name, scopes: [...new Set(shown)].sort() };
  });
}

export function stakesOf(given: Plan): Stakes {
  const plan = withCopiesHidden(given);
  const managed = plan.changes.filter(({ address }) => address.mode === "managed");
  const doomed = managed.filter(isDeleting);
  return {
    places: placesOf(plan, managed),
    holdingData: doomed.filter(({ address, leftAlive }) => !leftAlive && isOneOf(DATA_STORES, address.type)),
    unguarded: doomed.filter(
      ({ lifts, unprotected, takenAlong }) =>
        unprotected || lifts?.length || takenAlong?.foreign.length || takenAlong?.unlisted,
    ),
  };
}

/** Of many plans, each place once. */
export function mergePlaces(places: readonly Whereabouts[]): Whereabouts[] {
  const groups = groupBy(places, ({ provider, dimension }) => `${provider} ${dimension}`);
  return [...groups.values()].flatMap(([first, ...rest]) =>
    first ? { ...first, scopes: [...new Set([first, ...rest].flatMap(({ scopes }) => scopes))].sort() } : [],
  );
}
