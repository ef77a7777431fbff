import { fail } from "../../base/diagnostic.js";
import { parseTarget } from "../../lang/parse-address.js";
import { editState, requireState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openStack } from "../../run/stack.js";
import { keyOf } from "../../state/state.js";
import { instanceNames, objectsAt } from "./list.js";

export type RemoveStateOptions = StackOptions & Readonly<{ addresses: readonly string[]; dryRun?: boolean }>;

/** Forgets objects without deleting them. */
export function removeState(options: RemoveStateOptions): Promise<Result<{ removed: string[] }>> {
  return toResult((diagnostics) => {
    const { addresses, dryRun = false } = options;
    const targets = addresses.map(parseTarget);
    const rules = { operation: "state-rm", readOnly: dryRun, datedBackup: true, diagnostics };
    return editState(openStack(options), rules, (session) => {
      const state = requireState(session);
      const objects = targets.flatMap((target) => objectsAt(state, target));
      if (objects.length === 0 && !dryRun) {
        fail(
          "invalid-address",
          "Invalid target address",
          "No object in state matches. To see what it holds:\n\n  rewild state list",
        );
      }
      session.record({ remove: objects.map(keyOf) });
      return { removed: instanceNames(objects) };
    });
  });
}
