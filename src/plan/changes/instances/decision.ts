// Chooses between create, update, replace and nothing for one instance.
import { propose, sameSensitivity, type Desired } from "../../../clients/proposal.js";
import type { PriorObject } from "../../../prior/refresh.js";
import type { StoredObject } from "../../../state/state.js";
import { identical } from "../../../values/equality.js";
import { isWhollyKnown } from "../../../values/inspect.js";
import { nullValue } from "../../../values/value.js";
import type { ActionReason, Change } from "../../plan.js";

export type Decision = Pick<Change, "reason" | "before" | "after" | "replacePaths"> &
  Readonly<
    | { action: "create"; prior?: undefined }
    | { action: "no-op" | "update" | "forget-then-create"; prior: StoredObject }
    | { action: "delete-then-create" | "create-then-delete"; prior: StoredObject; goesWith?: readonly string[] }
  >;

/** `forced` is why the object must be replaced whatever the provider thinks. */
export async function decide(
  desired: Desired,
  prior: PriorObject | undefined,
  { forced, newFirst, goesWith }: Readonly<{ forced?: ActionReason; newFirst: boolean; goesWith?: readonly string[] }>,
): Promise<Decision> {
  const nothing = nullValue(desired.schema.block.type);
  // OpenTofu gives a trigger as the reason before any other, even for a create.
  const trigger = forced === "replace_by_triggers" ? forced : undefined;
  if (!prior || prior.value.kind === "null") {
    const { value } = await propose(desired, { value: nothing });
    return { action: "create", reason: trigger, before: nothing, after: value, replacePaths: [] };
  }

  const { object, value: before } = prior;
  const action = newFirst ? "create-then-delete" : "delete-then-create";
  if (object.tainted || forced === "replace_because_endpoint_replaced") {
    const { value } = await propose(desired, { value: nothing });
    const reason = object.tainted && !trigger ? "replace_because_tainted" : forced;
    return { action, reason, prior: object, goesWith, before, after: value, replacePaths: [] };
  }

  const update = await propose(desired, {
    value: before,
    private: object.private,
    identity: object.identity,
  });
  const { replacePaths } = update;
  if (forced !== undefined || replacePaths.length > 0) {
    const { value } = await propose(desired, { value: nothing, private: update.private });
    return {
      action,
      prior: object,
      reason: forced ?? "replace_because_cannot_update",
      before,
      after: value,
      replacePaths,
    };
  }
  const unchanged =
    identical(before, update.value) && isWhollyKnown(update.value) && sameSensitivity(before, update.value);
  return unchanged
    ? { action: "no-op", prior: object, before, after: before, replacePaths }
    : { action: "update", prior: object, before, after: update.value, replacePaths };
}
