// The one path through the engine. A direct run, a saved plan and `-all` differ only in where the plan waits.
import { describeForgotten } from "../apply/causes.js";
import { fail, messageOf, problem, raise, refuseOption, withNext } from "../base/diagnostic.js";
import { settleAll, throwErrors, throwIfInterrupted } from "../base/errors.js";
import { NO_STEPS } from "../order/graph.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import { withLeftovers } from "../plan/changes/leftovers.js";
import { planChanges } from "../plan/changes/planned-changes.js";
import type { PlannedOutputs } from "../plan/changes/planned-values.js";
import type { Plan, PlanMode } from "../plan/plan.js";
import { review } from "../plan/review/review.js";
import { fromSaved } from "../plan/saved/convert.js";
import { withSecretIdsNoted } from "../plan/secret-copies.js";
import { plannedScopes, readPrior, type PriorReader } from "../prior/reader.js";
import { formatTarget, isWhole } from "../prior/selection.js";
import type { State } from "../state/state.js";
import { unknownCreates } from "../state/unknown-creates.js";
import { logDeletes } from "./deleted-log.js";
import { requireStateToDestroy } from "./existing-state.js";
import { applyInRounds } from "./leftovers/rounds.js";
import { searcherOf } from "./leftovers/searcher.js";
import type { Access } from "./open-state.js";
import type { Applied, ApplyOptions, Planned } from "./options.js";
import { loadNeeded, prepareNeeded } from "./prepare.js";
import type { Request } from "./request.js";
import { isSystemError } from "./result.js";
import { withRun, type Run } from "./run.js";
import { isBasisOf, openSavedPlan, refuseOtherRequest, type PlanFile } from "./saved-plan.js";
import { ensureProviders } from "./self-init.js";
import { openStack, type Stack } from "./stack.js";

/**
 * `refresh` is the command of that name, and a plan to `save` is applied later. The plan that is made to `explain` is never applied. Nor is that
 * for a `test`, which is handed on even if it failed, since the test may expect that.
 */
export type Purpose = "plan" | "save" | "apply" | "refresh" | "explain" | "test";

export type PlanRequest = Request &
  Readonly<{
    plannedOutputs?: PlannedOutputs;
    /** Gives the state to plan from, which a run that applies also saves. */
    adapt?: (stored: State) => State;
    /** For the `sweep` command, which leaves state alone. */
    tagsOnly?: boolean;
    /** For a sweep's later round: the first plan, and the keys of the objects that are still to be deleted. */
    after?: Readonly<{ plan: Plan; keys: ReadonlySet<string> }>;
  }>;

function accessFor(mode: PlanMode, applies: boolean): Access {
  const config = mode === "destroy" ? "needed" : "whole";
  return applies ? { config, state: "write", operation: "apply" } : { config, state: "lock", operation: "plan" };
}

function basisOf({ stack, session }: Run): Plan["basis"] {
  return { workspace: stack.workspace, location: session.location };
}

function ordered({ diagnostics, onEvent }: Request, { context }: Run, made: Plan, saved: boolean): Planned {
  const plan = withSecretIdsNoted(made, context.secrets);
  const graph = orderSteps(plan);
  diagnostics.addAll(describeDropped(graph));
  onEvent({ type: "planned", plan, graph, saved, warnings: [...diagnostics.all] });
  return { plan, graph };
}

/** A plan that takes in only part of state leaves its outputs and checks as they are, or as the first plan had them. */
async function withSweep(run: Run, reader: PriorReader, ofState: Plan, request: PlanRequest): Promise<Plan> {
  const { tags, tagsOnly, after, signal } = request;
  const untouched = tagsOnly ? { outputs: [], checks: reader.state.checks ?? [] } : {};
  const { outputs, checks, obsolete, kept, targets, excludes } = after?.plan ?? { ...ofState, ...untouched };
  const plan = { ...ofState, outputs, checks, obsolete, kept, targets, excludes };
  const sweep = { tags, tagsOnly };
  const found = await searcherOf(run).search({ clients: reader.clients, state: plan.priorState, plan, sweep });
  throwIfInterrupted(signal);
  return withLeftovers(reader, plan, sweep, found);
}

/** Emits the plan, even one that failed part-way, and then throws its errors. */
async function makePlan(run: Run, request: PlanRequest, purpose: Purpose): Promise<Planned> {
  const { context, pool, session, remoteStates } = run;
  const { mode, followState, signal } = request;
  const only = request.tagsOnly || request.invoke ? new Set<string>() : request.after?.keys;
  const reader = readPrior(context, pool, session.state, { ...request, only, destroys: mode === "destroy" });
  const { errors: found, ...changes } = await planChanges(reader, {
    ...request,
    mode: purpose === "refresh" ? purpose : mode,
  });
  throwIfInterrupted(signal);

  const ofState: Plan = {
    ...changes,
    ...{ mode, followState, config: context.config, kept: [], errored: false },
    basis: basisOf(run),
    timestamp: context.functions.planTimestamp,
    targets: request.targets.map(formatTarget),
    excludes: request.excludes.map(formatTarget),
    variables: await context.variables.known(context.graph.root.module),
    givenVariables: context.variables.given,
    remoteSecrets: await remoteStates.secretsIn(changes, reader.state),
  };
  const drafted = request.sweep && found.length === 0 ? await withSweep(run, reader, ofState, request) : ofState;
  const { plan, errors } =
    found.length > 0
      ? { plan: drafted, errors: found }
      : await review(reader, drafted, { ...request, onlyExplains: purpose === "explain" });
  if (errors.length > 0 && purpose === "test") {
    request.diagnostics.addAll(errors);
    return { plan: { ...plan, errored: true }, graph: NO_STEPS };
  }
  if (errors.length > 0 && plan.changes.some(({ action }) => action !== "no-op")) {
    request.onEvent({ type: "planned", plan: { ...plan, errored: true }, graph: NO_STEPS, saved: false, warnings: [] });
  }
  throwErrors(errors);
  const isApplied = purpose === "save" || pool.context.policy.applies;
  const scopes = isApplied ? await plannedScopes(reader, plan.priorState) : undefined;
  return ordered(request, run, { ...plan, scopes }, false);
}

