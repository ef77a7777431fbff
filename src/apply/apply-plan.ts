// Carries out a plan. A direct run and a saved plan both come through here.
import { formatConfigResource } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { warning } from "../base/diagnostic.js";
import { settleAll, throwIfInterrupted } from "../base/errors.js";
import { distinctBy, groupBy } from "../base/maps.js";
import { listSome } from "../base/wording.js";
import { textOfFailure, type Failure } from "../clients/replies.js";
import { leftOutside } from "../clouds/rules/knowledge.js";
import { isStep, type Step, type StepGraph } from "../order/graph.js";
import { describeTurned } from "../order/steps.js";
import type { Freer } from "../plan/freers.js";
import type { Plan } from "../plan/plan.js";
import { ApplyState, type ApplyTools } from "./apply-state.js";
import { BlockerWatch } from "./blocker-watch.js";
import { countResults, rootCauses } from "./causes.js";
import { conclude } from "./conclusion.js";
import type { SchedulerEvent } from "./events.js";
import { mayLeaveObject, plannedCreate } from "./planned-create.js";
import type { RunReport } from "./report.js";
import type { StepResult } from "./runner.js";
import { runSteps } from "./scheduling/scheduler.js";
import type { Upcoming } from "./scheduling/task-graph.js";
import { startingState } from "./scopes.js";
import { providerOfStep, ProviderStepRunner } from "./step-runner.js";
import { runRequested } from "./steps/actions.js";

/** Signs in before the first change, so that a wrong scope stops a saved plan as early as it stops a fresh one. */
async function preflight(applying: ApplyState, steps: readonly Step[]): Promise<void> {
  const [deleting, writing] = [new Set<ProviderAddress>(), new Set<ProviderAddress>()];
  const changing = new Set<string>();
  for (const step of steps) {
    if (step.kind === "delete") deleting.add(providerOfStep(step));
    if (step.kind === "delete" || step.kind === "forget") continue;
    writing.add(providerOfStep(step));
    changing.add(formatConfigResource(step.change.address));
  }
  const distinct = (all: Set<ProviderAddress>): ProviderAddress[] => distinctBy([...all], formatProvider);
  // Settings that wait for a step can be checked only when that step is done.
  const isSettled = (provider: ProviderAddress): boolean =>
    applying.context.graph.needs.ofProvider(provider).every(({ resource }) => !changing.has(resource));
  const clients = [
    ...distinct(deleting).map((provider) => applying.clients.before(provider)),
    ...distinct(writing)
      .filter(isSettled)
      .map((provider) => applying.after(provider)),
  ];
  await settleAll(clients.map(async (client) => (await client).refuseUnprovedAbsence()));
}

function warnOfLeftovers({ context }: ApplyState, results: readonly StepResult[]): void {
  const unreached = results.flatMap(({ status, step: { kind, change } }) =>
    status === "done" && kind === "forget" && change.goesWith ? change : [],
  );
  for (const [source, changes] of groupBy(unreached, ({ provider }) => provider.source)) {
    const types = changes.map(({ address }) => address.type);
    const outside = leftOutside(source, types) ?? "Whatever they had made outside it is still there.";
    const detail = `These could not be reached, and went with what held them:\n${listSome(changes.map(({ key }) => key))}`;
    context.diagnostics.warnOnce(
      warning("went-with-server", "Objects were not deleted one by one", `${detail}\n\n${outside}`),
    );
  }
}

export async function applyPlan(plan: Plan, order: StepGraph, tools: ApplyTools): Promise<RunReport> {
  const { context, session, emit, parallelism } = tools;
  const applying = new ApplyState(plan, tools);
  const { clock, random, policy, signal: interrupt } = applying.calls;
  const began = clock.now();
  if (plan.invoked) {
    await runRequested(applying, plan.invoked);
    const counts = countResults(plan, []);
    return { graph: order, results: [], causes: [], counts, interrupted: false, elapsedMs: clock.now() - began };
  }
  await preflight(applying, order.nodes.filter(isStep));
  throwIfInterrupted(interrupt);
  // The run may have waited long for approval, and a provisioner runs before any call is journalled.
  await session.verify();
  const prior = startingState(plan);
  for (const record of applying.retained) prior.put(record);
  session.replace(prior);

  const isUnsent = (step: Step): boolean => mayLeaveObject(step) && !applying.sent.has(step.change.key);
  const onStart = (upcoming: Upcoming): void =>
    session.foresee((count) =>
      upcoming(count, isUnsent).map(({ change }) =>
        applying.places.add(plannedCreate(change, change.after, context.secrets, !change.validated)),
      ),
    );
  const freersOf = ({ kind, change }: Step, failure: Failure): Freer[] =>
    kind === "delete" ? applying.freers.of(change, textOfFailure(failure)) : [];
  const signal = AbortSignal.any([interrupt, session.broken]);
  const watch = new BlockerWatch(applying, tools.hasBetterWay);
  const options = {
    ...{ parallelism, signal, clock, random, keyOfId: applying.keyOfId, giveUp: watch.giveUp.signal },
    retryForMs: tools.retryForMs ?? policy.retryForMs,
    emit(event: SchedulerEvent): void {
      emit(event);
      watch.hear(event);
    },
  };
  const { results, graph } = await runSteps(order, new ProviderStepRunner(applying), { ...options, onStart, freersOf });
  watch.close();
  session.foresee(undefined);

  context.diagnostics.addAll(await conclude(applying, results));
  context.diagnostics.addAll(describeTurned(order, graph));
  warnOfLeftovers(applying, results);
  const causes = await rootCauses(applying, results);
  const counts = countResults(plan, results);
  return { graph, results, causes, counts, interrupted: interrupt.aborted, elapsedMs: clock.now() - began };
}
