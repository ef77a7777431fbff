// Plans one instance of a data source or an ephemeral resource: read now, or at apply.
import { objectKey, type InstanceAddress } from "../addresses/instance.js";
import { BUILT_IN_PROVIDER, type ProviderAddress } from "../addresses/provider.js";
import { plannedDataValue } from "../providers/contract/rules.js";
import type { ResourceSchema } from "../providers/provider.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { markedPaths, unmarkDeep, withMarks } from "../values/marks.js";
import { EPHEMERAL, isMapping, nullValue, objectValue, SENSITIVE, unknownValue, type Value } from "../values/value.js";
import { providerMeta } from "./access/meta.js";
import { signInIsKnown } from "./access/settings.js";
import { configure, type Configured } from "./configured.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { everyOne } from "./faults.js";
import type { ActionReason } from "./plan.js";
import type { PlannedWorld } from "./planned-world.js";
import { checkPostconditions, type Place } from "./resource-conditions.js";
import { recordOf, withSensitivity } from "./stored-values.js";

export function dataRecord(
  address: InstanceAddress,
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
  const pending = world.context.needs
    .awaitedByRead(node)
    .filter(({ node: needed }) => needed.kind === "resource" && needed.resource.mode === "managed")
    .map(({ node: needed, depth }) => world.hasPendingChange(module.ancestor(depth), needed));
  return (await everyOne(pending)).includes(true);
}

function readAtApply(world: PlannedWorld, asked: Configured, reason: ActionReason, after: Value): void {
  const { address, resource, node, provider, schema } = asked;
  if (world.wishes.refreshOnly || resource.mode !== "data") return;
  world.findings.add({
    key: objectKey(address),
    address,
    provider,
    schema,
    action: "read",
    reason,
    before: nullValue(schema.block.type),
    after,
    replacePaths: [],
    createBeforeDestroy: false,
    needs: world.context.needs.of(node),
    dependsOn: [],
    providerNeeds: [],
    range: resource.range,
  });
}

/** Gives what is known until then. `outputs` are those that the same run plans for a remote state. */
function defer(world: PlannedWorld, asked: Configured, reason: ActionReason, outputs?: Value): Value {
  const { address, schema, config } = asked;
  const blank = plannedDataValue(schema.block, unmarkDeep(config));
  const filled = outputs && isMapping(blank) ? objectValue([...blank.entries, ["outputs", outputs]]) : blank;
  const planned = withSensitivity(filled, markedPaths(config, SENSITIVE), schema);
  readAtApply(world, asked, reason, planned);
  world.findings.dropped.add(objectKey(address));
  if (address.mode === "ephemeral") return withMarks(planned, EPHEMERAL);
  return world.wishes.refreshOnly ? unknownValue() : planned;
}

async function readOrDefer(world: PlannedWorld, asked: Configured): Promise<Value> {
  const { ground, context, findings } = world;
  const { module, resource, address, node, provider, schema, config } = asked;
  const isPending = await dependencyIsPending(world, asked, node);
  if (!isWhollyKnown(config)) return defer(world, asked, "read_because_config_unknown");
  if (isPending) return defer(world, asked, "read_because_dependency_pending");
  const outputs = provider.source === BUILT_IN_PROVIDER ? await context.plannedOutputs?.(config) : undefined;
  if (outputs) return defer(world, asked, "read_because_dependency_pending", outputs);
  const connection = await world.connection(provider);
  if (!signInIsKnown(connection.settings)) return defer(world, asked, "read_because_provider_unknown");

  const meta = await providerMeta(module, provider.source);
  // A check's data source is read again at apply, even if it fails now.
  const isInCheck = resource.check !== undefined;
  try {
    const value = await ground.lookups.value({ address, resource, schema, connection, config, meta });
    if (resource.mode === "data") findings.record(dataRecord(address, provider, schema, value), value);
    if (isInCheck) readAtApply(world, asked, "read_because_check_nested", value);
    return value;
  } catch (error) {
    if (isInCheck) defer(world, asked, "read_because_check_nested");
    throw error;
  }
}

export async function planLookup(world: PlannedWorld, place: Place): Promise<Value> {
  const asked = await configure(place);
  const { address, provider } = asked;
  if (address.mode === "ephemeral") world.findings.ephemerals.push({ address, provider });
  const value = await readOrDefer(world, asked);
  await checkPostconditions(place, value);
  return value;
}
