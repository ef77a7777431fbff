import { resolve } from "node:path";
import type { PlannedOutputs } from "../evaluate/context.js";
import { toSaved } from "../plan/saved/convert.js";
import { encodePlan } from "../plan/saved/format.js";
import { withFreshPlan, type FreshPlan } from "../run/fresh-plan.js";
import { planCipher } from "../run/open-state.js";
import type { PlanOptions, PlanResult, Result } from "../run/options.js";
import type { Planned } from "../run/planning.js";
import { checkOptions } from "../run/request.js";
import { toResult } from "../run/result.js";
import { writePrivateFile } from "../state/private-file.js";

function savedForm({ plan, stack, reader }: FreshPlan): Buffer {
  return planCipher(stack).seal(encodePlan(toSaved(reader.context, plan)));
}

/** Works out what would change, and changes nothing. */
export function plan(options: PlanOptions): Promise<PlanResult> {
  return toResult((diagnostics) => {
    checkOptions("plan", options);
    return withFreshPlan(options, { applies: false, diagnostics }, async (fresh) => {
      if (options.out !== undefined) await writePrivateFile(resolve(fresh.stack.dir, options.out), savedForm(fresh));
      return { plan: fresh.plan, graph: fresh.graph };
    });
  });
}

/** Like `plan`, but it gives the saved plan to the caller, so that it never touches the disk. */
export function planAndHold(
  options: PlanOptions,
  plannedOutputs: PlannedOutputs,
): Promise<Result<Planned & { saved: Buffer }>> {
  return toResult((diagnostics) =>
    withFreshPlan(options, { applies: false, diagnostics, plannedOutputs }, (fresh) =>
      Promise.resolve({ plan: fresh.plan, graph: fresh.graph, saved: savedForm(fresh) }),
    ),
  );
}
