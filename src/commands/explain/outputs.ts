import { fail } from "../../base/diagnostic.js";
import { didYouMean } from "../../base/suggest.js";
import { readState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openStack } from "../../run/stack.js";
import type { StoredOutput } from "../../state/state.js";
import { sortedByKey } from "../../values/key-order.js";

/** The root module's outputs as state holds them: all, or the one that `name` names. */
export function readOutputs(
  options: StackOptions & Readonly<{ name?: string }>,
): Promise<Result<{ outputs: ReadonlyMap<string, StoredOutput> }>> {
  return toResult(async (diagnostics) => {
    const { name } = options;
    const outputs = sortedByKey((await readState(openStack(options), { diagnostics }))?.outputs ?? []);
    if (outputs.size === 0) {
      diagnostics.warn(
        "no-such-object",
        "No outputs found",
        "State holds no outputs. Those of the root module appear after an apply.",
      );
    }
    if (name === undefined || outputs.size === 0) return { outputs };
    const output = outputs.get(name);
    if (output) return { outputs: new Map([[name, output]]) };
    const similar = didYouMean(name, [...outputs.keys()]);
    const hint = similar ? `Did you mean "${similar}"?` : "A new output appears there after an apply.";
    return fail(
      "no-such-object",
      `Output ${JSON.stringify(name)} not found`,
      `State holds no output of that name. ${hint}`,
    );
  });
}
