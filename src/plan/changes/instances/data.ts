// Plans one instance of a data source or an ephemeral resource: read now, or at apply.
import { objectKey } from "../../../addresses/instance.js";
import { BUILT_IN_PROVIDER } from "../../../addresses/provider.js";
import { settleAll } from "../../../base/errors.js";
import { freshRecord, withSensitivity } from "../../../clients/records.js";
import {
  checkPostconditions,
  configure,
  type DecodedResource,
  type ResourceInstance,
} from "../../../evaluate/instances/resource-instance.js";
import { providerMeta, signInIsKnown } from "../../../evaluate/provider-settings.js";
import { plannedDataValue } from "../../../providers/contract/proposed.js";
import { isWhollyKnown } from "../../../values/inspect.js";
import { markedPaths, unmarkDeep, withMarks } from "../../../values/marks.js";
import {
  EPHEMERAL,
  isMapping,
  nullValue,
  objectValue,
  SENSITIVE,
  unknownValue,
  type Value,
} from "../../../values/value.js";
import { tiesOf, type ActionReason } from "../../plan.js";
import type { PlannedValues } from "../planned-values.js";

type Configured = ResourceInstance & DecodedResource;

async function dependencyIsPending(planned: PlannedValues, { module, resource }: ResourceInstance): Promise<boolean> {
  const pending = planned.context.graph.needs
    .awaitedByRead(planned.context.graph.resource(module.node, resource))
    .filter(({ node: needed }) => needed.kind === "resource" && needed.resource.mode === "managed")
    .map(({ node: needed, depth }) => planned.hasPendingChange(module.ancestor(depth), needed));
  return (await settleAll(pending)).includes(true);
}

function readAtApply(planned: PlannedValues, asked: Configured, reason: ActionReason, after: Value): void {
  const { address, resource, provider, schema } = asked;
  if (planned.request.refreshOnly || resource.mode !== "data") return;
  planned.changeSet.add({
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
    ...tiesOf(planned.context.graph, address),
  });
}

/** Gives what is known until then. `outputs` are those that the same run plans for a remote state. */
function defer(planned: PlannedValues, asked: Configured, reason: ActionReason, outputs?: Value): Value {
  const { address, schema, config } = asked;
  const blank = plannedDataValue(schema.block, unmarkDeep(config));
  const filled = outputs && isMapping(blank) ? objectValue([...blank.entries, ["outputs", outputs]]) : blank;
  const value = withSensitivity(filled, markedPaths(config, SENSITIVE), schema);
  readAtApply(planned, asked, reason, value);
  planned.changeSet.dropped.add(objectKey(address));
  if (address.mode === "ephemeral") return withMarks(value, EPHEMERAL);
  return planned.request.refreshOnly ? unknownValue() : value;
}

async function readOrDefer(planned: PlannedValues, asked: Configured): Promise<Value> {
  const { reader, changeSet } = planned;
  const { module, resource, address, provider, schema, config } = asked;
  const isPending = await dependencyIsPending(planned, asked);
  if (!isWhollyKnown(config)) return defer(planned, asked, "read_because_config_unknown");
  if (isPending) return defer(planned, asked, "read_because_dependency_pending");
  const outputs = provider.source === BUILT_IN_PROVIDER ? await planned.request.plannedOutputs?.(config) : undefined;
  if (outputs) return defer(planned, asked, "read_because_dependency_pending", outputs);
  const client = await planned.client(provider);
  // The client may stand on the prior endpoint, whose answer need not be that of the new one.
  if (!signInIsKnown(client.settings) || (await planned.endpointIsInDoubt(provider)))
    return defer(planned, asked, "read_because_provider_unknown");

  const meta = await providerMeta(module, provider.source);
  // A check's data source is read again at apply, even if it fails now.
  const isInCheck = resource.check !== undefined;
  try {
    const value = await reader.clients.pool.data.value({ address, resource, schema, client, config, meta });
    if (resource.mode === "data") changeSet.record(freshRecord(address, provider, schema, { value }), value);
    if (isInCheck) readAtApply(planned, asked, "read_because_check_nested", value);
    return value;
  } catch (error) {
    if (isInCheck) defer(planned, asked, "read_because_check_nested");
    throw error;
  }
}

export async function planLookup(planned: PlannedValues, place: ResourceInstance): Promise<Value> {
  const asked = { ...place, ...(await configure(place)) };
  const { address, provider } = asked;
  if (address.mode === "ephemeral") planned.changeSet.ephemerals.push({ address, provider });
  const value = await readOrDefer(planned, asked);
  await checkPostconditions(place, value);
  return value;
}
