import { formatInstance, formatResource } from "../addresses/instance.js";
import { targetContains } from "../addresses/target.js";
import { DiagnosticError, fail, isError, type Diagnostics } from "../diagnostics/diagnostic.js";
import { suggestion } from "../diagnostics/suggest.js";
import { parseTarget } from "../lang/parse-address.js";
import type { StepGraph } from "../order/graph.js";
import type { Change, Plan } from "../plan/plan.js";
import type { PlanOptions } from "./options.js";
import { plan as makePlan } from "./plan.js";
import { show } from "./show.js";

/** Without `planFile`, the plan that is explained is the one that `destroy` would make. */
export type ExplainOptions = Omit<PlanOptions, "mode" | "out" | "replace"> & Readonly<{ planFile?: string }>;

export type ExplainedPlan = Readonly<{ plan: Plan; graph: StepGraph }>;

/** State is not locked unless asked, so that a teardown can be explained while it runs. */
export async function explainedPlan(options: ExplainOptions, diagnostics: Diagnostics): Promise<ExplainedPlan> {
  const { planFile } = options;
  const result =
    planFile === undefined
      ? await makePlan({ ...options, mode: "destroy", lock: options.lock ?? false })
      : await show({ ...options, file: planFile, address: undefined });
  if (result.diagnostics.some(isError)) throw new DiagnosticError(result.diagnostics);
  diagnostics.addAll(result.diagnostics);
  if (result.plan && result.graph) return { plan: result.plan, graph: result.graph };
  return fail("Not a saved plan", `${planFile} holds no plan. Save one with:\n\n  rewild plan -out=FILE`);
}

/** The changes that an instance, resource or module address names; at least one. */
export function changesAt(plan: Plan, address: string): Change[] {
  const target = parseTarget(address);
  const changes = plan.changes.filter((change) => targetContains(target, change.address));
  if (changes.length > 0) return changes;
  const names = new Set(
    plan.changes.flatMap((change) => [formatResource(change.address), formatInstance(change.address)]),
  );
  return fail("No such object", `The plan holds nothing at ${address}.${suggestion(address, [...names])}`);
}
