import { formatConfigResource, formatModule, type ModuleAddress } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { append, getOrCreate, groupBy } from "../base/maps.js";
import type { Supporting } from "../clouds/relations.js";
import { matchRules, type RuleMatch } from "../clouds/rules/relations.js";
import { findSupports } from "../clouds/rules/supports.js";
import type { Need } from "../references/dependencies.js";
import { IdIndex, type Existing } from "./ids.js";
import type { Change, Plan } from "./plan.js";

/** A managed object in state. `position` is its change's among the plan's, or -1 when `-target` left it out. */
export type IndexedObject = Existing &
  Readonly<{
    provider: ProviderAddress;
    dependencies: readonly string[];
    change: Change | undefined;
    position: number;
  }>;

type PriorParts = Pick<Plan, "changes" | "priorState" | "priorValues" | "schemas" | "sweep">;

export function priorObjects({ changes, priorState, priorValues, schemas, sweep }: PriorParts): IndexedObject[] {
  const priors: IndexedObject[] = [];
  for (const [position, change] of changes.entries()) {
    const { key, address, prior, schema, before: value } = change;
    if (!prior || address.mode !== "managed") continue;
    const { provider, dependencies } = prior;
    const { source } = provider;
    priors.push({ key, address, provider, source, block: schema.block, value, dependencies, change, position });
  }
  if (!sweep && priors.length === priorState.objects.size) return priors;

  const planned = new Set(priors.map(({ key }) => key));
  for (const [key, { address, provider, dependencies }] of priorState.objects) {
    const value = address.mode === "managed" && !planned.has(key) ? priorValues.get(key) : undefined;
    if (!value) continue;
    const { source } = provider;
    const block = schemas.get(source)?.resource("managed", address.type)?.block;
    priors.push({ key, address, provider, source, block, value, dependencies, change: undefined, position: -1 });
  }
  return priors;
}

/** The instances of one resource that a need stands for. Every need that means the same ones gets the same array. */
export type Instances<T> = readonly T[];

type Resource<T> = { module: ModuleAddress; all: T[]; byPrefix?: Map<string, T[]>[] };

/** Finds objects by the resource that configuration and state name. */
export class ResourceIndex<T extends Pick<Existing, "address"> & { change?: Change | undefined }> {
  private readonly resources = new Map<string, Resource<T>>();
  /** State goes on recording a moved resource under its old name. */
  private readonly renamed = new Map<string, Set<string>>();

  constructor(items: Iterable<T>) {
    for (const item of items) {
      const name = formatConfigResource(item.address);
      getOrCreate(this.resources, name, () => ({ module: item.address.module, all: [] })).all.push(item);
      const previous = item.change?.previousAddress && formatConfigResource(item.change.previousAddress);
      if (previous && previous !== name) getOrCreate(this.renamed, previous, () => new Set()).add(name);
    }
  }

  /** What a need means to a dependant in this module instance. */
  find({ resource, depth }: Need, from: ModuleAddress): Instances<T> | undefined {
    const found = this.resources.get(resource);
    if (!found || depth === 0) return found?.all;
    const prefix = (module: ModuleAddress): string => formatModule(module.slice(0, depth));
    const groups = ((found.byPrefix ??= [])[depth] ??= groupBy(found.all, (item) => prefix(item.address.module)));
    return groups.get(prefix(from));
  }

  /** Recorded dependencies as needs. They stay inside an instance of a module unless today's configuration reaches across. */
  recorded(dependencies: readonly string[], from: ModuleAddress, today: readonly Need[]): Need[] {
    const needs: Need[] = [];
    if (dependencies.length === 0) return needs;
    const written = today.length > 0 ? new Map(today.map((need) => [need.resource, need])) : undefined;
    const add = (resource: string): void => {
      const module = this.resources.get(resource)?.module;
      if (!module) return;
      let depth = 0;
      while (depth < from.length && from[depth]?.name === module[depth]?.name) depth++;
      const need = written?.get(resource);
      needs.push({ resource, depth: Math.min(depth, need?.depth ?? depth), range: need?.range });
    };
    for (const resource of dependencies) {
      add(resource);
      this.renamed.get(resource)?.forEach(add);
    }
    return needs;
  }
}

export type SupportGroup = Readonly<{
  how: string;
  users: readonly IndexedObject[];
  supporters: readonly IndexedObject[];
}>;

/** What keeps what working. All that lives inside a cluster counts among the cluster's users. */
export function supportGroups(
  priors: readonly IndexedObject[],
  find: typeof findSupports = findSupports,
): SupportGroup[] {
  const supports = find(priors.map(({ key, source, address, value }) => ({ key, source, type: address.type, value })));
  if (supports.length === 0) return [];
  const byKey = new Map(priors.map((prior) => [prior.key, prior]));
  const named = (keys: readonly string[]): IndexedObject[] => keys.flatMap((key) => byKey.get(key) ?? []);
  const inside = supports.some(({ hosts }) => hosts.length > 0) ? contents(priors) : undefined;
  return supports.map(({ how, users, supporters, hosts }) => {
    const hosted = named(hosts).flatMap((host) => inside?.get(host) ?? []);
    const supporting = new Set(named(supporters));
    const using = [...new Set([...named(users), ...hosted])].filter((user) => !supporting.has(user));
    return { how, users: using, supporters: [...supporting] };
  });
}

/** The same, by the relations that reach across providers. */
export function relatedSupports(priors: readonly IndexedObject[]): SupportGroup[] {
  const matches = (side: "users" | "hosts"): RuleMatch<Supporting, IndexedObject>[] =>
    matchRules(
      priors,
      ({ supports }) => supports,
      (rule) => [rule.supporters, rule[side]],
    );
  const hosting = matches("hosts");
  const inside = hosting.length > 0 ? contents(priors) : undefined;
  const hosted = hosting.map((one) => ({ ...one, others: one.others.flatMap((host) => inside?.get(host) ?? []) }));
  return [...matches("users"), ...hosted].map(({ rule, anchors, others }) => {
    const supporting = new Set(anchors);
    return { how: rule.how, supporters: anchors, users: [...new Set(others)].filter((user) => !supporting.has(user)) };
  });
}

/** For each object, those whose provider's settings come from it. */
function contents(priors: readonly IndexedObject[]): Map<IndexedObject, IndexedObject[]> {
  const index = new ResourceIndex(priors);
  const inside = new Map<IndexedObject, IndexedObject[]>();
  for (const prior of priors) {
    for (const need of prior.change?.providerNeeds ?? []) {
      for (const host of index.find(need, prior.address.module) ?? []) append(inside, host, prior);
    }
  }
  return inside;
}

export type Holder = Readonly<{ key: string; path: string }>;

/** The objects in state that hold an object's id. Nothing is indexed until the first question. */
export function holdersOf(plan: Plan): (key: string) => readonly Holder[] {
  let holders: Map<string, Holder[]> | undefined;
  return (key) => (holders ??= indexHolders(plan)).get(key) ?? [];
}

function indexHolders(plan: Plan): Map<string, Holder[]> {
  const priors = priorObjects(plan);
  const ids = new IdIndex(priors);
  const holders = new Map<string, Holder[]>();
  for (const holder of priors) {
    for (const { held, path } of ids.heldBy(holder)) append(holders, held.key, { key: holder.key, path });
  }
  return holders;
}

/** The object in state that an id names, itself or a part of it. Nothing is indexed until the first question. */
export function keyOfId(plan: Plan): (id: string) => string | undefined {
  let ids: IdIndex<IndexedObject> | undefined;
  return (id) => (ids ??= new IdIndex(priorObjects(plan))).find(id)?.key;
}
