import { resolve } from "node:path";
import type { RunEvent } from "../../apply/events.js";
import { fail, refuseCombination } from "../../base/diagnostic.js";
import type { Result } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import { discoverStacks } from "../../stacks/discover.js";
import { init, type InitOptions } from "../setup/init.js";

export type InitAllOptions = Omit<InitOptions, "onEvent"> &
  Readonly<{ onEvent?: (event: RunEvent, stackDir: string) => void }>;

export type InitAllResult = Result<{ stacks: readonly Readonly<{ dir: string; result: Result }>[] }>;

/** Runs `init` in every stack, one at a time, so that a plugin cache fetches each provider once. */
export async function initAll(request: Request<InitAllOptions>): Promise<Partial<InitAllResult>> {
  const { onEvent, confirm, signal } = request;
  // The stacks might all be sent to one state.
  if (request.backendConfig?.length)
    refuseCombination("-backend-config is for one stack, and cannot be used with -all.");
  if (request.fromModule) refuseCombination("-from-module cannot be used with -all.");
  const stacks = [];
  for (const { name, stack } of discoverStacks(request)) {
    if (!stack.config.exists) continue;
    if (signal.aborted) fail("interrupted", "Interrupted", `${name} and the stacks after it were not initialized.`);
    const result = await toResult((diagnostics) =>
      init({
        ...stack.request,
        diagnostics,
        pluginDirs: request.pluginDirs?.map((path) => resolve(request.dir, path)),
        confirm: confirm && ((question) => confirm(`For ${name}: ${question}`)),
        onEvent: (event) => onEvent(event, name),
      }),
    );
    stacks.push({ dir: name, result });
  }
  return { stacks, ok: stacks.every(({ result }) => result.ok) };
}
