// Opens a saved plan with the configuration and the variables that it was made with.
import { Diagnostics, fail, refuseOption } from "../base/diagnostic.js";
import { collectInputs, inputValue } from "../config/inputs.js";
import { configFromSnapshot } from "../config/load.js";
import { finishVariable } from "../evaluate/named-values.js";
import type { Plan } from "../plan/plan.js";
import { savedVariables, toSaved } from "../plan/saved/convert.js";
import { decodePlan, encodePlan, isSavedPlan, type SavedPlan } from "../plan/saved/format.js";
import { digestOf } from "../state/sameness.js";
import type { State } from "../state/state.js";
import { identical } from "../values/equality.js";
import { unmarkDeep } from "../values/marks.js";
import { toPlain } from "../values/plain.js";
import { planCipher } from "./open-state.js";
import type { Run } from "./run.js";
import type { Stack } from "./stack.js";

/** A plan is made for its values. Only an ephemeral variable, which it does not hold, can be given anew. */
function refuseOtherValues({ dir, config, request }: Stack, saved: SavedPlan): void {
  const { variables, variableArguments } = request;
  if (!variables && !variableArguments?.length) return;
  const given = collectInputs({ dir, env: {}, variables, variableArguments });
  const fromFiles = collectInputs({ dir, env: {} });
  const ignored = new Diagnostics();
  for (const [name, planned] of savedVariables(saved)) {
    const variable = config.root.module.variables.get(name);
    const value = variable && inputValue(given, variable, ignored);
    if (!value || identical(finishVariable(variable, value), planned)) continue;
    // A file that is loaded unasked may have changed since, and was not given for this run.
    const unasked = inputValue(fromFiles, variable, ignored);
    if (unasked && identical(value, unasked)) continue;
    fail(
      "stale-plan",
      "Mismatch between input and plan variable value",
      `The plan was made with another value for "${name}".`,
    );
  }
}

/** `name` is for errors. */
export type PlanFile = Readonly<{ name: string; content: Buffer }>;

export async function openSavedPlan(
  current: Stack,
  { name, content }: PlanFile,
): Promise<Readonly<{ saved: SavedPlan; stack: Stack }>> {
  const isEnvelope = content.toString("latin1", 0, 1) === "{";
  const saved = decodePlan(
    isEnvelope || isSavedPlan(content) ? await planCipher(current).open(content) : content,
    name,
  );
  const variables = savedVariables(saved);
  const plain = Object.fromEntries([...variables].map(([key, value]) => [key, toPlain(unmarkDeep(value))]));
  const inputs = collectInputs({
    ...current,
    variables: { ...current.request.variables, ...plain },
    variableArguments: current.request.variableArguments,
  });
  const place = { ...current, inputs, workspace: saved.workspace };
  const stack = { ...place, config: configFromSnapshot(saved.config, place) };
  refuseOtherValues(stack, saved);
  return { saved, stack };
}

/** What would narrow or change a saved plan must not seem to have worked. */
export function refuseOtherRequest({ request, workspace }: Stack, saved: SavedPlan): void {
  if (saved.workspace !== workspace) {
    const detail = `It was made in "${saved.workspace}", and "${workspace}" is selected.`;
    fail("stale-plan", "Saved plan is for another workspace", detail);
  }
  const { mode, targets, excludes, replace, unprotect } = request;
  const [listed] = Object.entries({ targets, excludes, replace, unprotect }).find(([, list]) => list.length) ?? [];
  if (request.sweep || request.tags) refuseOption('A saved plan is applied whole. Give "sweep" and "tags" to plan.');
  if (request.invoke) refuseOption('A saved plan is applied whole. Give "invoke" to plan.');
  if (listed) refuseOption(`A saved plan is applied whole. Give "${listed}" to plan.`);
  if (mode === "normal" || mode === saved.mode) return;
  refuseOption(`The saved plan was made in the mode "${saved.mode}", and cannot be applied as "${mode}".`);
}

/** Whether this is still the state that the plan was made from. */
export function isBasisOf({ basis }: SavedPlan, state: State): boolean {
  if (state.lineage !== basis.lineage || state.serial !== basis.serial) return false;
  return basis.digest === undefined || basis.digest === digestOf(state);
}

export function savedForm({ stack, context, session }: Run, plan: Plan): Promise<Buffer> {
  const saved = toSaved(context, plan);
  // The backend has not given a recovered state its serial yet, so another run's write can have the same one.
  const digest = session.recovery.changed ? digestOf(session.state) : undefined;
  return planCipher(stack).seal(encodePlan({ ...saved, basis: { ...saved.basis, digest } }));
}
