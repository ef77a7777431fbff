// Plans one instance of a data source or an ephemeral resource: read now, or at apply.
import { objectKey, within } from "../addresses/instance.js";
import { BUILT_IN_PROVIDER, type ProviderAddress } from "../addresses/provider.js";
import { plannedDataValue } from "../providers/contract/rules.js";
import type { ResourceSchema } from "../providers/provider.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { markedPaths, unmarkDeep, withMarks } from "../values/marks.js";
import { EPHEMERAL, isMapping, nullValue, objectValue, SENSITIVE, unknownValue, type Value } from "../values/value.js";
import { providerMeta } from "./access/meta.js";
import { providerFor, signInIsKnown } from "./access/settings.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { valueOf } from "./evaluation/module-instance.js";
import { everyOne, throwFaults } from "./faults.js";
import type { ActionReason } from "./plan.js";
import type { PlannedWorld } from "./planned-world.js";
import { refuseEphemeral } from "./proposal.js";
import { checkPostconditions, checkPreconditions, type Place } from "./resource-conditions.js";
import { recordOf, resourceSchema, withSensitivity } from "./stored-values.js";

export function dataRecord(
  address: Place["address"],
  provider: ProviderAddress,
  schema: ResourceSchema,
  value: Value,
): StoredObject {
  return {
    ...recordOf({ value }, schema),
    address,
    provider,
    tainted: false,
    dependencies: [],
    createBeforeDestroy: false,
  };
}

async function dependencyIsPending(world: PlannedWorld, { module }: Place, node: ConfigNode): Promise<boolean> {
  const pending = world.context.needs.awaitedByRead(node).map(async ({ node: needed, depth }) => {
    if (needed.kind !== "resource" || needed.resource.mode !== "managed") return false;
    const holders = await module.ancestor(depth).instancesOf(needed.module.path);
    for (const holder of holders) throwFaults((await holder.cell(needed)).faults);
    return holders.some(({ text }) =>
      world.findings.changesOf(within(text, needed.name)).some(({ action }) => action !== "no-op"),
    );
  });
  return (await everyOne(pending)).includes(true);
}

export async function planLookup(world: PlannedWorld, place: Place): Promise<Value> {
  const { ground, context, findings, wishes } = world;
  const { module, resource, instance, address } = place;
  const node = context.graph.resource(module.node, resource);
  const key = objectKey(address);
  await checkPreconditions(place);
  const provider = await providerFor(module, resource, instance);
  const schema = await resourceSchema(context, provider.source, resource);
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  refuseEphemeral(resource, schema.block, config);

  const readAtApply = (reason: ActionReason, after: Value): void => {
    if (wishes.refreshOnly || resource.mode !== "data") return;
    const before = nullValue(schema.block.type);
    const order = { needs: context.needs.of(node), dependsOn: [], providerNeeds: [], createBeforeDestroy: false };
    findings.add({
      key,
      address,
      provider,
      schema,
      action: "read",
      reason,
      before,
      after,
      replacePaths: [],
      ...order,
      range: resource.range,
    });
  };
  const defer = (reason: ActionReason, outputs?: Value): Value => {
    const blank = plannedDataValue(schema.block, unmarkDeep(config));
    const filled = outputs && isMapping(blank) ? objectValue([...blank.entries, ["outputs", outputs]]) : blank;
    const planned = withSensitivity(filled, markedPaths(config, SENSITIVE), schema);
    readAtApply(reason, planned);
    findings.dropped.add(key);
    if (wishes.refreshOnly && resource.mode === "data") return unknownValue();
    return resource.mode === "data" ? planned : withMarks(planned, EPHEMERAL);
  };
  const lookUp = async (): Promise<Value> => {
    const isPending = await dependencyIsPending(world, place, node);
    if (!isWhollyKnown(config)) return defer("read_because_config_unknown");
    if (isPending) return defer("read_because_dependency_pending");
    const outputs = provider.source === BUILT_IN_PROVIDER ? await context.plannedOutputs?.(config) : undefined;
    if (outputs) return defer("read_because_dependency_pending", outputs);
    const connection = await world.connection(place);
    if (!signInIsKnown(connection.settings)) return defer("read_because_provider_unknown");
    const meta = await providerMeta(module, provider.source);
    const value = await ground.lookups
      .value({ address, resource, schema, connection, config, meta })
      .catch((error: unknown) => {
        // A check's data source that fails now is tried again at apply.
        if (resource.check !== undefined) defer("read_because_check_nested");
        throw error;
      });
    if (resource.mode === "data") findings.record(dataRecord(address, provider, schema, value), value);
    if (resource.check !== undefined) readAtApply("read_because_check_nested", value);
    return value;
  };

  if (resource.mode === "ephemeral") findings.ephemerals.push({ address, provider });
  const value = await lookUp();
  await checkPostconditions(place, value);
  return value;
}
