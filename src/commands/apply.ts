import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { applyPlan } from "../apply/apply-plan.js";
import { ApplyState } from "../apply/apply-state.js";
import { fail, messageOf, type Diagnostics } from "../base/diagnostic.js";
import { settleAll } from "../base/errors.js";
import type { StepGraph } from "../order/graph.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import { goneObjects, hasChanges } from "../plan/plan.js";
import { fromSaved } from "../plan/saved/convert.js";
import { logDeletes } from "../run/deleted-log.js";
import { withFreshPlan } from "../run/fresh-plan.js";
import { openSession } from "../run/open-state.js";
import type { ApplyOptions, ApplyResult, DestroyOptions, RunOptions } from "../run/options.js";
import type { PlanningOptions } from "../run/planning.js";
import { checkFitsSavedPlan, checkOptions } from "../run/request.js";
import { isSystemError, toResult } from "../run/result.js";
import { withContext } from "../run/run.js";
import { openSavedPlan } from "../run/saved-plan.js";
import { ensureProviders } from "../run/self-init.js";
import { openStack, type Stack } from "../run/stack.js";

type Applied = Omit<ApplyResult, "ok" | "diagnostics">;

async function carryOut(stack: Stack, applying: ApplyState, graph: StepGraph): Promise<Applied> {
  const { plan, session, context } = applying;
  const { lineage, serial } = session.state;
  const report = await applyPlan(applying, graph);
  await logDeletes(stack, { lineage, serial }, report.results).catch((error: unknown) => {
    if (!isSystemError(error)) throw error;
    context.diagnostics.warn("history-not-written", "The deletes were not added to the history", messageOf(error));
  });
  return { plan, report, outputs: session.state.outputs };
}

function applyFresh(options: ApplyOptions & PlanningOptions, diagnostics: Diagnostics): Promise<Applied> {
  return withFreshPlan(options, { applies: true, diagnostics }, async ({ plan, graph, stack, session, reader }) => {
    // Dropping objects that are gone changes state, so that is asked about too.
    const asks = options.approve && (hasChanges(plan) || goneObjects(plan).length > 0);
    if (asks && !(await options.approve(plan))) return { plan, declined: true };
    return carryOut(
      stack,
      new ApplyState(reader.context, plan, session, (event) => options.onEvent?.(event), reader),
      graph,
    );
  });
}

async function applySaved(
  options: ApplyOptions,
  name: string,
  content: Buffer,
  diagnostics: Diagnostics,
): Promise<Applied> {
  const current = openStack(options);
  const { saved, stack, context } = openSavedPlan(current, options, { name, content, mayDelete: true }, diagnostics);
  if (saved.workspace !== current.workspace) {
    fail(
      "stale-plan",
      "Saved plan is for another workspace",
      `It was made in "${saved.workspace}", and "${current.workspace}" is selected.`,
    );
  }
  checkFitsSavedPlan(options, saved.mode);
  const destroys = saved.mode === "destroy";
  return withContext(context, async () => {
    const sources = saved.providers.map(({ source }) => source);
    if (destroys) await ensureProviders(stack, sources);
    const { retryForMs } = context;
    const session = await openSession(stack, {
      operation: "apply",
      retryForMs,
      diagnostics,
      tolerant: destroys,
      selfInit: destroys,
    });
    let applying: ApplyState | undefined;
    try {
      const { lineage, serial } = session.state;
      if (lineage !== saved.basis.lineage || serial !== saved.basis.serial) {
        fail(
          "stale-plan",
          "Saved plan is stale",
          "The state has changed since the plan was made, or is another one. Make the plan again.",
        );
      }
      const plan = await fromSaved(context, saved);
      // The plan holds no ephemeral variable. One that is missing must stop the run now, not half-way.
      const variables = destroys ? [] : [...stack.config.root.module.variables.values()];
      await settleAll(variables.map((variable) => context.variables.value(variable)));
      const graph = orderSteps(plan);
      diagnostics.addAll(describeDropped(graph));
      const emit = options.onEvent ?? ((): void => undefined);
      emit({ type: "planned", plan, graph, saved: true, warnings: [...diagnostics.all] });
      applying = new ApplyState(context, plan, session, emit);
      return await carryOut(stack, applying, graph);
    } finally {
      diagnostics.addAll(await session.close());
      await applying?.data.close();
    }
  });
}

async function judged(work: (diagnostics: Diagnostics) => Promise<Applied>): Promise<ApplyResult> {
  const result = await toResult(work);
  const finished = result.report?.results.every(({ status }) => status === "done") && !result.report.interrupted;
  return { ...result, ok: result.ok && finished === true };
}

/** Makes a plan and carries it out, or carries out a saved one. */
export function apply(options: ApplyOptions): Promise<ApplyResult> {
  return judged(async (diagnostics) => {
    checkOptions("apply", options);
    const { dir, planFile, keepProtected } = options;
    if (planFile === undefined) return applyFresh(options, diagnostics);
    if (keepProtected)
      fail("invalid-option", "Invalid option", 'A saved plan is applied whole. Give "keepProtected" to plan.');
    const content = await readFile(resolve(dir, planFile)).catch((error: unknown) =>
      fail("unreadable-plan", "Cannot read the saved plan", messageOf(error)),
    );
    return applySaved(options, planFile, content, diagnostics);
  });
}

/** Carries out what `planAndHold` gave. */
export function applyHeldPlan(options: ApplyOptions, content: Buffer): Promise<ApplyResult> {
  return judged((diagnostics) => applySaved(options, "The plan", content, diagnostics));
}

/** Deletes all that state holds. */
export function destroy(options: DestroyOptions): Promise<ApplyResult> {
  return judged((diagnostics) => {
    checkOptions("destroy", options);
    return applyFresh({ ...options, mode: "destroy" }, diagnostics);
  });
}

/** As the mode "refresh-only", but data sources and outputs are recorded as a plan that builds finds them. */
export function refresh(options: Omit<RunOptions, "mode">): Promise<ApplyResult> {
  return judged((diagnostics) => applyFresh({ ...options, mode: "refresh-only", purpose: "refresh" }, diagnostics));
}
