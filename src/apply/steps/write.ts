// Creates or updates one object. The configuration is evaluated and planned again, now that its inputs are known.
import { randomBytes } from "node:crypto";
import { uniqueIdentity } from "../../clouds/knowledge.js";
import { DiagnosticError, fail, type Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Step } from "../../order/graph.js";
import { providerMeta } from "../../plan/access/meta.js";
import { errorsIn } from "../../plan/access/replies.js";
import { valueOf } from "../../plan/evaluation/module-instance.js";
import { throwFaults } from "../../plan/faults.js";
import type { Change } from "../../plan/plan.js";
import {
  propose,
  providerBug,
  refuseEphemeral,
  subjectOf,
  validateDesired,
  type Desired,
  type Proposal,
} from "../../plan/proposal.js";
import { checkPostconditions, checkPreconditions, withSelf, type Place } from "../../plan/resource-conditions.js";
import { recordOf, withSensitivity } from "../../plan/stored-values.js";
import { assertObjectCompatible, normalizeLegacyObject } from "../../providers/contract/rules.js";
import type { RemoteObject, Reply } from "../../providers/provider.js";
import type { StoredObject } from "../../state/state.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown, unknownAsNull } from "../../values/inspect.js";
import { markedPaths } from "../../values/marks.js";
import { formatPath } from "../../values/path.js";
import { withoutWriteOnly } from "../../values/schema-operations.js";
import { nullValue, SENSITIVE, type Value } from "../../values/value.js";
import { classify, Refusal } from "../failure.js";
import type { Attempt } from "../runner.js";
import type { Site } from "../site.js";
import { runProvisioners } from "./provisioners.js";
import { watchCall } from "./watch.js";

/** `object` is missing when the provider gave none. */
type Written = Readonly<{ object?: RemoteObject; errors: readonly Diagnostic[] }>;

type Applied = Reply<RemoteObject & { legacy: boolean }>;

const MAY_EXIST = "The object may have been created all the same. Look for it, and import it if it is there.";

async function desire(site: Site, change: Change, { module, resource, instance, address }: Place): Promise<Desired> {
  const { schema, provider } = change;
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  if (!isWhollyKnown(config)) {
    fail("Configuration contains unknown value", "It uses a resource that this plan does not make.", resource.range);
  }
  refuseEphemeral(resource, schema.block, config);
  const meta = module.node.module.providerMeta.size > 0 ? await providerMeta(module, provider.source) : undefined;
  const desired = { address, resource, schema, connection: await site.after(provider), config, meta };
  if (change.validated) site.context.secrets.learn(config);
  else await validateDesired(site.context, desired);
  return desired;
}

/** The final plan must keep every promise of the one that was approved. */
async function planAgain(desired: Desired, change: Change, prior: RemoteObject): Promise<Proposal> {
  const proposal = await propose(desired, prior);
  const broken = [
    ...assertObjectCompatible(desired.schema.block, change.after, proposal.value),
    ...proposal.replacePaths.map((path) => `${formatPath(path)}: now forces a replacement, but an update was planned`),
  ];
  if (broken.length > 0)
    throw providerBug("Provider produced inconsistent final plan", desired, subjectOf(desired), broken);
  return proposal;
}

function judge(site: Site, desired: Desired, planned: Proposal, reply: Applied): Written {
  const { block } = desired.schema;
  const subject = subjectOf(desired);
  const given = reply.legacy && reply.value.kind !== "null" ? normalizeLegacyObject(block, reply.value) : reply.value;
  const value = withSensitivity(
    withoutWriteOnly(unknownAsNull(given), block),
    markedPaths(planned.value, SENSITIVE),
    desired.schema,
  );
  site.context.secrets.learn(value);
  const errors = errorsIn(site.context, reply, subject);
  if (errors.length === 0) {
    const broken =
      value.kind === "null"
        ? ["it gave no object"]
        : !isWhollyKnown(given)
          ? ["it left a value unknown"]
          : reply.legacy
            ? []
            : assertObjectCompatible(block, planned.value, value);
    if (broken.length > 0)
      errors.push(
        ...providerBug("Provider produced inconsistent result after apply", desired, subject, broken).diagnostics,
      );
  }
  const object =
    value.kind === "null" || reply.lost ? undefined : { value, private: reply.private, identity: reply.identity };
  return { object, errors };
}

