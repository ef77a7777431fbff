import { formatInstance, type InstanceAddress } from "../../addresses/instance.js";
import type { ProviderAddress } from "../../addresses/provider.js";
import { fail } from "../../base/diagnostic.js";
import type { Resource } from "../../config/model.js";
import { rangeOfPath } from "../../lang/decode.js";
import type { ResourceSchema } from "../../providers/provider.js";
import { deepMarks, markedPaths } from "../../values/marks.js";
import { formatPath, valueAt } from "../../values/path.js";
import { withoutWriteOnly, type BlockSchema } from "../../values/schema.js";
import { EPHEMERAL, type Value } from "../../values/value.js";
import { enforce } from "../conditions.js";
import { valueOf, type ModuleInstance } from "../module-instance.js";
import { providerFor } from "../provider-settings.js";
import type { Bindings } from "../scope.js";
import { collect, type Instance } from "./expansion.js";

/** One instance of a resource, in the module instance that holds it. */
export type ResourceInstance = Readonly<{
  module: ModuleInstance;
  resource: Resource;
  instance: Instance;
  address: InstanceAddress;
}>;

export function resourceInstance(module: ModuleInstance, resource: Resource, instance: Instance): ResourceInstance {
  const { mode, type, name } = resource;
  return { module, resource, instance, address: { module: module.address, mode, type, name, key: instance.key } };
}

export type DecodedResource = Readonly<{ provider: ProviderAddress; schema: ResourceSchema; config: Value }>;

export async function decodeResource({ module, resource, instance }: ResourceInstance): Promise<DecodedResource> {
  const provider = await providerFor(module, resource, instance);
  const schema = await module.context.schemas.resource(provider.source, resource);
  return { provider, schema, config: valueOf(await module.decode(resource.body, schema.block, instance)) };
}

/** For postconditions and provisioners, where the resource's own name may stand for `self`. */
export function withSelf({ module, resource, instance }: ResourceInstance, self: Value): Bindings {
  const node = module.context.graph.resource(module.node, resource);
  const own = {
    node,
    // Made only when it is used, since with `count` it is a tuple as long as the index.
    get value(): Value {
      return collect(resource.repetition, new Map([[instance.key, self]]));
    },
  };
  return { ...instance, self, own };
}

function check(place: ResourceInstance, kind: "precondition" | "postcondition", bindings: Bindings): Promise<void> {
  const { module, resource, address } = place;
  const node = module.context.graph.resource(module.node, resource);
  const about = { node, address: formatInstance(address), summary: `Resource ${kind} failed`, bindings };
  return enforce(module, resource[`${kind}s`], about);
}

export async function checkPreconditions(place: ResourceInstance): Promise<void> {
  if (place.resource.preconditions.length > 0) await check(place, "precondition", place.instance);
}

export async function checkPostconditions(place: ResourceInstance, self: Value): Promise<void> {
  if (place.resource.postconditions.length > 0) await check(place, "postcondition", withSelf(place, self));
}

/** State would keep an ephemeral value anywhere but in a write-only argument. */
export function refuseEphemeral(
  resource: Pick<Resource, "body" | "range"> & Partial<Pick<Resource, "mode">>,
  block: BlockSchema,
  config: Value,
): void {
  if (resource.mode === "ephemeral" || !(deepMarks(config) & EPHEMERAL)) return;
  const kept = withoutWriteOnly(config, block);
  const path = markedPaths(kept, EPHEMERAL).find((marked) => valueAt(kept, marked)?.kind !== "null");
  if (!path) return;
  const detail = `${formatPath(path)} would be kept in state or in a plan. Only a write-only argument can take an ephemeral value.`;
  fail(
    "secret-not-allowed",
    "Ephemeral value used in non-ephemeral context",
    detail,
    rangeOfPath(resource.body, path) ?? resource.range,
  );
}

/** The preconditions come first, since they may guard against what would fail in the arguments. */
export async function configure(place: ResourceInstance): Promise<DecodedResource> {
  await checkPreconditions(place);
  const decoded = await decodeResource(place);
  refuseEphemeral(place.resource, decoded.schema.block, decoded.config);
  return decoded;
}
