// From planned changes to a plan that has passed every guard, or a refusal.
import type { Target } from "../../addresses/target.js";
import { isError, type Diagnostics } from "../../base/diagnostic.js";
import { NO_ERRORS, type Errors } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import type { ProviderClients } from "../../prior/clients.js";
import {
  describeSkipped,
  destroyProvisioning,
  provisionerInputs,
  VALUES_MISSING,
} from "../../prior/destroy-provisioners.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhole, type Targeting } from "../../prior/selection.js";
import { withoutKeptLeftovers } from "../changes/leftovers.js";
import { holdersOf } from "../objects.js";
import { deletes, isDeleting, type Change, type Plan } from "../plan.js";
import { withoutDuplicateDeletes } from "./duplicates.js";
import { keepProtected } from "./keeping.js";
import { markLeftAlive } from "./left-alive.js";
import { findLeftInside } from "./left-inside.js";
import { describeProtection, inspectDeletes } from "./protections.js";
import { chooseReplacementOrders } from "./replacement-order.js";

export type ReviewRequest = Targeting &
  Readonly<{
    unprotect: readonly Target[];
    keepProtected: boolean;
    /** The plan is never applied, so a protection is only a warning. */
    onlyExplains?: boolean;
  }>;

/** Without errors, the plan has the guards that are lifted and the order of its replacements, and lacks what is kept. */
export async function review(
  reader: PriorReader,
  drafted: Plan,
  request: ReviewRequest,
): Promise<Readonly<{ plan: Plan; errors: Errors }>> {
  const { diagnostics } = reader.context;
  const { changes, protections } = await inspectDeletes(reader, drafted, request.unprotect);
  const whole = { ...drafted, changes };
  const reasons = new Map(
    protections.map(({ change, reasons }) => [change.key, reasons.map(({ reason }) => reason).join("; ")]),
  );
  const reduced = request.keepProtected && reasons.size > 0 ? keepProtected(whole, reasons) : undefined;
  const { plan, found } = withoutDuplicateDeletes(
    reduced ? withoutKeptLeftovers(reduced, whole) : whole,
    request.unprotect,
  );
  const standing = reduced ? [] : protections;
  if (request.onlyExplains && standing.length > 0) {
    const listed = listSome([...reasons].map(([key, reason]) => `${key}: ${reason}`));
    const detail = `This is the destroy as it would be without these protections:\n${listed}`;
    diagnostics.warn("protected", "A destroy would be refused", detail);
  } else {
    const refusals = standing.flatMap((one) => [...one.errors, describeProtection(one)]);
    found.push(...(await findLeftInside(reader, plan.changes, request)));
    diagnostics.addAll(found.filter((one) => !isError(one)));
    const errors = [...refusals, ...found.filter(isError)];
    if (errors.length > 0) return { plan, errors };
  }
  await warnOfSkippedProvisioners(reader.clients, plan.changes);
  if (!isWhole(request)) warnOfPartialPlan(diagnostics, plan);
  return { plan: chooseReplacementOrders({ ...plan, changes: markLeftAlive(plan.changes) }), errors: NO_ERRORS };
}

function warnOfPartialPlan(diagnostics: Diagnostics, plan: Plan): void {
  const partial = "This plan leaves out part of the stack, so the next one may have more to do.";
  diagnostics.warn("partial-plan", "Resource targeting is in effect", partial);
  const planned = new Set(plan.changes.map(({ key }) => key));
  const holders = holdersOf(plan);
  const held = plan.changes.flatMap(({ key, action }) =>
    (deletes(action) ? holders(key) : []).flatMap((holder) =>
      planned.has(holder.key) ? [] : `${holder.key} holds ${key} in ${holder.path}`,
    ),
  );
  if (held.length === 0) return;
  const detail = `The plan leaves out objects that hold the ids of ones it deletes, so the cloud may refuse:\n${listSome(held)}`;
  diagnostics.warn("partial-plan", "Holders are left out of the plan", detail);
}

/** A create that failed half-way may have left a record without the values that its clean-up needs. */
async function warnOfSkippedProvisioners(clients: ProviderClients, changes: readonly Change[]): Promise<void> {
  for (const { key, address, before, provisioned, prior, goesWith } of changes.filter(isDeleting)) {
    if (!provisioned?.destroy || goesWith || !(prior.tainted || prior.deposed)) continue;
    if (await provisionerInputs(destroyProvisioning(clients, address, before))) continue;
    clients.context.diagnostics.add(describeSkipped("Provisioners will not run", key, VALUES_MISSING));
  }
}
