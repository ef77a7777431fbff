import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { refuseUnreadStates, surveyStacks, waves, type Course } from "../../stacks/stack-set.js";

/** Stacks are named by their directories, relative to `dir`. */
export type StackList = Readonly<{
  stacks: readonly Readonly<{ dir: string; needs: readonly Readonly<{ dir: string; because: string }>[] }>[];
  /** In the order of a teardown. */
  waves: readonly (readonly string[])[];
  applyWaves: readonly (readonly string[])[];
}>;

export type ListStacksOptions = StackOptions &
  Readonly<{
    /** Gives an order, with a warning, even when a stack's state cannot be read. */
    allowUnreadStates?: boolean;
  }>;

export async function listStacks(request: Request<ListStacksOptions>): Promise<StackList> {
  const found = await surveyStacks(request);
  const { all } = found;
  if (!request.allowUnreadStates) refuseUnreadStates(found, "leave out -json to see what is known of the order");
  const named = (course: Course): string[][] => waves(all, course).map((wave) => wave.map(({ name }) => name));
  const stacks = all.map(({ name, needs }) => ({
    dir: name,
    needs: [...needs].map(([other, because]) => ({ dir: other.name, because })),
  }));
  return { stacks, waves: named("teardown"), applyWaves: named("build") };
}
