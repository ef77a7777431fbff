// plan, apply, destroy and refresh.
import { resolve } from "node:path";
import { fail, refuseOption } from "../base/diagnostic.js";
import { needsApproval } from "../plan/plan.js";
import { withGeneratedConfig } from "../run/generated-config.js";
import type {
  Applied,
  ApplyOptions,
  DestroyOptions,
  Planned,
  PlanOptions,
  RunOptions,
  SweepOptions,
} from "../run/options.js";
import { applyPlanned, withFreshPlan, withPlanOf, withSavedPlan, type PlanRequest } from "../run/pipeline.js";
import { readGivenFile, type Request } from "../run/request.js";
import type { Run } from "../run/run.js";
import { savedForm } from "../run/saved-plan.js";
import { writePrivateFile } from "../state/private-file.js";

export async function plan(request: Request<PlanOptions>): Promise<Planned> {
  const { out, generateConfigOut } = request;
  const purpose = out === undefined ? "plan" : "save";
  const save = async (planned: Planned, run: Run): Promise<Planned> => {
    if (out !== undefined) await writePrivateFile(resolve(request.dir, out), await savedForm(run, planned.plan));
    return planned;
  };
  if (generateConfigOut === undefined) return withFreshPlan(request, purpose, save);
  return withPlanOf(await withGeneratedConfig(request, generateConfigOut), request, purpose, save);
}

const always = (): Promise<boolean> => Promise.resolve(true);

function applyFresh(request: PlanRequest, approve: ApplyOptions["approve"] = always): Promise<Partial<Applied>> {
  return withFreshPlan(request, "apply", async (planned, run) => {
    const declined = needsApproval(planned.plan) && !(await approve(planned.plan));
    return declined ? { ok: false, plan: planned.plan, declined } : applyPlanned(planned, run, approve);
  });
}

export async function apply(request: Request<ApplyOptions>): Promise<Partial<Applied>> {
  const { planFile, keepProtected, approve } = request;
  if (planFile === undefined) return applyFresh(request, approve);
  if (keepProtected) refuseOption('A saved plan is applied whole. Give "keepProtected" to plan.');
  const content = await readGivenFile(request, planFile, "unreadable-plan", "Cannot read the saved plan");
  return withSavedPlan(request, { name: planFile, content }, (planned, run) => applyPlanned(planned, run, approve));
}

export function destroy(request: Request<DestroyOptions>): Promise<Partial<Applied>> {
  return apply({ ...request, mode: "destroy" });
}

export function sweep(request: Request<SweepOptions>): Promise<Partial<Applied>> {
  if (!request.tags)
    fail("invalid-option", "No tag to sweep by", "Give one, as in -tag=env=pr-7. Nothing was deleted.");
  return applyFresh({ ...request, mode: "destroy", sweep: true, tagsOnly: true }, request.approve);
}

export function refresh(request: Request<RunOptions>): Promise<Partial<Applied>> {
  return withFreshPlan({ ...request, mode: "refresh-only" }, "refresh", applyPlanned);
}
