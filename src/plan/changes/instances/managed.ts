// Plans one instance of a managed resource.
import { objectKey } from "../../../addresses/instance.js";
import { validateDesired, type Desired } from "../../../clients/proposal.js";
import type { Resource } from "../../../config/model.js";
import { providerFor, providerMeta } from "../../../evaluate/provider-settings.js";
import {
  checkPostconditions,
  checkPreconditions,
  withSelf,
  type ResourceInstance,
} from "../../../evaluate/instances/resource-instance.js";
import type { PriorReader } from "../../../prior/reader.js";
import { requireReached } from "../../../prior/refresh.js";
import { namesInstance } from "../../../prior/selection.js";
import { importsOf } from "../../../references/uses.js";
import { isWhollyKnown } from "../../../values/inspect.js";
import { unknownValue, type Value } from "../../../values/value.js";
import type { Invocation } from "../../actions/invocation.js";
import { planAroundDelete, planTriggered } from "../../actions/triggered.js";
import { deletes, tiesOf, type ActionReason, type Change } from "../../plan.js";
import { configure } from "./configured.js";
import { decide, type Decision } from "./decision.js";
import { goesWith } from "../deletes.js";
import { importObject } from "./imports.js";
import type { PlannedValues } from "../planned-values.js";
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
  const { node, provider, schema, config } = await configure(place);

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
