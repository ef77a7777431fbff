import { fail } from "../diagnostics/diagnostic.js";
import { parseTarget } from "../lang/parse-address.js";
import { keyOf } from "../state/state.js";
import { guarded } from "./guarded.js";
import { editState, requireState } from "./open-state.js";
import type { Result, StackOptions } from "./options.js";
import { openStack } from "./stack.js";
import { instanceNames, objectsAt } from "./state-list.js";

export type RemoveStateOptions = StackOptions & Readonly<{ addresses: readonly string[]; dryRun?: boolean }>;

/** Forgets objects without deleting them. */
export function removeState(options: RemoveStateOptions): Promise<Result<{ removed: string[] }>> {
  return guarded((diagnostics) => {
    const { addresses, dryRun = false } = options;
    const targets = addresses.map(parseTarget);
    const rules = { operation: "state-rm", readOnly: dryRun, datedBackup: true, diagnostics };
    return editState(openStack(options), rules, (session) => {
      const state = requireState(session);
      const objects = targets.flatMap((target) => objectsAt(state, target));
      if (objects.length === 0 && !dryRun) {
        fail("Invalid target address", "No object in state matches. To see what it holds:\n\n  rewild state list");
      }
      session.record({ remove: objects.map(keyOf) });
      return { removed: instanceNames(objects) };
    });
  });
}
