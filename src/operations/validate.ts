import { validateConfig } from "../plan/validation.js";
import { guarded } from "./guarded.js";
import type { Result, StackOptions } from "./options.js";
import { openContext, requireSoundConfig, withContext } from "./run.js";
import { openStack } from "./stack.js";

/** Checks the configuration without reading state or signing in. */
export function validate(options: StackOptions): Promise<Result> {
  return guarded(async (diagnostics) => {
    const stack = openStack(options);
    const context = openContext(stack, options, diagnostics);
    await withContext(context, () => {
      requireSoundConfig(stack, context);
      return validateConfig(context);
    });
  });
}
