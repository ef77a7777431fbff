// The edges that are read off the objects' attributes.
import type { Plan } from "../plan/plan.js";
import { goesLast, type Draft, type Parts } from "./draft.js";
import { IdIndex } from "./ids.js";
import { priorObjects, supportGroups, type Prior } from "./objects.js";

export function addInferredEdges(draft: Draft, plan: Plan): void {
  if (!draft.deletesAny) return;
  const priors = priorObjects(plan);

  for (const { how, users, supporters } of supportGroups(priors)) {
    const partsOf = (group: readonly Prior[]): Parts[] => group.flatMap(({ position }) => draft.parts[position] ?? []);
    draft.join("supports", [partsOf(users), "deletes"], [partsOf(supporters), "deletes"], { kind: "supports", how });
  }

  const ids = new IdIndex(priors);
  for (const holder of priors) {
    const parts = draft.parts[holder.position];
    if (!parts?.place) continue;
    const goesEarly = parts.drop?.kind === "delete" && !goesLast(parts.change);
    for (const { held, path } of draft.keptForRetry.has(parts.change) ? [] : ids.heldBy(holder)) {
      const { place, make } = draft.parts[held.position] ?? {};
      draft.add("holds-id", parts.place.id, place?.id, { kind: "holds-id", path });
      // A cloud may refuse to change an object while its holder is being deleted, and an update is not retried.
      if (goesEarly && make?.kind === "update")
        draft.add("holds-id", parts.place.id, make.id, { kind: "holds-id", path });
    }
    if (parts.make?.kind !== "update") continue;
    for (const { held, path } of ids.droppedBy(holder, parts.change.after)) {
      const drop = draft.parts[held.position]?.drop;
      if (drop?.kind === "delete") draft.add("lets-go", parts.make.id, drop.id, { kind: "lets-go", path });
    }
  }
}
