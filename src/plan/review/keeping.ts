import { append } from "../../base/maps.js";
import { findSafeguards } from "../../clouds/rules/supports.js";
import type { Need } from "../../references/dependencies.js";
import { IdIndex } from "../ids.js";
import {
  priorObjects,
  relatedSupports,
  ResourceIndex,
  supportGroups,
  type IndexedObject,
  type SupportGroup,
} from "../objects.js";
import { deletes, type Kept, type Plan } from "../plan.js";
import { containments, holdings } from "../relations.js";

/** The other deletes that must not run if these objects stay, by key, each with the reason. */
export function neededBy(plan: Plan, keptKeys: Iterable<string>): Map<string, string> {
  const priors = priorObjects(plan);
  const index = new ResourceIndex(priors);
  const ids = new IdIndex(priors);
  const supports = new Map<IndexedObject, SupportGroup[]>();
  const groups = [
    ...supportGroups(priors),
    ...supportGroups(priors, findSafeguards),
    ...relatedSupports(priors),
    ...holdings(priors).map(({ rule, anchors, others }) => ({ how: rule.how, supporters: anchors, users: others })),
  ];
  for (const group of groups) for (const user of group.users) append(supports, user, group);
  const containers = new Map<IndexedObject, (readonly IndexedObject[])[]>();
  for (const group of containments(priors))
    for (const content of group.contents) append(containers, content, group.containers);

  const kept = new Set(keptKeys);
  const staying = new Set(priors.filter(({ key }) => kept.has(key)));
  const reasons = new Map<string, string>();
  const groupsKept = new Set<readonly IndexedObject[]>();
  const keep = (group: readonly IndexedObject[] | undefined, reason: string): void => {
    if (!group || groupsKept.has(group)) return;
    groupsKept.add(group);
    for (const prior of group) {
      if (staying.has(prior)) continue;
      staying.add(prior);
      if (prior.change && deletes(prior.change.action)) reasons.set(prior.key, reason);
    }
  };
  for (const prior of staying) {
    const { key, address, change, dependencies } = prior;
    const keepAll = (needs: readonly Need[] | undefined, reason: string): void => {
      for (const need of needs ?? []) keep(index.find(need, address.module), reason);
    };
    for (const group of containers.get(prior) ?? []) keep(group, `${key} lies in it`);
    keepAll(change?.providerNeeds, `the provider of ${key} is set up from it`);
    keepAll(index.recorded(dependencies, address.module, change?.needs ?? []), `${key} depends on it`);
    keepAll(change?.needs, `${key} depends on it`);
    for (const { supporters, how } of supports.get(prior) ?? []) keep(supporters, `it keeps ${key} working (${how})`);
    for (const { held, path } of ids.heldBy(prior)) keep([held], `${key} holds its id in ${path}`);
  }
  return reasons;
}

/**
 * The plan without the deletes of the protected objects and of what they need; undefined when it cannot do without
 * them. `protections` gives the reason for each, by key.
 */
export function keepProtected(plan: Plan, protections: ReadonlyMap<string, string>): Plan | undefined {
  const reasons = new Map([...protections, ...neededBy(plan, protections.keys())]);
  const kept: Kept[] = [];
  for (const { key, action, goesWith } of plan.changes) {
    const because = reasons.get(key);
    if (because === undefined) {
      // What cannot be reached is dropped only with its holder.
      if (goesWith?.some((holder) => reasons.has(holder))) return undefined;
      continue;
    }
    // Others were planned on a replacement's new values, and what cannot be reached may be going with its holder.
    if (action !== "delete" || goesWith) return undefined;
    kept.push({ key, because });
  }
  return { ...plan, kept, changes: plan.changes.filter(({ key }) => !reasons.has(key)) };
}
