// A user's program, type-checked against the installed package.
import { apply, destroy, hasChanges, plan, toPlain, type ApplyResult, type RunEvent } from "rewild";
import { renderDiagnostics, renderPlan } from "rewild/commands";

const done: string[] = [];
const onEvent = (event: RunEvent): void => {
  if (event.type === "step-done") done.push(event.step.change.key);
};

const planned = await plan({ dir: "shop", variables: { release: "v1" } });
export const changes: boolean = planned.plan !== undefined && hasChanges(planned.plan);
// A plan from one entry point suits the other.
export const shown: Parameters<typeof renderPlan>[0] | undefined = planned.plan;

const url = (await apply({ dir: "shop", onEvent })).outputs?.get("url");
export const address: unknown = url && toPlain(url.value);

const result: ApplyResult = await destroy({ dir: "shop", signal: AbortSignal.timeout(1000) });
export const left: number | undefined = result.report?.counts.left;
export const text: string = renderDiagnostics(result.diagnostics, { color: false });

// @ts-expect-error The types are real ones, so a wrong option is refused.
await destroy({ dir: "shop", parallelism: "ten" });
