// Many creates overwrite, so two records can stand for one object. Deleting the old record's would delete the new one's.
import { objectKey } from "../../addresses/instance.js";
import { uniqueIdentity } from "../../clouds/knowledge.js";
import { deletes, type Change } from "../../plan/plan.js";
import { storedValue } from "../../plan/stored-values.js";
import type { Value } from "../../values/value.js";
import type { Site } from "../site.js";

/** Whether a record that stays in state names the same object as `value`, which the change would delete. */
export function hasLiveTwin(site: Site, { provider, address, schema, deposed }: Change, value: Value): boolean {
  const identity = uniqueIdentity(provider.source, address.type, value);
  if (identity === undefined) return false;
  if (site.created.has(identity)) return true;

  const currentKey = objectKey(address);
  const current = deposed ? site.session.state.objects.get(currentKey) : undefined;
  // An object that `-keep-protected` leaves has no change.
  if (!current || deletes(site.changeOf(currentKey)?.action ?? "no-op")) return false;
  return uniqueIdentity(provider.source, address.type, storedValue(current, schema)) === identity;
}
