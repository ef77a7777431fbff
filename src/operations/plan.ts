import { resolve } from "node:path";
import { toSaved } from "../plan/saved/convert.js";
import { encodePlan } from "../plan/saved/format.js";
import { writePrivateFile } from "../state/private-file.js";
import { withFreshPlan } from "./fresh-plan.js";
import { guarded } from "./guarded.js";
import { planCipher } from "./open-state.js";
import type { PlanOptions, PlanResult } from "./options.js";

/** Works out what would change, and changes nothing. */
export function plan(options: PlanOptions): Promise<PlanResult> {
  return guarded((diagnostics) =>
    withFreshPlan(options, { applies: false, diagnostics }, async ({ plan, graph, stack, ground }) => {
      if (options.out !== undefined) {
        const content = planCipher(stack).seal(encodePlan(toSaved(ground.context, plan)));
        await writePrivateFile(resolve(stack.dir, options.out), content);
      }
      return { plan, graph };
    }),
  );
}
