// Opens a saved plan with the configuration and the variables that it was made with.
import { Diagnostics, fail } from "../base/diagnostic.js";
import { collectInputs, inputValue } from "../config/inputs.js";
import { configFromSnapshot } from "../config/load.js";
import type { RunContext } from "../evaluate/context.js";
import { finishVariable } from "../evaluate/named-values.js";
import { savedVariables } from "../plan/saved/convert.js";
import { decodePlan, isSavedPlan, type SavedPlan } from "../plan/saved/format.js";
import { identical } from "../values/equality.js";
import { unmarkDeep } from "../values/marks.js";
import { toPlain } from "../values/plain.js";
import { planCipher } from "./open-state.js";
import type { RunOptions } from "./options.js";
import { openContext } from "./run.js";
import type { Stack } from "./stack.js";

export type OpenedPlan = Readonly<{ saved: SavedPlan; stack: Stack; context: RunContext }>;

/** A plan is made for its values. Only an ephemeral variable, which it does not hold, can be given anew. */
function refuseOtherValues(
  { dir, config }: Stack,
  { variables, variableArguments }: RunOptions,
  saved: SavedPlan,
): void {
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

export function openSavedPlan(
  current: Stack,
  options: RunOptions,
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
