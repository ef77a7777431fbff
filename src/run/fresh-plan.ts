import type { StateSession } from "../backends/session.js";
import type { Diagnostics } from "../base/diagnostic.js";
import type { PlannedOutputs } from "../evaluate/context.js";
import { PriorReader } from "../prior/reader.js";
import { openSession } from "./open-state.js";
import { makePlan, type Planned, type PlanningOptions } from "./planning.js";
import { loadForPlan, prepareForDestroy, prepareProviders } from "./prepare.js";
import { parseAddresses } from "./request.js";
import { openContext, withContext } from "./run.js";
import type { Stack } from "./stack.js";

export type FreshPlan = Planned & Readonly<{ stack: Stack; session: StateSession; reader: PriorReader }>;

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
    let reader: PriorReader | undefined;
    try {
      if (destroys) await prepareForDestroy(stack, context, session.state);
      reader = new PriorReader(context, session.state, options.refresh ?? true);
      return await then({ ...(await makePlan(reader, options, addresses)), stack, session, reader });
    } finally {
      diagnostics.addAll(await session.close());
      await reader?.data.close();
    }
  });
}
