// Sets apart the deletes after which the object is still there, because its own arguments say so.
import { textAt } from "../../clouds/attributes.js";
import { leftAlive } from "../../clouds/rules/left-alive.js";
import { isDeleting, type Change } from "../plan.js";

export function markLeftAlive(changes: readonly Change[]): Change[] {
  let deletedIds: Set<string | undefined> | undefined;
  const isDeleted = (id: string): boolean => {
    deletedIds ??= new Set(
      changes
        .filter((change) => isDeleting(change) && !leftAlive(change.address.type, change.before))
        .map(({ before }) => textAt(before, "id")),
    );
    return deletedIds.has(id);
  };
  return changes.map((change) => {
    if (!isDeleting(change) || change.goesWith) return change;
    const left = leftAlive(change.address.type, change.before);
    return !left || (left.partOf && isDeleted(left.partOf)) ? change : { ...change, leftAlive: left.because };
  });
}