async function send(
  site: Site,
  change: Change,
  desired: Desired,
  prior: Value,
  planned: Proposal,
  attempt: Attempt,
): Promise<Applied> {
  const provider = await desired.connection.process();
  const onLog = watchCall(site.context, change, attempt);
  return provider.apply({
    type: change.address.type,
    prior,
    planned,
    config: planned.config,
    meta: desired.meta,
    onLog,
  });
}

function newRecord(
  site: Site,
  change: Change,
  { module, resource }: Place,
  object: RemoteObject,
  tainted: boolean,
): StoredObject {
  const { context } = site;
  const { address, provider, schema } = change;
  const createBeforeDestroy = site.recordsNewFirst(change);
  const dependencies = context.needs.addresses(context.graph.resource(module.node, resource));
  return { ...recordOf(object, schema), address, provider, tainted, dependencies, createBeforeDestroy };
}

export async function createObject(site: Site, step: Step, attempt: Attempt): Promise<Value> {
  const { context, session } = site;
  const { change } = step;
  const place = await site.placeOf(change);
  await checkPreconditions(place);
  const desired = await desire(site, change, place);
  const nothing = nullValue(change.schema.block.type);
  const planned = await planAgain(desired, change, { value: nothing });
  context.throwIfInterrupted();
  const intent = await session.intend({ action: "create", address: change.address });
  const reply = await send(site, change, desired, nothing, planned, attempt);
  // A call that was cut off may have reached the cloud all the same.
  const lost = Boolean(reply.lost) || context.signal.aborted;
  const { object, errors } = judge(site, desired, planned, reply);
  if (!object) {
    // An intent that stays open makes the next run name the create as one of unknown outcome.
    if (!lost) session.record({}, intent);
    throw new Refusal(errors, lost ? { verdict: "final", blockerIds: [], hint: MAY_EXIST } : classify(change, reply));
  }

  // Until its provisioners have run, the object is tainted, so that a crash in between does not pass for success.
  const provisioners = place.resource.provisioners.filter(({ when }) => when === "create");
  const record = newRecord(site, change, place, object, errors.length > 0 || provisioners.length > 0);
  const old = session.state.objects.get(change.key);
  const deposed = old && { ...old, deposed: randomBytes(4).toString("hex") };
  session.record({ put: deposed ? [deposed, record] : [record] }, intent);
  if (deposed) site.deposed.set(change.key, deposed.deposed);
  const identity = uniqueIdentity(change.provider.source, change.address.type, object.value);
  if (identity !== undefined) site.created.add(identity);
  throwFaults(errors);

  if (provisioners.length > 0) {
    await runProvisioners(site, step, provisioners, place.module, withSelf(place, object.value));
    session.record({ put: [{ ...record, tainted: false }] });
  }
  await checkPostconditions(place, object.value);
  return object.value;
}

export async function updateObject(site: Site, { change }: Step, attempt: Attempt): Promise<Value> {
  const { context, session } = site;
  const { before, prior } = change;
  const place = await site.placeOf(change);
  await checkPreconditions(place);
  const desired = await desire(site, change, place);
  const current = { value: before, private: prior?.private, identity: prior?.identity };
  const planned = await planAgain(desired, change, current);

  // With nothing but sensitivity to change, only state needs to know.
  let written: Written = { object: { ...current, value: planned.value }, errors: [] };
  let intent: number | undefined;
  let reply: Applied | undefined;
  if (!isWhollyKnown(planned.value) || !identical(before, planned.value)) {
    context.throwIfInterrupted();
    intent = await session.intend({ action: "update", address: change.address });
    reply = await send(site, change, desired, before, planned, attempt);
    written = judge(site, desired, planned, reply);
  }
  const { object, errors } = written;
  const record = object && {
    ...prior,
    ...newRecord(site, change, place, { ...object, identity: object.identity ?? prior?.identity }, false),
  };
  // After a failure the object may still use what it used before.
  const dependencies = errors.length > 0 ? prior?.dependencies : undefined;
  session.record({ put: record ? [{ ...record, dependencies: dependencies ?? record.dependencies }] : [] }, intent);
  if (reply && errors.length > 0) throw new Refusal(errors, classify(change, reply));
  if (!object) throw new DiagnosticError(errors);
  await checkPostconditions(place, object.value);
  return object.value;
}
