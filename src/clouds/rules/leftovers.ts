// What is known of a provider's leftovers: its table, or else what its schema says.
import type { ProviderSource } from "../../addresses/provider.js";
import { memoised } from "../../base/maps.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { mapChildren, walk } from "../../values/inspect.js";
import { fromPlain } from "../../values/plain.js";
import type { Value } from "../../values/value.js";
import { isOneOf, pathsFor, textAt, textMapAt, textsAt } from "../attributes.js";
import type { Leftovers, Tags } from "../leftovers.js";
import { cloudOf } from "../tables/registry.js";
import { isBackReference, normalizeId, ownIds } from "./ids.js";

const TAG_ATTRIBUTES = ["tags", "labels"];

function tagsOf(value: Value): Tags {
  return Object.fromEntries(TAG_ATTRIBUTES.flatMap((name) => Object.entries(textMapAt(value, name))));
}

/** Nothing is known of what these objects hold, so only a typed tag or an unanswered create has one deleted. */
const fromSchema = memoised((schema: ProviderSchema): Leftovers => {
  const types = schema.listNames();
  const hasTagsOf = (type: string): boolean =>
    TAG_ATTRIBUTES.some((name) => schema.resource("managed", type)?.block.attributes.get(name)?.type.kind === "map");
  return {
    types,
    tagsOf,
    byTags: () => types.filter(hasTagsOf).map((finds) => ({ kind: "list", finds, arguments: {} })),
    trails: [],
    gone: /\bnot ?found\b|does not exist/i,
    isIdle: {},
    running: [],
    holdingData: ["*"],
    claims: /^$/,
  };
});

export function leftoversOf(source: ProviderSource, schema: ProviderSchema): Leftovers {
  return cloudOf(source)?.leftovers ?? fromSchema(schema);
}

/** Two records that share one of these are taken for one object. To err that way only spares it. */
export function namesOf(source: ProviderSource, type: string, value: Value): string[] {
  const cloud = cloudOf(source);
  const where = (cloud?.lookupsInherit ?? []).flatMap((name) => textAt(value, name) ?? []);
  return [
    ...textsAt(value, "id").map((id) => [type, id, ...where].join(" ")),
    ...ownIds(source, type, value),
    ...[cloud?.ids?.unique?.(type, value) ?? []].flat(),
    ...(cloud?.leftovers?.names?.(type, value) ?? []),
  ];
}

/** The ids of what comes and goes with the object. */
export function partsOf(source: ProviderSource, type: string, value: Value): string[] {
  return pathsFor(cloudOf(source)?.leftovers?.parts, type).flatMap((path) => textsAt(value, path).map(normalizeId));
}

/** The ids in an object's attributes by which it holds others. */
export function heldIds(source: ProviderSource, type: string, value: Value): string[] {
  const shape = cloudOf(source)?.ids?.shape;
  const ids: string[] = [];
  if (!shape) return ids;
  walk(value, (part, path) => {
    if (part.kind !== "string" || part.value === "" || !shape.test(part.value)) return;
    if (!isBackReference(source, type, path)) ids.push(normalizeId(part.value));
  });
  return ids;
}

/** An import cannot tell what the object's owner asked for, so its delete gets the gentlest settings. */
export function asImported(source: ProviderSource, type: string, value: Value): Value {
  const cloud = cloudOf(source);
  const snapshots = cloud?.guards?.filter((guard) => guard.kind === "final-snapshot" && isOneOf(guard.types, type));
  const given = new Map<string, unknown>([
    ...Object.entries(cloud?.leftovers?.importDefaults?.[type] ?? {}),
    ...(snapshots ?? []).map(({ attribute }) => [attribute, false] as const),
  ]);
  return mapChildren(value, (old, name) => (given.has(String(name)) ? fromPlain(given.get(String(name))) : old));
}
