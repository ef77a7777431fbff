// Puts the tables' relations to a set of objects.
import { formatProvider, type ProviderAddress, type ProviderSource } from "../../addresses/provider.js";
import { append, getOrCreate, groupBy } from "../../base/maps.js";
import type { Value } from "../../values/value.js";
import { pathsFor, textAt } from "../attributes.js";
import type { Inventory, Keys, Relations } from "../relations.js";
import { cloudOf } from "../tables/registry.js";

export type Relatable = Readonly<{ provider: ProviderAddress; address: Readonly<{ type: string }>; value: Value }>;

export const relationsOf = (source: ProviderSource): Relations | undefined => cloudOf(source)?.relations;

export const keysOf = (keys: Keys | undefined, { address, value }: Relatable): readonly string[] =>
  keys?.(address.type, value) ?? [];

/** The objects by the relations that they share, which may reach across providers. */
export function byRelations<T extends Relatable>(objects: Iterable<T>): Map<Relations, T[]> {
  const families = new Map<Relations, T[]>();
  for (const object of objects) {
    const relations = relationsOf(object.provider.source);
    if (relations) append(families, relations, object);
  }
  return families;
}

/** Each of `others` is related to each of `anchors`, through this key. */
export type Match<Anchor, Other = Anchor> = Readonly<{ key: string; anchors: readonly Anchor[]; others: Other[] }>;

/**
 * Names repeat from one cluster or server to the next. So an object is matched with the anchors that come through its
 * own provider configuration, and with all that have the key only where there are none of those.
 */
export function match<Anchor extends Relatable, Other extends Relatable>(
  [anchors, anchorKeys]: readonly [Iterable<Anchor>, (anchor: Anchor) => readonly string[]],
  [others, otherKeys]: readonly [Iterable<Other>, (other: Other) => readonly string[]],
): Match<Anchor, Other>[] {
  const byKey = new Map<string, Anchor[]>();
  for (const anchor of anchors) for (const key of new Set(anchorKeys(anchor))) append(byKey, key, anchor);
  if (byKey.size === 0) return [];

  const byProvider = new Map<string, Map<string, Anchor[]>>();
  const matches = new Map<readonly Anchor[], Match<Anchor, Other>>();
  for (const other of others) {
    for (const key of new Set(otherKeys(other))) {
      const all = byKey.get(key);
      if (!all) continue;
      const near = getOrCreate(byProvider, key, () => groupBy(all, ({ provider }) => formatProvider(provider)));
      const chosen = near.get(formatProvider(other.provider)) ?? all;
      getOrCreate(matches, chosen, () => ({ key, anchors: chosen, others: [] })).others.push(other);
    }
  }
  return [...matches.values()];
}

export type RuleMatch<Rule, T> = Match<T> & Readonly<{ rule: Rule }>;

/** Every match of one kind of rule. `sides` gives the keys of a rule's anchors and of its others. */
export function matchRules<Rule, T extends Relatable>(
  objects: Iterable<T>,
  rulesOf: (relations: Relations) => readonly Rule[] | undefined,
  sides: (rule: Rule) => readonly [anchors: Keys, others: Keys | undefined],
): RuleMatch<Rule, T>[] {
  return [...byRelations(objects)].flatMap(([relations, own]) =>
    (rulesOf(relations) ?? []).flatMap((rule) => {
      const [anchors, others] = sides(rule);
      const found = match<T, T>([own, (one) => keysOf(anchors, one)], [own, (one) => keysOf(others, one)]);
      return found.map((one) => ({ ...one, rule }));
    }),
  );
}

/** `isCertain`: the table says that no other object can have this name at the same time. */
export type TakenName = Readonly<{ name: string; isCertain: boolean }>;

/** What providers without a table most often call the name of an object. */
const USUAL_NAMES = ["name", "filename"];

/** The name that an object takes up, in a form that is known before it is created. */
export function takenName(object: Relatable): TakenName | undefined {
  const { provider, address, value } = object;
  const cloud = cloudOf(provider.source);
  if (cloud?.remote === false) return undefined;
  const { names, namedWithin, namedBy, normalize = (text: string): string => text } = cloud?.relations ?? {};
  if (names && !namedWithin) return keysOf(names, object).map((name) => ({ name, isCertain: true }))[0];

  const [own] = [...pathsFor(namedBy, address.type), ...USUAL_NAMES].flatMap((path) => textAt(value, path) ?? []);
  if (own === undefined) return undefined;
  const within = (namedWithin ?? []).map((path) => textAt(value, path));
  return { name: normalize(JSON.stringify([address.type, own, ...within])), isCertain: false };
}

export function inventoryOf({ provider, address, value }: Relatable): Inventory | undefined {
  return relationsOf(provider.source)?.inventories?.find(({ applies }) => applies(address.type, value));
}
