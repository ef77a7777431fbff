import type { Action, Change, Drift, OutputChange } from "../../plan/plan.js";
import { identical } from "../../values/equality.js";
import { knownJson, unlessEmpty, type JsonFields } from "./values.js";

/** What only rewild plans. */
export function teardownFields({
  goesWith,
  leftAlive,
  newFirstBecause,
  takenAlong,
  unread,
  lifts = [],
}: Change): JsonFields {
  const liftsJson = lifts.map(({ attribute, value, by, needsUpdate, takesContents }) => ({
    attribute,
    value: value.marks ? undefined : knownJson(value),
    by,
    needs_update: needsUpdate,
    takes_contents: takesContents,
  }));
  return {
    goes_with: goesWith,
    left_alive: leftAlive,
    new_first_because: newFirstBecause,
    lifts: unlessEmpty(liftsJson),
    takes_along: unlessEmpty(takenAlong?.foreign ?? []),
    takes_unlisted: takenAlong?.unlisted,
    unreadable: unread,
  };
}

export function driftAction({ before, after }: Drift): Action {
  if (after.kind === "null") return "delete";
  return identical(before, after) ? "no-op" : "update";
}

export function isSensitive({ beforeSensitive, afterSensitive }: OutputChange): boolean {
  return beforeSensitive || afterSensitive;
}
