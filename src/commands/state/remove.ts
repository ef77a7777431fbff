import { problem, raise, withNext } from "../../base/diagnostic.js";
import { markReleased } from "../../inventory/forgotten.js";
import { spareRecords } from "../../inventory/leftovers/traces.js";
import { parseTarget } from "../../lang/parse-address.js";
import { editState, requireState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { keyOf } from "../../state/state.js";
import { instanceNames, objectsAt } from "./list.js";

export type RemoveStateOptions = StackOptions & Readonly<{ addresses: readonly string[]; dryRun?: boolean }>;

/** Forgets objects without deleting them. */
export function removeState(request: Request<RemoveStateOptions>): Promise<{ removed: string[] }> {
  const { addresses, dryRun = false } = request;
  const targets = addresses.map(parseTarget);
  const rules = { operation: "state-rm", dryRun, datedBackup: true };
  return editState(openStack(request), rules, (session) => {
    const state = requireState(session);
    const objects = targets.flatMap((target) => objectsAt(state, target));
    if (objects.length === 0 && !dryRun) {
      const unmatched = problem("invalid-address", "Invalid target address", "No object in state matches.");
      raise(withNext(unmatched, "To see what it holds, run", "state", "list"));
    }
    const entries = [...markReleased(objects, true).entries, ...spareRecords(objects).entries];
    session.record({ remove: objects.map(keyOf), entries });
    return { removed: instanceNames(objects) };
  });
}
