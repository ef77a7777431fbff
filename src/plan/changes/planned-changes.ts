import type { ActionAddress } from "../../addresses/action.js";
import type { Errors } from "../../base/errors.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { planRequested } from "../actions/requested.js";
import type { ActionReason, Plan, PlanMode } from "../plan.js";
import { planBuild } from "./build.js";
import { planDestroy } from "./destroy.js";
import type { BuildRequest } from "./planned-values.js";
import { findUndone } from "../undone.js";

/** What one kind of planning works out. With errors, it is as far as planning came. */
export type PlannedChanges = Pick<
  Plan,
  | "priorState"
  | "priorValues"
  | "schemas"
  | "changes"
  | "drift"
  | "outputs"
  | "checks"
  | "ephemerals"
  | "obsolete"
  | "relevant"
  | "invoked"
> &
  Readonly<{ errors: Errors }>;

export type ChangesRequest = Omit<BuildRequest, "refreshOnly" | "undone"> &
  Readonly<{ mode: PlanMode | "refresh"; invoke?: ActionAddress }>;

/**
 * What a delete undoes shows only in a whole plan, and replacing it changes what others are planned from. So the plan
 * is made again with those replaced. Each round reads nothing anew, and replaces more than the last.
 */
async function planUntilSettled(reader: PriorReader, request: BuildRequest): Promise<PlannedChanges> {
  const undone = new Map<string, ActionReason>();
  for (;;) {
    const planned = await planBuild(reader, { ...request, undone });
    const known = undone.size;
    if (planned.errors.length > 0) return planned;
    for (const [key, reason] of await findUndone(reader.clients, planned)) undone.set(key, reason);
    if (undone.size === known) return planned;
  }
}

/** The mode picks the changes. In `refresh`, data sources and outputs are as a plan that builds finds them. */
export async function planChanges(reader: PriorReader, request: ChangesRequest): Promise<PlannedChanges> {
  if (request.invoke) return planRequested(reader, request.invoke);
  if (request.mode === "destroy") return planDestroy(reader, request);
  if (request.mode === "normal") return planUntilSettled(reader, { ...request, refreshOnly: false });
  const planned = await planBuild(reader, { ...request, refreshOnly: request.mode === "refresh-only" });
  if (request.mode !== "refresh") return planned;
  const priorState = planned.priorState.clone();
  for (const { key, importing } of planned.changes) if (importing) priorState.objects.delete(key);
  return { ...planned, priorState, changes: [], outputs: planned.outputs.filter(({ after }) => isWhollyKnown(after)) };
}
