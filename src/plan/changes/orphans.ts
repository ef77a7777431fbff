// Objects in state that the configuration no longer has a place for.
import type { InstanceKey } from "../../addresses/instance.js";
import type { Repetition } from "../../config/model.js";
import { requireReached } from "../../prior/refresh.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import type { ActionReason } from "../plan.js";
import { planDelete } from "./deletes.js";
import type { PlannedValues } from "./planned-values.js";

function whyNoInstance(repetition: Repetition | undefined, key: InstanceKey): ActionReason {
  if (repetition?.kind === "count" && typeof key === "number") return "delete_because_count_index";
  if (repetition?.kind === "for_each" && typeof key === "string") return "delete_because_each_key";
  if (repetition?.kind === "enabled" && key === undefined) return "delete_because_enabled_false";
  return "delete_because_wrong_repetition";
}

/** Undefined when the configuration has the instance. Throws when that cannot be told, so nothing is deleted on a guess. */
export async function orphanReason(planned: PlannedValues, object: StoredObject): Promise<ActionReason | undefined> {
  const { address } = object;
  const resource = planned.context.graph.declarationOf(address)?.resource;
  if (!resource) {
    return planned.reader.previous.has(keyOf(object))
      ? "delete_because_no_move_target"
      : "delete_because_no_resource_config";
  }
  const module = await planned.root.descend(address.module);
  if (!module) return "delete_because_no_module";
  const instances = await module.instancesByKey(resource.repetition);
  return instances.has(address.key) ? undefined : whyNoInstance(resource.repetition, address.key);
}

export async function planOrphan(planned: PlannedValues, object: StoredObject): Promise<void> {
  const { reader, changeSet, request } = planned;
  if (!reader.covers(object)) return;
  const reason = object.deposed ? undefined : await orphanReason(planned, object);
  if (!object.deposed && !reason) return;
  if (object.address.mode !== "managed") changeSet.dropped.add(keyOf(object));
  else if (!request.refreshOnly) changeSet.add(await planDelete(reader, object, planned.endpointChange, reason));
  else if (!reader.forgets(object)) requireReached(await reader.refresher.refresh(object));
}
