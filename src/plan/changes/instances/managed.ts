// Plans one instance of a managed resource.
import { objectKey } from "../../../addresses/instance.js";
import { propose, sameSensitivity, validateDesired, type Desired } from "../../../clients/proposal.js";
import type { Resource } from "../../../config/model.js";
import {
  checkPostconditions,
  checkPreconditions,
  configure,
  withSelf,
  type ResourceInstance,
} from "../../../evaluate/instances/resource-instance.js";
import { providerFor, providerMeta } from "../../../evaluate/provider-settings.js";
import type { PriorReader } from "../../../prior/reader.js";
import { requireReached, type PriorObject } from "../../../prior/refresh.js";
import { namesInstance } from "../../../prior/selection.js";
import { importsOf } from "../../../references/uses.js";
import type { StoredObject } from "../../../state/state.js";
import { identical } from "../../../values/equality.js";
import { isWhollyKnown } from "../../../values/inspect.js";
import { nullValue, unknownValue, type Value } from "../../../values/value.js";
import { planAroundDelete, planTriggered } from "../../actions/triggered.js";
import { deletes, tiesOf, type ActionReason, type Change, type Invocation } from "../../plan.js";
import { goesWith } from "../deletes.js";
import type { PlannedValues } from "../planned-values.js";
import { importObject } from "./imports.js";
import { isTriggered } from "./triggers.js";

async function forcedReplacement(planned: PlannedValues, place: ResourceInstance): Promise<ActionReason | undefined> {
  const { resource, address } = place;
  if (resource.replaceTriggeredBy.length > 0 && (await isTriggered(place, planned.changeSet)))
    return "replace_by_triggers";
  return planned.request.replace.some((target) => namesInstance(target, address)) ? "replace_by_request" : undefined;
}

function provisionedBy({ provisioners }: Resource): Change["provisioned"] {
  if (provisioners.length === 0) return undefined;
  return {
    create: provisioners.some(({ when }) => when === "create"),
    destroy: provisioners.some(({ when }) => when === "destroy"),
  };
}

async function refreshOnly({ reader, context }: PlannedValues, place: ResourceInstance): Promise<Value> {
  const object = reader.current(place.address);
  const prior = object && (await reader.refresher.refresh(object));
  if (prior) requireReached(prior);
  const { source } = await providerFor(place.module, place.resource, place.instance);
  const { block } = await context.schemas.resource(source, place.resource);
  const value = prior && prior.value.kind !== "null" ? prior.value : unknownValue(block.type);
  await checkPreconditions(place);
  await checkPostconditions(place, value);
  return value;
}

type Decision = Pick<Change, "reason" | "before" | "after" | "replacePaths"> &
  Readonly<
    | { action: "create"; prior?: undefined }
    | { action: "no-op" | "update" | "forget-then-create"; prior: StoredObject }
    | { action: "delete-then-create" | "create-then-delete"; prior: StoredObject; goesWith?: readonly string[] }
  >;

/** Chooses between create, update, replace and nothing. `forced` is why it is replaced whatever the provider thinks. */
async function decide(
  desired: Desired,
  prior: PriorObject | undefined,
  { forced, newFirst, goesWith }: Readonly<{ forced?: ActionReason; newFirst: boolean; goesWith?: readonly string[] }>,
): Promise<Decision> {
  const nothing = nullValue(desired.schema.block.type);
  // OpenTofu gives a trigger as the reason before any other, even for a create.
  const trigger = forced === "replace_by_triggers" ? forced : undefined;
  if (!prior || prior.value.kind === "null") {
    const { value } = await propose(desired, { value: nothing });
    return { action: "create", reason: trigger, before: nothing, after: value, replacePaths: [] };
  }

  const { object, value: before } = prior;
  const action = newFirst ? "create-then-delete" : "delete-then-create";
  if (object.tainted || forced === "replace_because_endpoint_replaced") {
    const { value } = await propose(desired, { value: nothing });
    const reason = object.tainted && !trigger ? "replace_because_tainted" : forced;
    return { action, reason, prior: object, goesWith, before, after: value, replacePaths: [] };
  }

  const update = await propose(desired, { value: before, private: object.private, identity: object.identity });
  const { replacePaths } = update;
  if (forced !== undefined || replacePaths.length > 0) {
    const { value } = await propose(desired, { value: nothing, private: update.private });
    const reason = forced ?? "replace_because_cannot_update";
    return { action, reason, prior: object, before, after: value, replacePaths };
  }
  const unchanged =
    identical(before, update.value) && isWhollyKnown(update.value) && sameSensitivity(before, update.value);
  return unchanged
    ? { action: "no-op", prior: object, before, after: before, replacePaths }
    : { action: "update", prior: object, before, after: update.value, replacePaths };
}

