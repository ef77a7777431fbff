import type { StateSession } from "../backends/session.js";
import type { Diagnostics } from "../diagnostics/diagnostic.js";
import type { PlannedOutputs } from "../plan/context.js";
import { Groundwork } from "../plan/groundwork.js";
import { parseAddresses } from "./check-options.js";
import { openSession } from "./open-state.js";
import { makePlan, type Planned, type PlanningOptions } from "./planning.js";
import { loadForPlan, prepareForDestroy, prepareProviders } from "./prepare.js";
import { openContext, withContext } from "./run.js";
import type { Stack } from "./stack.js";

export type FreshPlan = Planned & Readonly<{ stack: Stack; session: StateSession; ground: Groundwork }>;

type Purpose = Readonly<{ applies: boolean; diagnostics: Diagnostics; plannedOutputs?: PlannedOutputs }>;

/** Makes a plan, and runs `then` while the state is still locked and the providers still run. */
export async function withFreshPlan<T>(
  options: PlanningOptions,
  { applies, diagnostics, plannedOutputs }: Purpose,
  then: (fresh: FreshPlan) => Promise<T>,
): Promise<T> {
  const addresses = parseAddresses(options);
  const destroys = options.mode === "destroy";
  const stack = await loadForPlan(options, diagnostics);
  const context = openContext(stack, options, diagnostics, { mayDelete: applies, plannedOutputs });
  return withContext(context, async () => {
    if (!destroys) prepareProviders(stack, context);
    const { retryForMs } = context;
    const operation = applies ? "apply" : "plan";
    const session = await openSession(stack, {
      operation,
      retryForMs,
      diagnostics,
      tolerant: destroys,
      selfInit: destroys,
    });
    let ground: Groundwork | undefined;
    try {
      if (destroys) await prepareForDestroy(stack, context, session.state);
      ground = new Groundwork(context, session.state, options.refresh ?? true);
      return await then({ ...(await makePlan(ground, options, addresses)), stack, session, ground });
    } finally {
      diagnostics.addAll(await session.close());
      await ground?.lookups.close();
    }
  });
}
