// Chooses between create, update, replace and nothing for one instance.
import { propose, sameSensitivity, type Desired } from "../../clients/proposal.js";
import type { PriorObject } from "../../prior/refresh.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { nullValue } from "../../values/value.js";
import type { ActionReason, Change } from "../plan.js";

export type Decision = Pick<Change, "action" | "reason" | "before" | "after" | "replacePaths">;

/** `forced` is why the object must be replaced whatever the provider thinks. */
export async function decide(
  desired: Desired,
  prior: PriorObject | undefined,
  { forced, newFirst }: Readonly<{ forced?: ActionReason; newFirst: boolean }>,
): Promise<Decision> {
  const nothing = nullValue(desired.schema.block.type);
  // OpenTofu gives a trigger as the reason before any other, even for a create.
  const trigger = forced === "replace_by_triggers" ? forced : undefined;
  if (!prior || prior.value.kind === "null") {
    const { value } = await propose(desired, { value: nothing });
    return { action: "create", reason: trigger, before: nothing, after: value, replacePaths: [] };
  }

  const before = prior.value;
  const action = newFirst ? "create-then-delete" : "delete-then-create";
  if (prior.object.tainted || forced === "replace_because_endpoint_replaced") {
    const { value } = await propose(desired, { value: nothing });
    const reason = prior.object.tainted && !trigger ? "replace_because_tainted" : forced;
    return { action, reason, before, after: value, replacePaths: [] };
  }

  const update = await propose(desired, {
    value: before,
    private: prior.object.private,
    identity: prior.object.identity,
  });
  const { replacePaths } = update;
  if (forced !== undefined || replacePaths.length > 0) {
    const { value } = await propose(desired, { value: nothing, private: update.private });
    return { action, reason: forced ?? "replace_because_cannot_update", before, after: value, replacePaths };
  }
  const unchanged =
    identical(before, update.value) && isWhollyKnown(update.value) && sameSensitivity(before, update.value);
  return unchanged
    ? { action: "no-op", before, after: before, replacePaths }
    : { action: "update", before, after: update.value, replacePaths };
}
