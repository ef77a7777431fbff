import { formatInstance, formatResource } from "../../addresses/instance.js";
import { targetContains } from "../../addresses/target.js";
import { fail, problem, raise, withNext } from "../../base/diagnostic.js";
import { suggestion } from "../../base/suggest.js";
import { parseTarget } from "../../lang/parse-address.js";
import { goneObjects, type Change, type Plan, type PlanMode } from "../../plan/plan.js";
import type { Planned, RunOptions } from "../../run/options.js";
import { withFreshPlan } from "../../run/pipeline.js";
import type { Request } from "../../run/request.js";
import type { StoredObject } from "../../state/state.js";
import { show } from "./show.js";

/** Without `planFile`, the plan that is explained is the one that `destroy` would make. */
export type ExplainOptions = Omit<RunOptions, "mode" | "replace"> & Readonly<{ planFile?: string }>;

/** State is not locked unless asked, so that a teardown can be explained while it runs. */
export async function explainedPlan(
  request: Request<ExplainOptions & Readonly<{ type?: PlanMode }>>,
): Promise<Planned> {
  const { planFile, lock = false, type: mode = "destroy" } = request;
  if (planFile === undefined) return withFreshPlan({ ...request, mode, lock }, "explain", (planned) => planned);
  const result = await show({ ...request, file: planFile, address: undefined });
  if (result.plan && result.graph) return { plan: result.plan, graph: result.graph };
  const noPlan = problem("unreadable-plan", "Not a saved plan", `${planFile} holds no plan.`);
  return raise(withNext(noPlan, "To save one, run", "plan", "-out=FILE"));
}

/** An object that the plan leaves out, as a change that does nothing. */
function asUnchanged({ priorValues, schemas }: Plan, key: string, prior: StoredObject): Change[] {
  const { address, deposed, provider, createBeforeDestroy } = prior;
  const value = priorValues.get(key);
  const schema = schemas.get(provider.source)?.resource("managed", address.type);
  if (address.mode !== "managed" || !value || !schema) return [];
  const untied = { replacePaths: [], needs: [], dependsOn: [], providerNeeds: [] };
  const unchanged = { action: "no-op", before: value, after: value } as const;
  return [{ key, address, deposed, provider, schema, prior, createBeforeDestroy, ...unchanged, ...untied }];
}

/** The changes that an instance, resource or module address names; at least one. */
export function changesAt(plan: Plan, address: string): Change[] {
  const target = parseTarget(address);
  const isNamed = (item: Pick<Change, "address">): boolean => targetContains(target, item.address);
  const planned = plan.changes.filter(isNamed);
  const keys = new Set(planned.map(({ key }) => key));
  const leftOut = [...plan.priorState.objects].filter(([key, object]) => isNamed(object) && !keys.has(key));
  const changes = [...planned, ...leftOut.flatMap(([key, object]) => asUnchanged(plan, key, object))];
  if (changes.length > 0) return changes;

  if (goneObjects(plan).some(isNamed)) {
    fail(
      "no-such-object",
      "Nothing to explain",
      `${address} is already gone, so the plan only drops its record from state.`,
    );
  }
  if (leftOut.length > 0) {
    const why = target.resource?.mode === "data" ? "a data source is never deleted" : "it is left out";
    fail("no-such-object", "Nothing to explain", `The plan has no step for ${address}: ${why}.`);
  }
  const names = plan.changes.flatMap((change) => [formatResource(change.address), formatInstance(change.address)]);
  return fail(
    "no-such-object",
    "No such object",
    `The plan holds nothing at ${address}.${suggestion(address, new Set(names))}`,
  );
}
