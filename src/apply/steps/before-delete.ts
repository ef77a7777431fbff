// An object's destroy-time provisioners, also where the object is tainted or deposed.
import { objectKey } from "../../addresses/instance.js";
import { storedValue } from "../../clients/records.js";
import type { Step } from "../../order/graph.js";
import type { Change } from "../../plan/plan.js";
import {
  describeSkipped,
  destroyProvisioning,
  provisionerInputs,
  VALUES_MISSING,
  type DestroyProvisioning,
} from "../../prior/destroy-provisioners.js";
import type { StoredObject } from "../../state/state.js";
import { identical } from "../../values/equality.js";
import type { Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";
import { runProvisioners } from "./provisioners.js";

/** Why they must not run for a tainted or deposed object, if they must not. */
async function whySkipped(
  applying: ApplyState,
  change: Change,
  record: StoredObject,
  own: DestroyProvisioning,
): Promise<string | undefined> {
  const inputs = await provisionerInputs(own);
  if (!inputs) return VALUES_MISSING;
  // Where rewild chose to make the new one first, the stock engines run them, and the configuration counts on that.
  if (!record.deposed || change.newFirstBecause !== undefined) return undefined;
  const currentKey = objectKey(change.address);
  const successor = applying.session.state.objects.get(currentKey);
  if (!successor || applying.retained.has(successor) || applying.changeOf(currentKey)?.action === "delete")
    return undefined;
  const self = storedValue(successor, change.schema);
  const theirs = await provisionerInputs({ ...own, bindings: { ...own.bindings, self } });
  return theirs && identical(inputs, theirs)
    ? "they would act just the same on the object that replaced it"
    : undefined;
}

export async function provisionBeforeDelete(
  applying: ApplyState,
  step: Step,
  record: StoredObject,
  self: Value,
): Promise<void> {
  const { change } = step;
  const { diagnostics } = applying.context;
  const own = destroyProvisioning(applying.clients, change.address, self);
  const why = record.tainted || record.deposed ? await whySkipped(applying, change, record, own) : undefined;
  if (why !== undefined) return diagnostics.add(describeSkipped("Provisioners did not run", change.key, why));
  // What a tainted object's provisioners undo may never have been done, and their failure must not make it undeletable.
  const provisioners = record.tainted
    ? own.provisioners.map((one) => ({ ...one, onFailure: "continue" as const }))
    : own.provisioners;
  await runProvisioners(applying, step, provisioners, own.scope, own.bindings);
}
