// The closing report: each root cause once, with what blocks it and what it held back.
import { problem, type Diagnostic } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { groupBy } from "../base/maps.js";
import { listSome, quoteWord } from "../base/wording.js";
import type { Failure } from "../clients/replies.js";
import { findBlockers, mayBeHeld, type Blocker } from "../inventory/blockers.js";
import type { Step } from "../order/graph.js";
import { holdersOf } from "../plan/objects.js";
import { goneObjects, type Plan } from "../plan/plan.js";
import { shownId } from "../secrets/secrets.js";
import type { ApplyState } from "./apply-state.js";
import type { Counts, RootCause, RunReport } from "./report.js";
import type { StepResult } from "./runner.js";
import { providerOfStep } from "./step-runner.js";

/** What the refusal named, and what the provider can find where the cloud names nothing. They hold no known secret. */
export async function lookForBlockers(applying: ApplyState, step: Step, failure: Failure): Promise<Blocker[]> {
  const { address, before } = step.change;
  const { secrets, signal } = applying.calls;
  const named: Blocker[] = failure.blockerIds.map((id) => ({ id }));
  const search = async (): Promise<Blocker[]> =>
    findBlockers(await applying.clients.before(providerOfStep(step)), address.type, before, named);
  const found = signal.aborted || !mayBeHeld(failure) ? undefined : await search().catch(ignoreErrors);
  return (found ?? named).map(({ id, description }) => ({
    id: secrets.text(id),
    description: description && secrets.text(description),
    key: applying.keyOfId(id),
  }));
}

function advise(applying: ApplyState, { change }: Step, blockers: readonly Blocker[]): string | undefined {
  const ours = blockers.flatMap(({ key }) => key ?? []);
  const leftOut = ours.filter((key) => !applying.changeOf(key));
  if (leftOut.length > 0 && applying.plan.targets.length > 0) {
    return `-target left out what holds it. Add: ${leftOut.map((key) => quoteWord(`-target=${key}`)).join(" ")}`;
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

export async function rootCauses(applying: ApplyState, results: readonly StepResult[]): Promise<RootCause[]> {
  const failures = results.filter((result) => result.status === "failed");
  if (failures.length === 0) return [];
  const { plan, session } = applying;
  const { secrets } = applying.context;
  // Each step that never started is listed once, under the first of the failures behind it.
  const heldBy = groupBy(results, (result) => (result.status === "held" ? result.by[0] : undefined));
  const holders = holdersOf(plan);
  const changed = new Set(results.flatMap(({ status, step }) => (status === "done" ? step.change.key : [])));

  const blockersOf = async (step: Step, failure: Failure): Promise<Blocker[]> => {
    const blockers = (await lookForBlockers(applying, step, failure)).map(({ key, ...blocker }): Blocker => {
      const inState = key !== undefined && key !== step.change.key && session.state.objects.has(key);
      return { ...blocker, key: inState ? key : undefined };
    });
    const listed = new Set(blockers.map(({ key }) => key));
    for (const { key, path } of mayBeHeld(failure) ? holders(step.change.key) : []) {
      if (changed.has(key) || listed.has(key)) continue;
      const value = plan.priorValues.get(key);
      blockers.push({ id: (value && shownId(value, secrets)) ?? key, description: `holds its id in ${path}`, key });
    }
    return blockers;
  };

  return Promise.all(
    failures.map(async ({ step, failure }): Promise<RootCause> => {
      const blockers = step.kind === "delete" ? await blockersOf(step, failure) : [];
      const heldBack = heldBy.get(step)?.map((result) => result.step) ?? [];
      return { step, failure, heldBack, blockers, advice: advise(applying, step, blockers) };
    }),
  );
}

export function countResults(plan: Plan, results: readonly StepResult[]): Counts {
  const counts = { added: 0, changed: 0, deleted: 0, forgotten: 0, alreadyGone: goneObjects(plan).length, left: 0 };
  for (const result of results) {
    const { kind, change } = result.step;
    const isDelete = kind === "delete" || (kind === "forget" && change.goesWith !== undefined);
    if (result.status !== "done") counts.left += Number(isDelete);
    else if (kind === "delete" && change.leftAlive && !result.gone) counts.forgotten++;
    else if (isDelete) counts[result.gone ? "alreadyGone" : "deleted"]++;
    else if (kind === "create") counts.added++;
    else if (kind === "update") counts.changed++;
    else if (kind === "forget") counts.forgotten++;
  }
  return { ...counts, imported: plan.changes.filter(({ importing }) => importing).length, kept: plan.kept.length };
}

/** As in OpenTofu, a destroy that leaves objects alive for `destroy = false` does not count as complete. */
export function describeForgotten({ mode }: Plan, { results }: RunReport): Diagnostic[] {
  const keys = results.flatMap(({ status, step: { change } }) =>
    status === "done" && change.reason?.startsWith("forgot_because") && change.action === "forget" ? change.key : [],
  );
  if (mode !== "destroy" || keys.length === 0) return [];
  const detail =
    `Their lifecycle has destroy = false, so these have left state and are still alive:\n${listSome(keys)}\n\n` +
    "Where that is expected, -suppress-forget-errors makes it a success.";
  return [problem("objects-forgotten", "Objects were forgotten, not destroyed", detail)];
}
