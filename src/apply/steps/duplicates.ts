// Many creates overwrite, so an object that the run has just made can be the one that an old record names.
import { memoised } from "../../base/maps.js";
import { uniqueIdentity } from "../../clouds/rules/ids.js";
import { duplicatesIn } from "../../plan/duplicates.js";
import type { Change } from "../../plan/plan.js";
import type { Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";

const duplicatesOf = memoised(duplicatesIn);

/** Whether a record that stays in state names the same object as `value`, which the change would delete. */
export function hasLiveDuplicate(
  { plan, created }: ApplyState,
  { key, provider, address }: Change,
  value: Value,
): boolean {
  if (duplicatesOf(plan).get(key)?.isCertain) return true;
  const identity = created.size > 0 ? uniqueIdentity(provider.source, address.type, value) : undefined;
  return identity !== undefined && created.has(identity);
}
