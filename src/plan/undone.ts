// Finds the objects that the plan leaves as they are, although one of its deletes would undo them.
import { byRelations, keysOf, match } from "../clouds/rules/relations.js";
import type { ProviderClients } from "../prior/clients.js";
import { priorObjects, type IndexedObject } from "./objects.js";
import { deletes, type ActionReason } from "./plan.js";
import { findStranded, isSameService, removes, successors } from "./relations.js";
import { markLeftAlive } from "./review/left-alive.js";
import type { PlannedChanges } from "./changes/planned-changes.js";

/** The objects to replace, by key. */
export type Undone = ReadonlyMap<string, ActionReason>;

async function overlapped(clients: ProviderClients, priors: readonly IndexedObject[]): Promise<IndexedObject[]> {
  const found: IndexedObject[] = [];
  for (const [{ overlap }, own] of byRelations(priors)) {
    const matches = match<IndexedObject, IndexedObject>(
      [own.filter(({ change }) => removes(change)), (one) => keysOf(overlap?.undoes, one)],
      [own.filter(({ change }) => change?.action === "no-op"), (one) => keysOf(overlap?.needs, one)],
    );
    for (const { anchors, others } of matches) {
      const providers = [...new Set(anchors.map(({ provider }) => provider))];
      for (const other of others) {
        const shared = await Promise.all(providers.map((one) => isSameService(clients, one, other.provider)));
        if (shared.includes(true)) found.push(other);
      }
    }
  }
  return found;
}

/** Contents are made again only where their container is. Otherwise the review refuses to delete it. */
export async function findUndone(clients: ProviderClients, planned: PlannedChanges): Promise<Undone> {
  const undone = new Map<string, ActionReason>();
  if (!planned.changes.some(({ action }) => deletes(action))) return undone;
  const priors = priorObjects({ ...planned, changes: markLeftAlive(planned.changes) });
  for (const { key } of await overlapped(clients, priors)) undone.set(key, "replace_because_overlap_deleted");
  const successorOf = successors(planned.changes);
  for (const { container, content } of await findStranded(clients, priors)) {
    const isPlanned = content.change?.action === "no-op" || content.change?.action === "update";
    if (isPlanned && container.change?.action !== "create-then-delete" && successorOf(container)) {
      undone.set(content.key, "replace_because_container_replaced");
    }
  }
  return undone;
}
