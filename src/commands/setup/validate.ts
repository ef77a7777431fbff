import { validateConfig } from "../../plan/changes/validation.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openContext, requireSoundConfig, withContext } from "../../run/run.js";
import { openStack } from "../../run/stack.js";

/** Checks the configuration without reading state or signing in. */
export function validate(options: StackOptions): Promise<Result> {
  return toResult(async (diagnostics) => {
    const stack = openStack(options);
    const context = openContext(stack, options, diagnostics);
    await withContext(context, () => {
      requireSoundConfig(stack, context);
      return validateConfig(context);
    });
  });
}
