import { formatInstance, formatKey, formatModule, formatResourceName } from "../../addresses/instance.js";
import type { GuardLift } from "../../inventory/guards.js";
import { describeEvidence } from "../../inventory/leftovers/report.js";
import type { Change, PlanMode } from "../../plan/plan.js";
import { formatValue } from "../../values/literal.js";
import { quoted } from "../text.js";

function whatHappens(change: Change): string {
  switch (change.action) {
    case "create":
      return "will be created";
    case "read":
      return "will be read during apply";
    case "update":
      return "will be updated in-place";
    case "delete":
      return change.leftAlive ? "will be removed from the state and left alive" : "will be destroyed";
    case "forget":
      return "will be removed from the state but will not be destroyed";
    case "no-op":
      return change.importing ? "will be imported" : `has moved to ${formatInstance(change.address)}`;
    case "forget-then-create":
      return "must be replaced, and the old object will be forgotten, not destroyed";
    case "delete-then-create":
    case "create-then-delete":
      if (change.reason === "replace_because_tainted") return "is tainted, so it must be replaced";
      if (change.reason === "replace_by_request") return "will be replaced, as requested";
      if (change.reason === "replace_by_triggers") return "will be replaced due to changes in replace_triggered_by";
      return "must be replaced";
  }
}

function why({ reason, address, previousAddress }: Change): string | undefined {
  switch (reason) {
    case "delete_because_no_resource_config":
      return `because ${formatResourceName(address)} is not in configuration`;
    case "delete_because_no_module":
      return `because ${formatModule(address.module)} is not in configuration`;
    case "delete_because_no_move_target":
      return `because ${previousAddress ? formatInstance(previousAddress) : "it"} was moved to ${formatInstance(address)}, which is not in configuration`;
    case "delete_because_wrong_repetition":
      if (address.key === undefined) return "because resource uses count or for_each";
      return `because resource does not use ${typeof address.key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `because index ${formatKey(address.key)} is out of range for count`;
    case "delete_because_each_key":
      return `because key ${formatKey(address.key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "because enabled is false";
    case "forgot_because_lifecycle_destroy_in_config":
      return "because its lifecycle has destroy = false";
    case "forgot_because_lifecycle_destroy_in_state":
      return "because state records that its lifecycle had destroy = false";
    case "read_because_config_unknown":
      return "config refers to values not yet known";
    case "read_because_dependency_pending":
      return "depends on a resource or a module with changes pending";
    case "read_because_provider_unknown":
      return "its provider's settings are not yet known";
    case "read_because_check_nested":
      return "it is read again for a check block";
    case "replace_because_endpoint_replaced":
      return "because what its provider connects to is replaced";
    case "replace_because_container_replaced":
      return "because what it lies in is replaced, and takes it along";
    case "replace_because_overlap_deleted":
      return "because it overlaps with an object whose delete would undo it";
    case "replace_because_tainted":
    case "replace_because_cannot_update":
    case "replace_by_request":
    case "replace_by_triggers":
    case undefined:
      return undefined;
  }
}

function describeLift({ attribute, value, by, needsUpdate, takesContents }: GuardLift): string {
  const how = needsUpdate ? "is first updated to" : "is deleted with";
  const source = by === "configuration" ? "as the configuration says" : "because of -unprotect";
  return `it ${how} ${attribute} = ${formatValue(value)}, ${source}${takesContents ? "; ALL ITS CONTENTS ARE DELETED TOO" : ""}`;
}

function describeTakenAlong({ takenAlong }: Change): string[] {
  const { foreign = [], unlisted } = takenAlong ?? {};
  const named = unlisted && foreign.length === 0 ? ["ALL ITS CONTENTS, which could not be listed"] : foreign;
  return named.map((name) => `because of -unprotect, this is DELETED WITH IT: ${name}`);
}

function describeGoesWith(keys: readonly string[]): string {
  const then =
    keys.length > 0 ? `it goes with ${keys.join(", ")}, and leaves state after that` : "what held it is gone";
  return `its provider cannot be reached: ${then}`;
}

/** The comments above a change: its subject, what happens to that, and the remarks that follow in brackets. */
export function changeHeading(change: Change): { subject: string; verdict: string; remarks: string[] } {
  const { action, previousAddress, importing, deposed, goesWith, newFirstBecause, lifts = [] } = change;
  const onlyMoves = action === "no-op" && !importing;
  const movedFrom = previousAddress && formatInstance(previousAddress);
  const remarks = [
    why(change),
    change.leftover && describeEvidence(change.leftover.leftover.evidence),
    deposed && "left over from a replacement that did not finish",
    !onlyMoves && movedFrom && change.reason !== "delete_because_no_move_target" && `moved from ${movedFrom}`,
    importing && action !== "no-op" && (importing.id ? `imported from ${quoted(importing.id)}` : "imported"),
    importing && action.includes("delete") && "Warning: the imported object will be destroyed",
    newFirstBecause && `the new one is made first: ${newFirstBecause}`,
    change.leftAlive && `${action === "delete" ? "it" : "the old one"} is not deleted: ${change.leftAlive}`,
    goesWith && describeGoesWith(goesWith),
    action === "delete-then-create" &&
      change.createBeforeDestroy &&
      "the old one is deleted first, since the two cannot exist side by side",
    change.unread !== undefined && "it cannot be read, so it will stay in state, with all that it needs",
    ...lifts.map(describeLift),
    ...describeTakenAlong(change),
  ];
  return {
    subject: onlyMoves && movedFrom ? movedFrom : change.key,
    verdict: whatHappens(change),
    remarks: remarks.filter((remark): remark is string => Boolean(remark)),
  };
}

/** What happens to an object and why, in words that hold none of its values. */
export function motive(change: Change, mode: PlanMode): { verdict: string; remarks: string[] } {
  if (change.action === "no-op") return { verdict: "is left as it is", remarks: [] };
  const { verdict, remarks } = changeHeading({ ...change, importing: undefined, lifts: undefined });
  const forcing = new Set(change.replacePaths.map((path) => path.filter((step) => typeof step === "string").join(".")));
  return {
    verdict,
    remarks: [
      ...(mode === "destroy" && change.action === "delete"
        ? ["because it is in state, and this plan is a destroy"]
        : []),
      ...(forcing.size > 0 ? [`because ${[...forcing].join(", ")} cannot be changed in place`] : []),
      ...remarks,
      ...(change.lifts ?? []).map(({ attribute, by }) => `its guard ${attribute} is lifted by ${by}`),
    ],
  };
}
