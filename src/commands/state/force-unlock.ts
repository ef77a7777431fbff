import { fail } from "../../base/diagnostic.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { chooseBackend, withBackend } from "../../run/stack-backend.js";
import { openStack } from "../../run/stack.js";

export type ForceUnlockOptions = StackOptions &
  Readonly<{
    id: string;
    /** Without it, the lock is released unasked. */
    approve?: () => Promise<boolean>;
  }>;

/** Releases a lock that a dead run left. Like a destroy, it works on a fresh checkout and without a backend block. */
export async function forceUnlock(request: Request<ForceUnlockOptions>): Promise<{ declined: boolean }> {
  if (!request.id) fail("invalid-option", "Missing lock id", "Give the id that the refusal showed.");
  const stack = openStack(request);
  const choice = await chooseBackend(stack, "needed");
  return withBackend(stack, choice, async (backend) => {
    const store = await backend.store(stack.workspace);
    if (choice.type !== "local" && (await request.approve?.()) === false) return { declined: true };
    await store.forceUnlock(request.id);
    return { declined: false };
  });
}
