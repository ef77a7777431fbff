// Plans one instance of a managed resource.
import { objectKey } from "../addresses/instance.js";
import { targetContains } from "../addresses/target.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import { providerMeta } from "./access/meta.js";
import { providerFor } from "./access/settings.js";
import { decide } from "./decision.js";
import { goesWith, providerNeeds } from "./deletes.js";
import { valueOf } from "./evaluation/module-instance.js";
import { faultsOf } from "./faults.js";
import { importObject } from "./imports.js";
import type { ActionReason } from "./plan.js";
import type { PlannedWorld } from "./planned-world.js";
import { refuseEphemeral, validateDesired, type Desired } from "./proposal.js";
import { checkPostconditions, checkPreconditions, type Place } from "./resource-conditions.js";
import { resourceSchema } from "./stored-values.js";
import { isTriggered } from "./triggers.js";

async function forcedReplacement(world: PlannedWorld, place: Place): Promise<ActionReason | undefined> {
  const { module, resource, instance, address } = place;

  const triggered =
    resource.replaceTriggeredBy.length > 0 && (await isTriggered(module, resource, instance, world.findings.changesOf));
  if (triggered) return "replace_by_triggers";
  const requested = world.wishes.replace.some(
    (target) => target.key === address.key && targetContains(target, address),
  );
  return requested ? "replace_by_request" : undefined;
}

/** A refresh changes nothing, so a condition that fails in it is only a warning. */
async function refreshOnly(world: PlannedWorld, place: Place): Promise<Value> {
  const { ground, context } = world;
  const object = ground.current(place.address);
  const prior = object && (await ground.refresher.refresh(object));
  if (prior?.unreachable) throw prior.unreachable;
  const { source } = await providerFor(place.module, place.resource, place.instance);
  const { block } = await resourceSchema(context, source, place.resource);
  const value = prior && prior.value.kind !== "null" ? prior.value : unknownValue(block.type);
  try {
    await checkPreconditions(place);
    await checkPostconditions(place, value);
  } catch (error) {
    for (const fault of faultsOf(error)) context.warn({ ...fault, severity: "warning" });
  }
  return value;
}

/** Gives the planned value. */
export async function planManaged(world: PlannedWorld, place: Place): Promise<Value> {
  if (world.wishes.refreshOnly) return refreshOnly(world, place);
  const { ground, context, findings } = world;
  const { module, resource, instance, address } = place;
  const key = objectKey(address);
  const node = context.graph.resource(module.node, resource);

  const stored = ground.state.objects.get(key);
  let prior = stored && (await ground.refresher.refresh(stored));
  await checkPreconditions(place);
  const provider = await providerFor(module, resource, instance);
  const schema = await resourceSchema(context, provider.source, resource);
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  refuseEphemeral(resource, schema.block, config);

  const exists = prior !== undefined && prior.value.kind !== "null";
  const lost = exists && prior ? await world.endpointFate(prior.object.provider) : undefined;
  const holders = prior?.unreachable && (await goesWith(prior, world.endpointFate));
  const forced = lost ? "replace_because_endpoint_replaced" : await forcedReplacement(world, place);
  const hasImports = !stored && context.config.root.module.imports.length > 0;
  const request = hasImports ? (await world.imports(module.node, resource)).get(key) : undefined;
  const connection = await world.connection(place);
  const meta = module.node.module.providerMeta.size > 0 ? await providerMeta(module, provider.source) : undefined;
  const desired: Desired = { address, resource, schema, connection, config, meta };

  const createBeforeDestroy = context.needs.createsBeforeDestroy(node);
  // What goes with an old cluster is dropped only when that is deleted, which then comes after the new ones exist.
  const newFirst = createBeforeDestroy || (holders !== undefined && lost?.newFirst === true);
  const decision = await context.concurrency.run(
    connection.lane,
    { sort: `plan ${address.type}`, first: true },
    async () => {
      await validateDesired(context, desired);
      if (request) prior = await importObject(context, connection, schema, request);
      return decide(desired, prior, { forced, newFirst });
    },
  );

  const object = decision.action === "create" ? undefined : prior?.object;
  if (object && decision.action === "no-op") {
    findings.record(
      { ...object, provider, dependencies: context.needs.addresses(node), createBeforeDestroy },
      decision.before,
    );
  } else if (object && request) findings.record(object, decision.before);
  const { provisioners } = resource;
  findings.add({
    ...decision,
    key,
    address,
    previousAddress: ground.previous.get(key),
    provider,
    schema,
    prior: object,
    importing: request && { id: "id" in request.by ? request.by.id : undefined },
    createBeforeDestroy,
    needs: context.needs.of(node),
    dependsOn: context.needs.stated(node),
    providerNeeds: providerNeeds(context, object?.provider ?? provider),
    goesWith: holders,
    validated: isWhollyKnown(config),
    provisioned:
      provisioners.length > 0
        ? {
            create: provisioners.some(({ when }) => when === "create"),
            destroy: provisioners.some(({ when }) => when === "destroy"),
          }
        : undefined,
    range: resource.range,
  });
  await checkPostconditions(place, decision.after);
  return decision.after;
}
