import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { execute } from "../apply/execute.js";
import { Site } from "../apply/site.js";
import { fail, messageOf, type Diagnostics } from "../diagnostics/diagnostic.js";
import type { StepGraph } from "../order/graph.js";
import { describeDropped, orderSteps } from "../order/steps.js";
import { everyOne } from "../plan/faults.js";
import { goneObjects, hasChanges } from "../plan/plan.js";
import { fromSaved } from "../plan/saved/convert.js";
import { withFreshPlan } from "./fresh-plan.js";
import { guarded } from "./guarded.js";
import { openSession } from "./open-state.js";
import type { ApplyOptions, ApplyResult } from "./options.js";
import { withContext } from "./run.js";
import { openSavedPlan } from "./saved-plan.js";
import { ensureProviders } from "./self-init.js";
import { openStack } from "./stack.js";

type Applied = Omit<ApplyResult, "ok" | "diagnostics">;

async function carryOut(site: Site, graph: StepGraph): Promise<Applied> {
  return { plan: site.plan, report: await execute(site, graph), outputs: site.session.state.outputs };
}

function applyFresh(options: ApplyOptions, diagnostics: Diagnostics): Promise<Applied> {
  return withFreshPlan(options, { applies: true, diagnostics }, async ({ plan, graph, session, ground }) => {
    // Dropping objects that are gone changes state, so that is asked about too.
    const asks = options.approve && (hasChanges(plan) || goneObjects(plan).length > 0);
    if (asks && !(await options.approve(plan))) return { plan, declined: true };
    return carryOut(new Site(ground.context, plan, session, (event) => options.onEvent?.(event), ground), graph);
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
      "Saved plan is for another workspace",
      `It was made in "${saved.workspace}", and "${current.workspace}" is selected.`,
    );
  }
  const destroys = saved.mode === "destroy";
  return withContext(context, async () => {
    if (destroys)
      await ensureProviders(
        stack,
        saved.providers.map(({ source }) => source),
      );
    const { retryForMs } = context;
    const session = await openSession(stack, {
      operation: "apply",
      retryForMs,
      diagnostics,
      tolerant: destroys,
      selfInit: destroys,
    });
    let site: Site | undefined;
    try {
      const { lineage, serial } = session.state;
      if (lineage !== saved.basis.lineage || serial !== saved.basis.serial) {
        fail(
          "Saved plan is stale",
          "The state has changed since the plan was made, or is another one. Make the plan again.",
        );
      }
      const plan = await fromSaved(context, saved);
      // The plan holds no ephemeral variable. One that is missing must stop the run now, not half-way.
      const variables = destroys ? [] : [...stack.config.root.module.variables.values()];
      await everyOne(variables.map((variable) => context.variables.value(variable)));
      const graph = orderSteps(plan);
      diagnostics.addAll(describeDropped(graph));
      const emit = options.onEvent ?? ((): void => undefined);
      emit({ type: "planned", plan, graph, saved: true, warnings: [...diagnostics.all] });
      return await carryOut((site = new Site(context, plan, session, emit)), graph);
    } finally {
      diagnostics.addAll(await session.close());
      await site?.lookups.close();
    }
  });
}

async function judged(work: (diagnostics: Diagnostics) => Promise<Applied>): Promise<ApplyResult> {
  const result = await guarded(work);
  const finished = result.report?.results.every(({ status }) => status === "done") && !result.report.interrupted;
  return { ...result, ok: result.ok && finished === true };
}

/** Makes a plan and carries it out, or carries out a saved one. */
export function apply(options: ApplyOptions): Promise<ApplyResult> {
  return judged(async (diagnostics) => {
    const { dir, planFile } = options;
    if (planFile === undefined) return applyFresh(options, diagnostics);
    const content = await readFile(resolve(dir, planFile)).catch((error: unknown) =>
      fail("Cannot read the saved plan", messageOf(error)),
    );
    return applySaved(options, planFile, content, diagnostics);
  });
}

/** Carries out what `planAndHold` gave. */
export function applyHeldPlan(options: ApplyOptions, content: Buffer): Promise<ApplyResult> {
  return judged((diagnostics) => applySaved(options, "The plan", content, diagnostics));
}

/** Deletes all that state holds. */
export function destroy(options: Omit<ApplyOptions, "mode" | "planFile" | "replace">): Promise<ApplyResult> {
  return apply({ ...options, mode: "destroy", planFile: undefined });
}
