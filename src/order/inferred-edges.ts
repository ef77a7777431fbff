// The edges that are read off the objects' attributes.
import { IdIndex } from "../plan/ids.js";
import { relatedSupports, supportGroups, type IndexedObject } from "../plan/objects.js";
import { goesLast, type GraphBuilder } from "./builder.js";

export function addInferredEdges(builder: GraphBuilder, priors: readonly IndexedObject[]): void {
  for (const { how, users, supporters } of [...supportGroups(priors), ...relatedSupports(priors)]) {
    const [first, next] = [builder.partsOf(users), builder.partsOf(supporters)];
    builder.join("supports", [first, "deletes"], [next, "deletes"], { kind: "supports", how });
  }

  const ids = new IdIndex(priors);
  for (const holder of priors) {
    const parts = builder.parts[holder.position];
    if (!parts?.place) continue;
    const goesEarly = parts.drop?.kind === "delete" && !goesLast(parts.change);
    for (const { held, path } of builder.keptForRetry.has(parts.change) ? [] : ids.heldBy(holder)) {
      const { place, make } = builder.parts[held.position] ?? {};
      builder.add("holds-id", parts.place.id, place?.id, { kind: "holds-id", path });
      // A cloud may refuse to change an object while its holder is being deleted, and an update is not retried.
      if (goesEarly && make?.kind === "update")
        builder.add("holds-id", parts.place.id, make.id, { kind: "holds-id", path });
    }
    if (parts.make?.kind !== "update") continue;
    for (const { held, path } of ids.droppedBy(holder, parts.change.after)) {
      const drop = builder.parts[held.position]?.drop;
      if (drop?.kind === "delete") builder.add("lets-go", parts.make.id, drop.id, { kind: "lets-go", path });
    }
  }
}
