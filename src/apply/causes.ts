// The closing report: each root cause once, with what blocks it and what it held back.
import { findBlockers } from "../clouds/blockers.js";
import type { Step } from "../order/graph.js";
import { holdersOf, keyOfId } from "../order/holders.js";
import { shellWord } from "../plan/access/scope-messages.js";
import { faultsOf, remember } from "../plan/faults.js";
import { goneObjects, type Plan } from "../plan/plan.js";
import { shownId } from "../plan/secrets.js";
import type { Blocker, Counts, RootCause } from "./report.js";
import type { Failure, StepResult } from "./runner.js";
import type { Site } from "./site.js";
import { providerOfStep } from "./step-runner.js";

async function lookForBlockers(site: Site, step: Step, failure: Failure): Promise<Blocker[]> {
  const { address, before: value } = step.change;
  const named = failure.blockerIds.map((id) => ({ id }));
  if (site.context.signal.aborted || (failure.verdict !== "blocked" && failure.verdict !== "unknown")) return named;
  try {
    const provider = await (await site.before(providerOfStep(step))).process();
    return await findBlockers({ provider, type: address.type, value, classification: failure });
  } catch (error) {
    faultsOf(error);
    return named;
  }
}

function advise(site: Site, { change }: Step, blockers: readonly Blocker[]): string | undefined {
  const ours = blockers.flatMap(({ key }) => key ?? []);
  const leftOut = ours.filter((key) => !site.changeOf(key));
  if (leftOut.length > 0 && site.plan.targets.length > 0) {
    return `-target left out what holds it. Add: ${leftOut.map((key) => shellWord(`-target=${key}`)).join(" ")}`;
  }
  if (ours.length > 0 && change.action === "delete-then-create") {
    return (
      `${ours.join(", ")} must let go of it first. Give the new one another name and set create_before_destroy = true, ` +
      "or take it off its holder in one apply and replace it in the next."
    );
  }
  if (ours.length > 0) return `Take it out of the configuration of ${ours.join(", ")}, or delete that too.`;
  return blockers.length > 0 ? "Delete what blocks it, or import that." : undefined;
}

export async function rootCauses(site: Site, results: readonly StepResult[]): Promise<RootCause[]> {
  const { plan, session, context } = site;
  const heldBack = new Map<Step, Step[]>();
  for (const result of results) {
    for (const cause of result.status === "held" ? result.by.slice(0, 1) : [])
      remember(heldBack, cause, () => []).push(result.step);
  }
  const [holders, keyOf] = [holdersOf(plan), keyOfId(plan)];
  const moved = new Set(results.flatMap(({ status, step }) => (status === "done" ? step.change.key : [])));

  const explain = async (step: Step, failure: Failure): Promise<RootCause> => {
    const cause = { step, failure, heldBack: heldBack.get(step) ?? [] };
    if (step.kind !== "delete") return { ...cause, blockers: [] };
    const { secrets } = context;
    const blockers: Blocker[] = (await lookForBlockers(site, step, failure)).map(({ id, description }) => {
      const key = keyOf(id);
      const inState = key !== undefined && key !== step.change.key && session.state.objects.has(key);
      return {
        id: secrets.text(id),
        description: description && secrets.text(description),
        key: inState ? key : undefined,
      };
    });
    const mayBeHeld = failure.verdict === "blocked" || failure.verdict === "unknown";
    for (const { key, path } of mayBeHeld ? holders(step.change.key) : []) {
      if (moved.has(key) || blockers.some((blocker) => blocker.key === key)) continue;
      const value = plan.priorValues.get(key);
      blockers.push({ id: (value && shownId(value)) ?? key, description: `holds its id in ${path}`, key });
    }
    return { ...cause, blockers, advice: advise(site, step, blockers) };
  };
  return Promise.all(
    results.flatMap((result) => (result.status === "failed" ? explain(result.step, result.failure) : [])),
  );
}

export function countResults(plan: Plan, results: readonly StepResult[]): Counts {
  const counts = { added: 0, changed: 0, deleted: 0, forgotten: 0, alreadyGone: goneObjects(plan).length, left: 0 };
  for (const result of results) {
    const { kind, change } = result.step;
    const isDelete = kind === "delete" || (kind === "forget" && change.goesWith !== undefined);
    if (result.status !== "done") counts.left += Number(isDelete);
    else if (isDelete) counts[result.gone ? "alreadyGone" : "deleted"]++;
    else if (kind === "create") counts.added++;
    else if (kind === "update") counts.changed++;
    else if (kind === "forget") counts.forgotten++;
  }
  return { ...counts, imported: plan.changes.filter(({ importing }) => importing).length, kept: plan.kept.length };
}