type Then<T> = (planned: Planned, run: Run) => T | Promise<T>;

/** Makes a plan, and runs `then` while the state is still locked and the providers still run. */
export async function withFreshPlan<T>(request: PlanRequest, purpose: Purpose, then: Then<T>): Promise<T> {
  const stack = request.mode === "destroy" ? await loadNeeded(request) : openStack(request);
  if (request.mode === "normal" && !stack.config.exists) {
    const missing = problem("no-configuration", "No configuration files", "There is no .tf file here.");
    raise(withNext(missing, "To delete all that state holds", "destroy"));
  }
  if (request.mode === "destroy") await requireStateToDestroy(stack);
  return withPlanOf(stack, request, purpose, then);
}

/** The same for a stack that is already loaded. */
export function withPlanOf<T>(stack: Stack, request: PlanRequest, purpose: Purpose, then: Then<T>): Promise<T> {
  if (request.sweep && request.mode !== "destroy") refuseOption("-sweep is only for a destroy.");
  if (request.tags && !request.sweep) refuseOption("-tag goes only with -sweep.");
  const access = accessFor(request.mode, purpose === "apply" || purpose === "refresh");
  return withRun(stack, access, undefined, async (run) => {
    if (request.adapt) run.session.replace(request.adapt(run.session.state));
    if (request.mode === "destroy" && isWhole(request) && !request.tagsOnly) {
      const managed = [...run.session.state.objects.values()].filter(({ address }) => address.mode === "managed");
      request.onEvent({ type: "destroy-start", objects: managed.length });
    }
    if (access.config === "needed") await prepareNeeded(run, run.session.state);
    return then(await makePlan(run, request, purpose), run);
  });
}

/** The same for a plan that was saved, which must still fit the state. */
export async function withSavedPlan<T>(request: Request, file: PlanFile, then: Then<T>): Promise<T> {
  const current = openStack(request);
  const { saved, stack } = await openSavedPlan(current, file);
  refuseOtherRequest(current, saved);
  const access = accessFor(saved.mode, true);
  return withRun(stack, access, saved, async (run) => {
    const { context, session } = run;
    if (!isBasisOf(saved, session.state)) {
      const detail = "The state has changed since the plan was made, or is another one. Make the plan again.";
      fail("stale-plan", "Saved plan is stale", detail);
    }
    const sources = saved.providers.map(({ source }) => source);
    if (access.config === "needed") await ensureProviders(stack, context.schemas.catalog, sources);
    const plan = { ...(await fromSaved(context, saved)), basis: basisOf(run) };
    // The plan holds no ephemeral variable. One that is missing must stop the run now, not half-way.
    const variables = access.config === "needed" ? [] : [...context.graph.root.module.variables.values()];
    await settleAll(variables.map((variable) => context.variables.value(variable)));
    return then(ordered(request, run, plan, true), run);
  });
}

/** `approve` is asked about what a sweep finds later. Without it, that is only named. */
export async function applyPlanned(
  planned: Planned,
  run: Run,
  approve?: ApplyOptions["approve"],
): Promise<Partial<Applied & { ok: boolean }>> {
  const { plan } = planned;
  const { stack, session } = run;
  const { diagnostics } = stack.request;
  const { lineage, serial } = session.state;
  const { mode, followState, sweep } = plan;
  const again = { ...stack.request, mode, followState, sweep: true, tags: sweep?.tags, tagsOnly: sweep?.tagsOnly };
  const replan = (keys: ReadonlySet<string>): Promise<Planned> =>
    makePlan(run, { ...again, targets: [], excludes: [], after: { plan, keys } }, "apply");
  const { report, rounds, leftovers } = await applyInRounds(planned, run, { replan, approve });
  await logDeletes(stack, { lineage, serial }, rounds).catch((error: unknown) => {
    if (!isSystemError(error)) throw error;
    diagnostics.warn("history-not-written", "The deletes were not added to the history", messageOf(error));
  });
  if (!stack.request.suppressForgetErrors) diagnostics.addAll(describeForgotten(plan, report));
  const ok = !report.interrupted && report.results.every(({ status }) => status === "done");
  const unknownOutcome = plan.mode === "destroy" ? unknownCreates(session.state).length : 0;
  const counts = unknownOutcome > 0 ? { ...report.counts, unknownOutcome } : report.counts;
  return {
    ok,
    plan,
    report: { ...report, counts },
    rounds,
    leftovers,
    outputs: await run.remoteStates.shownOutputs(session.state),
  };
}
