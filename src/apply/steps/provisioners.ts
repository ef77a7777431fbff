import { objectKey } from "../../addresses/instance.js";
import { fail, warning } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { storedValue } from "../../clients/records.js";
import type { Provisioner } from "../../config/model.js";
import type { ModuleInstance } from "../../evaluate/module-instance.js";
import { provisionerSettings } from "../../evaluate/provisioners.js";
import type { Bindings } from "../../evaluate/scope.js";
import type { Step } from "../../order/graph.js";
import type { Change } from "../../plan/plan.js";
import {
  describeSkipped,
  destroyProvisioning,
  provisionerInputs,
  VALUES_MISSING,
  type DestroyProvisioning,
} from "../../prior/destroy-provisioners.js";
import { CONNECTION_SECRETS, PROVISIONERS } from "../../providers/provisioners/table.js";
import type { StoredObject } from "../../state/state.js";
import { identical } from "../../values/equality.js";
import { deepMarks, markPaths } from "../../values/marks.js";
import { SENSITIVE, type Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";

const SECRET_PATHS = CONNECTION_SECRETS.map((name) => [name]);

/** Throws at the first that fails, unless it says to continue. */
export async function runProvisioners(
  { context, calls: { signal }, emit }: ApplyState,
  step: Step,
  provisioners: readonly Provisioner[],
  module: ModuleInstance,
  bindings: Bindings,
): Promise<void> {
  const { secrets, functions } = context;
  const { dir, env } = functions;
  for (const declared of provisioners) {
    const { type: provisioner, onFailure, range } = declared;
    throwIfInterrupted(signal);
    const { config, connection } = await provisionerSettings(declared, module, bindings);
    secrets.learn(config);
    if (connection) secrets.learn(markPaths(connection, SECRET_PATHS, SENSITIVE));
    const say = (line: string): void => emit({ type: "provision-output", step, provisioner, line });
    const isSecret = deepMarks(config) !== 0;
    emit({ type: "provision-start", step, provisioner });
    if (isSecret) say("(output suppressed due to sensitive value in config)");
    const { error } = await PROVISIONERS[provisioner].run(config, {
      connection,
      dir,
      env,
      signal,
      onLine: (line) => isSecret || say(secrets.text(line)),
    });
    emit({ type: "provision-done", step, provisioner, failed: error !== undefined });
    if (error === undefined) continue;
    throwIfInterrupted(signal);
    const detail = secrets.text(error);
    if (onFailure === "fail") fail("provisioner-failed", `${provisioner} provisioner error`, detail, range);
    context.diagnostics.warnOnce({
      ...warning("provisioner-failed", "Provisioner failed, and on_failure says to continue", detail, range),
      address: step.change.key,
    });
  }
}

/** Why destroy-time provisioners must not run for a tainted or deposed object, if they must not. */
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
