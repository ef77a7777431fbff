import { guarded } from "../operations/guarded.js";
import type { Result, StackOptions } from "../operations/options.js";
import { surveyEstate, waves } from "./estate.js";

/** Stacks are named by their directories, relative to `dir`. */
export type StackList = Readonly<{
  stacks: readonly Readonly<{ dir: string; needs: readonly Readonly<{ dir: string; because: string }>[] }>[];
  /** In the order of a teardown. */
  waves: readonly (readonly string[])[];
  applyWaves: readonly (readonly string[])[];
}>;

export function listStacks(options: StackOptions): Promise<Result<StackList>> {
  return guarded(async (diagnostics) => {
    const all = await surveyEstate(options, diagnostics);
    const named = (teardown: boolean): string[][] => waves(all, teardown).map((wave) => wave.map(({ name }) => name));
    const stacks = all.map(({ name, needs }) => ({
      dir: name,
      needs: [...needs].map(([other, because]) => ({ dir: other.name, because })),
    }));
    return { stacks, waves: named(true), applyWaves: named(false) };
  });
}
