// Finds the objects that keep others working, and so must outlast them.
import type { ProviderSource } from "../../addresses/provider.js";
import { reachable } from "../../base/graphs.js";
import { append, groupBy } from "../../base/maps.js";
import type { Value } from "../../values/value.js";
import { pathsFor, textsAt } from "../attributes.js";
import type { AttributePath, Cloud, PathsByType, SupportRule } from "../cloud.js";
import { cloudOf } from "../tables/registry.js";
import { enclosingIds, normalizeId, ownIds } from "./ids.js";

export type SupportCandidate = Readonly<{ key: string; source: ProviderSource; type: string; value: Value }>;

/** Every supporter is deleted after every user, and after all that is managed through one of the hosts. */
export type Support = Readonly<{
  how: string;
  supporters: readonly string[];
  users: readonly string[];
  hosts: readonly string[];
}>;

function applyRule(cloud: Cloud, rule: SupportRule, objects: readonly SupportCandidate[]): Support[] {
  const keysAt = (value: Value, path: AttributePath): string[] =>
    textsAt(value, path).map((text) => cloud.supportKey?.(text) ?? text);
  const index = (table: PathsByType | undefined, among: readonly SupportCandidate[]): Map<string, string[]> => {
    const groups = new Map<string, string[]>();
    for (const { key, type, value } of among) {
      for (const path of pathsFor(table, type)) for (const shared of keysAt(value, path)) append(groups, shared, key);
    }
    return groups;
  };

  const supporters = index(rule.supporters, objects);
  if (supporters.size === 0) return [];
  const passesTo = new Map<string, string[]>();
  for (const { type, from, to } of rule.links ?? []) {
    for (const { value } of objects.filter((object) => object.type === type)) {
      for (const start of keysAt(value, from)) for (const end of keysAt(value, to)) append(passesTo, start, end);
    }
  }
  const isPassive = (type: string): boolean =>
    pathsFor(rule.supporters, type).length > 0 || (rule.links ?? []).some((link) => link.type === type);
  const users = index(
    rule.users,
    objects.filter(({ type }) => rule.users?.[type] !== undefined || !isPassive(type)),
  );
  const hosts = index(rule.hosts, objects);

  return [...supporters].map(([shared, keys]) => {
    const reached = reachable([shared], (key) => passesTo.get(key));
    const gather = (groups: Map<string, string[]>): string[] => [
      ...new Set([...reached].flatMap((key) => groups.get(key) ?? [])),
    ];
    return { how: rule.how, supporters: [...new Set(keys)], users: gather(users), hosts: gather(hosts) };
  });
}

/** Where ids nest, an object goes before the one that it lies inside, and a lock before all that it covers. */
function nesting(cloud: Cloud, objects: readonly SupportCandidate[]): Support[] {
  if (!cloud.ids?.nested) return [];
  const owners = new Map<string, string[]>();
  const locks = new Map<string, string[]>();
  for (const { key, source, type, value } of objects) {
    for (const id of ownIds(source, type, value)) append(owners, id, key);
    for (const path of pathsFor(cloud.locks, type)) {
      for (const scope of textsAt(value, path)) append(locks, normalizeId(scope), key);
    }
  }

  // What lies in a container has a stronger order already.
  const containers = new Set(
    cloud.relations?.contains?.flatMap((rule) => objects.flatMap(({ type, value }) => rule.containers(type, value))),
  );
  const inside = new Map<string, string[]>();
  const locked = new Map<string, string[]>();
  for (const { key, type, value } of objects) {
    const [id] = textsAt(value, "id");
    if (id === undefined) continue;
    // An id that joins two others lies where the first does.
    const [first = id] = id.split("|");
    const parents = enclosingIds(first);
    const parent = parents.find((candidate) => owners.has(candidate));
    if (parent !== undefined && !containers.has(parent)) append(inside, parent, key);
    if (pathsFor(cloud.locks, type).length > 0) continue;
    for (const scope of [normalizeId(first), ...parents]) if (locks.has(scope)) append(locked, scope, key);
  }
  const support = (how: string, supporters: string[] = [], users: string[] = []): Support => ({
    how,
    supporters,
    users,
    hosts: [],
  });
  return [
    ...[...inside].map(([id, keys]) => support("it lies inside", owners.get(id), keys)),
    ...[...locked].map(([id, keys]) => support("nothing under a lock can be deleted", keys, locks.get(id))),
  ];
}

function findWith(
  objects: Iterable<SupportCandidate>,
  find: (cloud: Cloud, own: readonly SupportCandidate[]) => Support[],
): Support[] {
  return [...groupBy(objects, ({ source }) => cloudOf(source))]
    .flatMap(([cloud, own]) => (cloud ? find(cloud, own) : []))
    .filter(({ users, hosts }) => users.length + hosts.length > 0);
}

export function findSupports(objects: Iterable<SupportCandidate>): Support[] {
  return findWith(objects, (cloud, own) => [
    ...nesting(cloud, own),
    ...(cloud.supports ?? []).flatMap((rule) => applyRule(cloud, rule, own)),
  ]);
}

export function findSafeguards(objects: Iterable<SupportCandidate>): Support[] {
  return findWith(objects, (cloud, own) => (cloud.safeguards ?? []).flatMap((rule) => applyRule(cloud, rule, own)));
}
