import { resolve } from "node:path";
import type { RunEvent } from "../../apply/events.js";
import { fail } from "../../base/diagnostic.js";
import type { Result } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { discoverStacks } from "../../stacks/discover.js";
import { init, type InitOptions } from "../setup/init.js";

export type InitAllOptions = Omit<InitOptions, "onEvent"> &
  Readonly<{ onEvent?: (event: RunEvent, stackDir: string) => void }>;

export type InitAllResult = Result<{ stacks: readonly Readonly<{ dir: string; result: Result }>[] }>;

/** Runs `init` in every stack, one at a time, so that a plugin cache fetches each provider once. */
export async function initAll(options: InitAllOptions): Promise<InitAllResult> {
  const { onEvent, confirm, signal } = options;
  const result = await toResult(async () => {
    if (options.backendConfig?.length) {
      // The stacks might all be sent to one state.
      fail(
        "invalid-option",
        "Invalid combination of options",
        "-backend-config is for one stack, and cannot be used with -all.",
      );
    }
    const stacks = [];
    for (const { name, stack } of discoverStacks({ ...options, onEvent: undefined })) {
      if (!stack.config.exists) continue;
      if (signal?.aborted) fail("interrupted", "Interrupted", `${name} and the stacks after it were not initialized.`);
      const { dir, variables, variableArguments } = stack.options;
      const own = await init({
        ...options,
        pluginDirs: options.pluginDirs?.map((path) => resolve(options.dir, path)),
        ...{ dir, variables, variableArguments },
        confirm: confirm && ((question) => confirm(`For ${name}: ${question}`)),
        onEvent: (event) => onEvent?.(event, name),
      });
      stacks.push({ dir: name, result: own });
    }
    return { stacks };
  });
  return { ...result, ok: result.ok && result.stacks?.every((one) => one.result.ok) === true };
}
