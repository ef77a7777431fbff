// Creates or updates one object. The configuration is evaluated and planned again, now that its inputs are known.
import { randomBytes } from "node:crypto";
import { fail, present, type Diagnostic } from "../../base/diagnostic.js";
import { throwErrors } from "../../base/errors.js";
import { leftByFailedCreate } from "../../clients/absence/unfinished.js";
import {
  propose,
  providerBug,
  subjectOf,
  validateDesired,
  type Desired,
  type Proposal,
} from "../../clients/proposal.js";
import { freshRecord, withSensitivity } from "../../clients/records.js";
import { CallError, errorsIn, failureWith } from "../../clients/replies.js";
import { classifyError, errorText } from "../../clouds/rules/errors.js";
import { uniqueIdentity } from "../../clouds/rules/ids.js";
import {
  checkPostconditions,
  checkPreconditions,
  refuseEphemeral,
  withSelf,
  type ResourceInstance,
} from "../../evaluate/instances/resource-instance.js";
import { valueOf } from "../../evaluate/module-instance.js";
import { providerMeta } from "../../evaluate/provider-settings.js";
import type { Step } from "../../order/graph.js";
import type { Change } from "../../plan/plan.js";
import { assertObjectCompatible } from "../../providers/contract/compatible.js";
import { normalizeLegacyObject } from "../../providers/contract/legacy.js";
import type { RemoteObject, Reply, ResourceSchema } from "../../providers/provider.js";
import { hasFailed } from "../../providers/reply.js";
import type { StoredObject } from "../../state/state.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown, unknownAsNull } from "../../values/inspect.js";
import { markedPaths } from "../../values/marks.js";
import { formatPath } from "../../values/path.js";
import { markBySchema, withoutWriteOnly } from "../../values/schema.js";
import { nullValue, SENSITIVE, type Path, type Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";
import { mayLeaveObject, plannedCreate } from "../planned-create.js";
import type { Attempt } from "../runner.js";
import { runOnWrite } from "./actions.js";
import { runProvisioners } from "./provisioners.js";
import { watchCall } from "./watch.js";

/** `object` is missing when the provider gave none. */
type Written = Readonly<{ object?: RemoteObject; errors: readonly Diagnostic[] }>;

type Applied = Reply<RemoteObject & { legacy: boolean }>;

const MAY_EXIST = "The object may have been created all the same. Look for it, and import it if it is there.";

async function desire(
  applying: ApplyState,
  change: Change,
  { module, resource, instance, address }: ResourceInstance,
): Promise<Desired> {
  const { schema, provider } = change;
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  if (!isWhollyKnown(config)) {
    fail(
      "value-not-available",
      "Configuration contains unknown value",
      "It uses a resource that this plan does not make.",
      resource.range,
    );
  }
  refuseEphemeral(resource, schema.block, config);
  const meta = module.node.module.providerMeta.size > 0 ? await providerMeta(module, provider.source) : undefined;
  const desired = { address, resource, schema, client: await applying.after(provider), config, meta };
  if (change.validated) applying.context.secrets.learn(markBySchema(config, schema.block));
  else await validateDesired(applying.context.secrets, desired);
  return desired;
}

/** The final plan must keep every promise of the one that was approved. */
async function planAgain(desired: Desired, change: Change, prior: RemoteObject): Promise<Proposal> {
  const proposal = await propose(desired, prior);
  const broken = [
    ...assertObjectCompatible(desired.schema.block, change.after, proposal.value),
    ...proposal.replacePaths.map((path) => `${formatPath(path)}: now forces a replacement, but an update was planned`),
  ];
  if (broken.length > 0) throw providerBug("Provider produced inconsistent final plan", desired, broken);
  return proposal;
}

function brokenPromises({ block }: ResourceSchema, planned: Value, reply: Applied, kept: Value): readonly string[] {
  if (kept.kind === "null") return ["it gave no object"];
  if (!isWhollyKnown(reply.value)) return ["it left a value unknown"];
  return reply.legacy ? [] : assertObjectCompatible(block, planned, kept);
}

/** An answer as state keeps it. */
function asKept(value: Value, secrets: readonly Path[], schema: ResourceSchema): Value {
  return withSensitivity(withoutWriteOnly(unknownAsNull(value), schema.block), secrets, schema);
}

function judge({ context }: ApplyState, change: Change, desired: Desired, planned: Proposal, reply: Applied): Written {
  const { schema } = desired;
  const isLegacyObject = reply.legacy && reply.value.kind !== "null";
  const given = isLegacyObject ? normalizeLegacyObject(schema.block, reply.value) : reply.value;
  // An update that failed may have left the old values, which are as secret as they were.
  const oldSecrets = change.action === "update" && hasFailed(reply) ? markedPaths(change.before, SENSITIVE) : [];
  const secrets = [...markedPaths(planned.value, SENSITIVE), ...oldSecrets];
  const value = asKept(given, secrets, schema);
  context.secrets.learn(value);

  const errors = errorsIn(context, reply, subjectOf(desired));
  const broken = errors.length > 0 ? [] : brokenPromises(schema, planned.value, reply, value);
  if (broken.length > 0)
    errors.push(...providerBug("Provider produced inconsistent result after apply", desired, broken).diagnostics);
  if (value.kind === "null" || reply.lost) return { errors };
  return { object: { value, private: reply.private, identity: reply.identity }, errors };
}

/** Makes the call. The caller records its outcome against `intent`. */
async function send(
  applying: ApplyState,
  step: Step,
  desired: Desired,
  planned: Proposal,
  attempt: Attempt,
): Promise<Written & Readonly<{ reply: Applied; intent: number }>> {
  const { kind, change } = step;
  const { address, schema } = change;
  const action = kind === "create" ? "create" : "update";
  // The process comes first: one that fails to start must not leave a create of unknown outcome.
  const provider = await desired.client.process();
  await applying.recordScope(desired.client);
  if (kind === "create") await applying.places.learn(desired.client);
  const create = mayLeaveObject(step)
    ? applying.places.add(plannedCreate(change, planned.value, applying.context.secrets))
    : undefined;
  if (create) applying.sent.add(change.key);
  const intent = await applying.intend({ action, address, create });
  const reply = await provider.apply({
    type: address.type,
    prior: action === "create" ? nullValue(schema.block.type) : change.before,
    planned,
    config: planned.config,
    meta: desired.meta,
    onLog: watchCall(applying.context.secrets, change, attempt),
  });
  return { ...judge(applying, change, desired, planned, reply), reply, intent };
}

function newRecord(applying: ApplyState, change: Change, at: ResourceInstance, object: RemoteObject): StoredObject {
  const { graph } = applying.context;
  return {
    ...freshRecord(change.address, change.provider, change.schema, object),
    dependencies: graph.needs.addresses(graph.resource(at.module.node, at.resource)),
    createBeforeDestroy: applying.recordsNewFirst(change),
    skipDestroy: at.resource.destroy === false || undefined,
  };
}

function refusal({ provider }: Change, reply: Applied, diagnostics: readonly Diagnostic[]): CallError {
  return new CallError({ ...classifyError(provider.source, errorText(reply.diagnostics) ?? ""), diagnostics });
}

/** The object that a failed create has left alive, although the provider gave none. */
async function survivorOf(
  { context }: ApplyState,
  desired: Desired,
  planned: Proposal,
  reply: Applied,
): Promise<RemoteObject | undefined> {
  const { address, schema, client, meta } = desired;
  const kept = (value: Value): Value => asKept(value, markedPaths(planned.value, SENSITIVE), schema);
  const question = { type: address.type, current: { value: kept(planned.value) }, subject: subjectOf(desired), meta };
  const left = await leftByFailedCreate(client, question, reply);
  const survivor = left && { ...left, value: kept(left.value) };
  if (survivor) context.secrets.learn(survivor.value);
  return survivor;
}

export async function createObject(applying: ApplyState, step: Step, attempt: Attempt): Promise<Value> {
  const { session } = applying;
  const { change } = step;
  const at = await applying.instanceOf(change);
  await checkPreconditions(at);
  const desired = await desire(applying, change, at);
  const planned = await planAgain(desired, change, { value: nullValue(change.schema.block.type) });
  if (change.invocations) await runOnWrite(applying, change, "before_create", at, planned.value);
  const { errors, reply, intent, ...written } = await send(applying, step, desired, planned, attempt);
  const object = written.object ?? (await survivorOf(applying, desired, planned, reply));
  if (!object) {
    // A call that was cut off may have reached the cloud all the same.
    const lost = Boolean(reply.lost) || applying.calls.signal.aborted;
    // An intent that stays open keeps the create in state as one of unknown outcome.
    if (!lost) session.record({}, intent);
    throw lost
      ? new CallError({ ...failureWith("final", ...errors), hint: MAY_EXIST })
      : refusal(change, reply, errors);
  }

  // Until its provisioners have run, the object is tainted, so that a crash in between does not pass for success.
  const provisioners = at.resource.provisioners.filter(({ when }) => when === "create");
  const record = newRecord(applying, change, at, object);
  const first = errors.length > 0 || provisioners.length > 0 ? { ...record, tainted: true } : record;
  const old = session.state.objects.get(change.key);
  const isReplacing = old && !applying.retained.has(old);
  const deposed = isReplacing ? { ...old, deposed: randomBytes(4).toString("hex") } : undefined;
  session.record({ put: deposed ? [deposed, first] : [first] }, intent);
  if (deposed) applying.deposed.set(change.key, deposed.deposed);
  const identity = uniqueIdentity(change.provider.source, change.address.type, object.value);
  if (identity !== undefined) applying.created.add(identity);
  throwErrors(errors);

  if (provisioners.length > 0) {
    await runProvisioners(applying, step, provisioners, at.module, withSelf(at, object.value));
    session.record({ put: [record] });
  }
  await checkPostconditions(at, object.value);
  if (change.invocations) await runOnWrite(applying, change, "after_create", at, object.value);
  return object.value;
}

export async function updateObject(applying: ApplyState, step: Step, attempt: Attempt): Promise<Value> {
  const { session } = applying;
  const { change } = step;
  const prior = present(change.prior, "the record to update");
  const at = await applying.instanceOf(change);
  await checkPreconditions(at);
  const desired = await desire(applying, change, at);
  const current = { value: change.before, private: prior.private, identity: prior.identity };
  const planned = await planAgain(desired, change, current);
  const recordFor = (object: RemoteObject): StoredObject => ({
    ...prior,
    ...newRecord(applying, change, at, { ...object, identity: object.identity ?? prior.identity }),
  });

  if (change.invocations) await runOnWrite(applying, change, "before_update", at, planned.value);

  let { value } = planned;
  // With nothing but sensitivity to change, only state needs to know.
  if (isWhollyKnown(value) && identical(change.before, value)) {
    session.record({ put: [recordFor({ ...current, value })] });
  } else {
    const { object, errors, reply, intent } = await send(applying, step, desired, planned, attempt);
    if (!object || errors.length > 0) {
      // After a failure the object may still use what it used before.
      session.record({ put: object ? [{ ...recordFor(object), dependencies: prior.dependencies }] : [] }, intent);
      throw refusal(change, reply, errors);
    }
    session.record({ put: [recordFor(object)] }, intent);
    value = object.value;
  }
  await checkPostconditions(at, value);
  if (change.invocations) await runOnWrite(applying, change, "after_update", at, value);
  return value;
}
