import { append } from "../base/maps.js";
import { IdIndex } from "./ids.js";
import { priorObjects, type IndexedObject } from "./objects.js";
import type { Plan } from "./plan.js";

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
