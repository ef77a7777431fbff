import type { ActionAddress } from "../../addresses/action.js";
import type { Errors } from "../../base/errors.js";
import { byRelations, keysOf, match } from "../../clouds/rules/relations.js";
import type { ProviderClients } from "../../prior/clients.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { planRequested } from "../actions/requested.js";
import { priorObjects, type IndexedObject } from "../objects.js";
import { deletes, type ActionReason, type PlanContents, type PlanMode } from "../plan.js";
import { findStranded, isSameService, removes, successors } from "../relations.js";
import { markLeftAlive } from "../review/left-alive.js";
import { planBuild } from "./build.js";
import { planDestroy } from "./destroy.js";
import type { BuildRequest } from "./planned-values.js";

/** What one kind of planning works out. With errors, it is as far as planning came. */
export type PlannedChanges = PlanContents & Readonly<{ errors: Errors }>;

export type ChangesRequest = Omit<BuildRequest, "refreshOnly" | "undone"> &
  Readonly<{ mode: PlanMode | "refresh"; invoke?: ActionAddress }>;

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

/**
 * The objects that the plan leaves as they are, although one of its deletes would undo them. Contents are made again
 * only where their container is. Otherwise the review refuses to delete it.
 */
async function findUndone(clients: ProviderClients, planned: PlannedChanges): Promise<Undone> {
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

/**
 * What a delete undoes shows only in a whole plan, and replacing it changes what others are planned from. So the plan
 * is made again with those replaced. Each round reads nothing anew, and replaces more than the last.
 */
async function planUntilSettled(reader: PriorReader, request: BuildRequest): Promise<PlannedChanges> {
  const undone = new Map<string, ActionReason>();
  for (;;) {
    const planned = await planBuild(reader, { ...request, undone });
    const known = undone.size;
    if (planned.errors.length > 0) return planned;
    for (const [key, reason] of await findUndone(reader.clients, planned)) undone.set(key, reason);
    if (undone.size === known) return planned;
  }
}

/** The mode picks the changes. In `refresh`, data sources and outputs are as a plan that builds finds them. */
export async function planChanges(reader: PriorReader, request: ChangesRequest): Promise<PlannedChanges> {
  if (request.invoke) return planRequested(reader, request.invoke);
  if (request.mode === "destroy") return planDestroy(reader, request);
  if (request.mode === "normal") return planUntilSettled(reader, { ...request, refreshOnly: false });
  const planned = await planBuild(reader, { ...request, refreshOnly: request.mode === "refresh-only" });
  if (request.mode !== "refresh") return planned;
  const priorState = planned.priorState.clone();
  for (const { key, importing } of planned.changes) if (importing) priorState.objects.delete(key);
  return { ...planned, priorState, changes: [], outputs: planned.outputs.filter(({ after }) => isWhollyKnown(after)) };
}
