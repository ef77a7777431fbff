import type { Errors } from "../../base/errors.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhollyKnown } from "../../values/inspect.js";
import type { Plan, PlanMode } from "../plan.js";
import { planBuild } from "./build.js";
import { planDestroy } from "./destroy.js";
import type { BuildRequest } from "./planned-values.js";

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
> &
  Readonly<{ errors: Errors }>;

export type ChangesRequest = Omit<BuildRequest, "refreshOnly"> & Readonly<{ mode: PlanMode | "refresh" }>;

/** The mode picks the changes. In `refresh`, data sources and outputs are as a plan that builds finds them. */
export async function planChanges(reader: PriorReader, request: ChangesRequest): Promise<PlannedChanges> {
  if (request.mode === "destroy") return planDestroy(reader, request);
  const planned = await planBuild(reader, { ...request, refreshOnly: request.mode === "refresh-only" });
  if (request.mode !== "refresh") return planned;
  const priorState = planned.priorState.clone();
  for (const { key, importing } of planned.changes) if (importing) priorState.objects.delete(key);
  return { ...planned, priorState, changes: [], outputs: planned.outputs.filter(({ after }) => isWhollyKnown(after)) };
}
