import { validateConfig } from "../../plan/changes/validation.js";
import { requireSoundConfig } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { withEngine } from "../../run/run.js";
import { openStack } from "../../run/stack.js";

/** Checks the configuration without reading state or signing in. */
export function validate(request: Request): Promise<void> {
  return withEngine(openStack(request), {}, ({ stack, context }) => {
    requireSoundConfig(stack, context.schemas.catalog);
    return validateConfig(context);
  });
}
