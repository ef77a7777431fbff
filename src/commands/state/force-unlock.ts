import { fail } from "../../base/diagnostic.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { chooseBackend, withBackend } from "../../run/stack-backend.js";
import { openStack } from "../../run/stack.js";

export type ForceUnlockOptions = StackOptions &
  Readonly<{
    id: string;
    /** Without it, the lock is released unasked. */
    approve?: () => Promise<boolean>;
  }>;

/** Releases a lock that a dead run left. Like a destroy, it works on a fresh checkout and without a backend block. */
export function forceUnlock(options: ForceUnlockOptions): Promise<Result<{ declined: boolean }>> {
  return toResult(async () => {
    if (!options.id) fail("invalid-option", "Missing lock id", "Give the id that the refusal showed.");
    const stack = openStack(options);
    const choice = await chooseBackend(stack, { selfInit: true, tolerant: true });
    return withBackend(stack, choice, async (backend) => {
      const store = await backend.store(stack.workspace);
      if (choice.type !== "local" && (await options.approve?.()) === false) return { declined: true };
      await store.forceUnlock(options.id);
      return { declined: false };
    });
  });
}
