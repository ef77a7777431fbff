import { resolve } from "node:path";
import type { PlannedOutputs } from "../plan/context.js";
import { toSaved } from "../plan/saved/convert.js";
import { encodePlan } from "../plan/saved/format.js";
import { writePrivateFile } from "../state/private-file.js";
import { checkOptions } from "./check-options.js";
import { withFreshPlan, type FreshPlan } from "./fresh-plan.js";
import { guarded } from "./guarded.js";
import { planCipher } from "./open-state.js";
import type { PlanOptions, PlanResult, Result } from "./options.js";
import type { Planned } from "./planning.js";

function savedForm({ plan, stack, ground }: FreshPlan): Buffer {
  return planCipher(stack).seal(encodePlan(toSaved(ground.context, plan)));
}

/** Works out what would change, and changes nothing. */
export function plan(options: PlanOptions): Promise<PlanResult> {
  return guarded((diagnostics) => {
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
  return guarded((diagnostics) =>
    withFreshPlan(options, { applies: false, diagnostics, plannedOutputs }, (fresh) =>
      Promise.resolve({ plan: fresh.plan, graph: fresh.graph, saved: savedForm(fresh) }),
    ),
  );
}