/** With `destroy = false`, a replacement lets go of the old object. One that goes with its server cannot be spared. */
function sparing(reader: PriorReader, decision: Decision): Decision {
  if (decision.action !== "delete-then-create" && decision.action !== "create-then-delete") return decision;
  const { goesWith, ...rest } = decision;
  return goesWith || !reader.neverDeletes(decision.prior) ? decision : { ...rest, action: "forget-then-create" };
}

async function triggeredBy(planned: PlannedValues, place: ResourceInstance, decision: Decision): Promise<Invocation[]> {
  const { module, address } = place;
  const { action, after } = decision;
  if (action === "no-op") return [];
  const scope = { module, caller: withSelf(place, after), client: planned.client.bind(planned) };
  if (action === "update") return planTriggered(scope, address, ["before_update", "after_update"]);
  const ofDelete = deletes(action) ? await planAroundDelete(planned.reader.clients, { ...decision, address }) : [];
  const ofCreate = await planTriggered(scope, address, ["before_create", "after_create"]);
  return action === "create-then-delete" ? [...ofCreate, ...(ofDelete ?? [])] : [...(ofDelete ?? []), ...ofCreate];
}

/** Gives the planned value. */
export async function planManaged(planned: PlannedValues, place: ResourceInstance, mustRead = false): Promise<Value> {
  if (planned.request.refreshOnly) return refreshOnly(planned, place);
  const { reader, context, changeSet } = planned;
  const { module, resource, address } = place;
  const key = objectKey(address);
  const stored = reader.state.objects.get(key);
  const isSpared = stored && !mustRead && planned.readsOnlyIfChanged(stored);
  const unread = isSpared ? await reader.refresher.withoutRead(stored) : undefined;
  let prior = unread ?? (stored && (await reader.refresher.refresh(stored)));
  const { provider, schema, config } = await configure(place);
  const node = context.graph.resource(module.node, resource);

  const lost = prior && prior.value.kind !== "null" ? await planned.endpointChange(prior.object.provider) : undefined;
  const holders = prior?.doubt && (await goesWith(prior, planned.endpointChange));
  const undone = planned.request.undone?.get(key);
  const forced = lost ? "replace_because_endpoint_replaced" : (undone ?? (await forcedReplacement(planned, place)));
  const hasImports = !stored && importsOf(module.node, resource).length > 0;
  const request = hasImports ? (await planned.imports(module.node, resource)).get(key) : undefined;
  const client = await planned.client(provider);
  const meta = module.node.module.providerMeta.size > 0 ? await providerMeta(module, provider.source) : undefined;
  const desired: Desired = { address, resource, schema, client, config, meta };

  const createBeforeDestroy = context.graph.needs.createsBeforeDestroy(node);
  // What goes with an old cluster is dropped only when that is deleted, which then comes after the new ones exist.
  const newFirst = (createBeforeDestroy && !undone) || (holders !== undefined && lost?.newFirst === true);
  const decision = await client.limited({ sort: `plan ${address.type}`, first: true }, async () => {
    await validateDesired(context.secrets, desired);
    if (request) prior = await importObject(context, client, schema, request);
    return sparing(reader, await decide(desired, prior, { forced, newFirst, goesWith: holders }));
  });

  if (stored && unread && (decision.action !== "no-op" || !reader.refresher.leaveUnread(stored, unread)))
    return planManaged(planned, place, true);

  const object = decision.prior;
  const skipDestroy = resource.destroy === false || undefined;
  // No step will write an unchanged object's new dependencies, and an imported object is not in state yet.
  if (object && decision.action === "no-op") {
    changeSet.record(
      { ...object, provider, dependencies: context.graph.needs.addresses(node), createBeforeDestroy, skipDestroy },
      decision.before,
    );
  } else if (object && request) changeSet.record(object, decision.before);
  changeSet.add({
    ...decision,
    key,
    address,
    previousAddress: reader.previous.get(key),
    provider,
    schema,
    importing: request && { id: "id" in request.by ? request.by.id : undefined },
    createBeforeDestroy,
    ...tiesOf(context.graph, address, object?.provider ?? provider),
    validated: isWhollyKnown(config),
    provisioned: provisionedBy(resource),
    invocations: resource.actionTriggers.length > 0 ? await triggeredBy(planned, place, decision) : undefined,
  });
  await checkPostconditions(place, decision.after);
  return decision.after;
}
