// Opens a saved plan with the configuration and the variables that it was made with.
import { collectInputs, inputValue } from "../config/inputs.js";
import { configFromSnapshot } from "../config/load.js";
import { Diagnostics, fail } from "../diagnostics/diagnostic.js";
import type { RunContext } from "../plan/context.js";
import { finishVariable } from "../plan/evaluation/named-values.js";
import { savedVariables } from "../plan/saved/convert.js";
import { decodePlan, isSavedPlan, type SavedPlan } from "../plan/saved/format.js";
import { identical } from "../values/equality.js";
import { unmarkDeep } from "../values/marks.js";
import { toPlain } from "../values/plain.js";
import { planCipher } from "./open-state.js";
import type { PlanOptions } from "./options.js";
import { openContext } from "./run.js";
import type { Stack } from "./stack.js";

export type OpenedPlan = Readonly<{ saved: SavedPlan; stack: Stack; context: RunContext }>;

/** A plan is made for its values. Only an ephemeral variable, which it does not hold, can be given anew. */
function refuseOtherValues(
  { dir, config }: Stack,
  { variables, variableArguments }: PlanOptions,
  saved: SavedPlan,
): void {
  if (!variables && !variableArguments?.length) return;
  const [given, implied] = [{ variables, variableArguments }, {}].map((more) =>
    collectInputs({ dir, env: {}, ...more }),
  );
  for (const [name, planned] of savedVariables(saved)) {
    const variable = config.root.module.variables.get(name);
    if (!variable || !given || !implied) continue;
    const [value, otherwise] = [given, implied].map((inputs) => inputValue(inputs, variable, new Diagnostics()));
    if (!value || (otherwise && identical(value, otherwise)) || identical(finishVariable(variable, value), planned))
      continue;
    fail("Mismatch between input and plan variable value", `The plan was made with another value for "${name}".`);
  }
}

export function openSavedPlan(
  current: Stack,
  options: PlanOptions,
  { name, content, mayDelete }: Readonly<{ name: string; content: Buffer; mayDelete: boolean }>,
  diagnostics: Diagnostics,
): OpenedPlan {
  const isEnvelope = content.toString("latin1", 0, 1) === "{";
  const saved = decodePlan(isEnvelope || isSavedPlan(content) ? planCipher(current).open(content) : content, name);
  const variables = savedVariables(saved);
  const plain = Object.fromEntries([...variables].map(([key, value]) => [key, toPlain(unmarkDeep(value))]));
  const inputs = collectInputs({
    ...current,
    variables: { ...options.variables, ...plain },
    variableArguments: options.variableArguments,
  });
  const place = { ...current, inputs, workspace: saved.workspace };
  const stack = { ...place, config: configFromSnapshot(saved.config, place) };
  refuseOtherValues(stack, options, saved);
  const { timestamp, followState } = saved;
  return {
    saved,
    stack,
    context: openContext(stack, options, diagnostics, { mayDelete, timestamp, followState, variables }),
  };
}
