// The three ways from a configuration to its changes, which must end alike.
import { apply, applyAll, plan } from "../../../src/api.js";
import type { ApplyResult, RunOptions } from "../../../src/run/options.js";
import type { World } from "./world.js";

export type Route = (world: World, options?: Partial<RunOptions>) => Promise<ApplyResult>;

export const ROUTES = {
  direct: (world, options) => world.run(apply, options),
  async saved(world, options = {}) {
    const planned = await world.run(plan, { ...options, out: "saved.plan" });
    if (!planned.ok) return planned;
    const { retryForMs, parallelism, onEvent } = options;
    const applied = await world.run(apply, { retryForMs, parallelism, onEvent, planFile: "saved.plan" });
    return { ...applied, diagnostics: [...planned.diagnostics, ...applied.diagnostics] };
  },
  async all(world, options) {
    const { ok, diagnostics, stacks } = await world.run(applyAll, options);
    const { planned, applied } = stacks?.[0] ?? {};
    const own = [...(planned?.diagnostics ?? []), ...(applied?.diagnostics ?? [])];
    return { ...applied, ok, diagnostics: [...diagnostics, ...own] };
  },
} satisfies Record<string, Route>;

/** The codes of a run's diagnostics and of its failed steps, each once. */
export function codesOf({ diagnostics, report }: Pick<ApplyResult, "diagnostics" | "report">): string[] {
  const all = [...diagnostics, ...(report?.causes.flatMap(({ failure }) => failure.diagnostics) ?? [])];
  return [...new Set(all.map(({ code }) => code))].sort();
}
