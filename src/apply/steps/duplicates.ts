// Many creates overwrite, so two records can stand for one object. Deleting the old record's would delete the new one's.
import { objectKey } from "../../addresses/instance.js";
import { storedValue } from "../../clients/records.js";
import { uniqueIdentity } from "../../clouds/rules/knowledge.js";
import { deletes, type Change } from "../../plan/plan.js";
import type { Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";

/** Whether a record that stays in state names the same object as `value`, which the change would delete. */
export function hasLiveDuplicate(
  applying: ApplyState,
  { provider, address, schema, deposed }: Change,
  value: Value,
): boolean {
  const identity = uniqueIdentity(provider.source, address.type, value);
  if (identity === undefined) return false;
  if (applying.created.has(identity)) return true;

  const currentKey = objectKey(address);
  const current = deposed ? applying.session.state.objects.get(currentKey) : undefined;
  // An object that `-keep-protected` leaves has no change.
  if (!current || deletes(applying.changeOf(currentKey)?.action ?? "no-op")) return false;
  return uniqueIdentity(provider.source, address.type, storedValue(current, schema)) === identity;
}
