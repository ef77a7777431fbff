// Keeps a plan from deleting an object that another address still manages.
import { formatInstance } from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import { problem, warning, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { matches } from "../../prior/selection.js";
import { duplicatesIn, type Duplicate } from "../duplicates.js";
import type { Change, Plan } from "../plan.js";

function describeDoubt({ key, address, range }: Change, { of }: Duplicate): Diagnostic {
  const detail =
    `The plan would delete ${key}. ${of} stays and has the same id, and nothing tells the two apart. ` +
    "Nothing was changed.";
  const doubt = { ...problem("duplicate-record", "Two addresses may hold one object", detail, range), address: key };
  const named = formatInstance(address);
  const forgetting = withNext(doubt, "If they are one object, drop the old record", "state", "rm", named);
  return withNext(forgetting, "If they are two", "apply", `-unprotect=${named}`);
}

/** A delete becomes a forget. A replacement stays one, and its delete drops only the record when its turn comes. */
export function withoutDuplicateDeletes(
  plan: Plan,
  unprotected: readonly Target[],
): Readonly<{ plan: Plan; found: Diagnostic[] }> {
  const duplicates = duplicatesIn(plan);
  const found: Diagnostic[] = [];
  if (duplicates.size === 0) return { plan, found };
  // Lifting the guards of a whole module says nothing about whether two of its records are one object.
  const named = unprotected.filter(({ resource }) => resource);
  const changes = plan.changes.map((change): Change => {
    const duplicate = duplicates.get(change.key);
    if (!duplicate || change.goesWith) return change;
    if (!duplicate.isCertain) {
      if (!matches(named, change.address)) found.push(describeDoubt(change, duplicate));
      return change;
    }
    const detail = `${duplicate.of} stays and holds the same object, so only the record of ${change.key} is dropped.`;
    found.push(warning("duplicate-record", "Two addresses hold one object", detail, change.range));
    if (change.action !== "delete") return change;
    const {
      plannedPrivate,
      leftAlive,
      lifts,
      takenAlong,
      unread,
      unprotected: _lifted,
      goesWith,
      leftover,
      ...rest
    } = change;
    return { ...rest, action: "forget", provisioned: undefined, invocations: undefined };
  });
  return { plan: { ...plan, changes }, found };
}
