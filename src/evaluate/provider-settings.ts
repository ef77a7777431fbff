// A provider block's settings, over prior values or over new ones.
import type { InstanceKey } from "../addresses/instance.js";
import { formatProvider, shortSource, type ProviderAddress, type ProviderSource } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import { NO_ERRORS } from "../base/errors.js";
import { endpointSettings } from "../clouds/rules/knowledge.js";
import type { ProviderBlock, Resource } from "../config/model.js";
import { resolveProvider, sourceOf } from "../config/provider-resolution.js";
import { omitting } from "../hcl/omit.js";
import { ConversionError, convert } from "../values/convert.js";
import { isWhollyKnown } from "../values/inspect.js";
import { emptyValue, type BlockSchema } from "../values/schema.js";
import { STRING } from "../values/types.js";
import { entryOf, isMapping, isSequence, type Value } from "../values/value.js";
import { instanceForKey, SINGLE, type Instance } from "./instances/expansion.js";
import { valueOf, type ModuleInstance } from "./module-instance.js";
import type { Evaluated } from "./resource-values.js";

/** No settings, but with the blocks that the provider insists on, so that it can be set up from the environment. */
function blankSettings(schema: BlockSchema): Value {
  const empty = emptyValue(schema);
  if (!isMapping(empty)) return empty;
  const entries = new Map(empty.entries);
  for (const [name, { minItems, block }] of schema.blocks) {
    const blocks = entries.get(name);
    if (minItems > 0 && blocks && isSequence(blocks)) entries.set(name, { ...blocks, items: [blankSettings(block)] });
  }
  return { ...empty, entries };
}

async function providerInstance(module: ModuleInstance, block: ProviderBlock, key: InstanceKey): Promise<Instance> {
  if (!block.forEach) return SINGLE;
  const instances = await module.expand({ kind: "for_each", expression: block.forEach });
  const instance = instances.find((candidate) => candidate.key === key || module.resources.abstract);
  if (instance) return instance;
  // Settings that use only `each.key` can still be worked out for the objects that are left.
  if (module.resources.salvages && key !== undefined) return instanceForKey(key);
  const detail = `This block's for_each has no element ${JSON.stringify(key)}, which a resource asks for.`;
  return fail("provider-block-missing", "Provider instance not present", detail, block.forEach.range);
}

/** The settings in `omitted` count as not written. */
export async function evaluateSettings(
  root: ModuleInstance,
  address: ProviderAddress,
  omitted?: ReadonlySet<string>,
): Promise<Evaluated> {
  const { context } = root.resources;
  const { settings: schema } = await context.schemas.provider(address.source);
  const declared = context.graph.providerDeclaration(address);
  if (!declared) return { value: blankSettings(schema), errors: NO_ERRORS };
  const { block, node } = declared;
  const loop = root.resources.loopAt?.(node);
  if (loop) return { value: blankSettings(schema), errors: [loop] };
  const [module] = await root.instancesOf(node.module.path);
  if (!module) {
    const detail = `The module that holds ${formatProvider(address)} has no instance.`;
    return fail("provider-block-missing", "Provider configuration not present", detail, block.range);
  }
  const body = omitted?.size ? omitting(block.body, omitted) : block.body;
  return module.decode(body, schema, await providerInstance(module, block, address.key));
}

/** The provider configuration that one instance of a resource uses. */
export async function providerFor(
  module: ModuleInstance,
  resource: Pick<Resource, "provider" | "range">,
  instance: Instance,
): Promise<ProviderAddress> {
  const resolved = resolveProvider(module.node, resource.provider);
  // A module that is checked in its own folder has no caller to pass what `configuration_aliases` asks for.
  if (!resolved && module.resources.abstract) {
    const source = sourceOf(module.node.module, resource.provider.name);
    return { module: [], source: module.context.schemas.catalog.canonical(source), alias: resource.provider.alias };
  }
  if (!resolved) {
    const { name, alias, range = resource.range } = resource.provider;
    return fail(
      "provider-block-missing",
      "Provider configuration not present",
      `No provider "${name}" has the alias "${alias}".`,
      range,
    );
  }
  const { node, source, alias, key } = resolved;
  const address = { module: node.path, source: module.context.schemas.catalog.canonical(source), alias };
  if (!key) return address;
  const depth = key.node.path.length;
  const bindings = key.call ? module.ancestor(depth + 1).instance : instance;
  const value = convert(await module.ancestor(depth).value(key.expression, bindings), STRING);
  if (!(value instanceof ConversionError) && value.kind === "string" && !value.marks) {
    return { ...address, key: value.value };
  }
  if (module.resources.abstract && !(value instanceof ConversionError)) return address;
  const detail = "The key must be a string that is known now, and neither null nor sensitive.";
  return fail("provider-block-missing", "Invalid provider instance key", detail, key.expression.range);
}

function valuesAt(value: Value | undefined, path: readonly string[]): Value[] {
  if (!value) return [];
  if (isSequence(value)) return value.items.flatMap((item) => valuesAt(item, path));
  const [name, ...rest] = path;
  if (name === undefined || value.kind === "unknown") return [value];
  return valuesAt(entryOf(value, name), rest);
}

/** The values of the settings that say where the provider connects, leaving out those that are not set. */
export function endpointsIn(address: ProviderAddress, settings: Value): Value[] {
  return endpointSettings(address.source)
    .flatMap((path) => valuesAt(settings, path))
    .filter((value) => value.kind !== "null" && !(value.kind === "string" && value.value === ""));
}

/** Maps hold data such as tags, which may stay unknown. Anything else may decide who signs in, and where. */
export function signInIsKnown(settings: Value): boolean {
  if (settings.type.kind === "map") return true;
  if (isMapping(settings)) return [...settings.entries.values()].every(signInIsKnown);
  return isSequence(settings) ? settings.items.every(signInIsKnown) : settings.kind !== "unknown";
}

/** Puts prior settings in the place of those that are not known until apply. */
export function fillUnknown(after: Value, before: Value | undefined): Value {
  if (!before || signInIsKnown(after)) return after;
  if (isMapping(after)) {
    const entries = [...after.entries].map(([name, part]) => [name, fillUnknown(part, entryOf(before, name))] as const);
    return { ...after, entries: new Map(entries) };
  }
  if (isSequence(after) && after.kind !== "set" && isSequence(before) && before.items.length === after.items.length) {
    return { ...after, items: after.items.map((item, index) => fillUnknown(item, before.items[index])) };
  }
  return isWhollyKnown(before) ? before : after;
}

/** The module's `provider_meta` block for a provider, which goes with each call about one of its resources. */
export async function providerMeta(module: ModuleInstance, source: ProviderSource): Promise<Value | undefined> {
  const { providerMeta: blocks, requiredProviders } = module.node.module;
  for (const [name, body] of blocks) {
    if (shortSource(requiredProviders.get(name)?.source ?? "") !== shortSource(source)) continue;
    const { meta } = await module.context.schemas.provider(source);
    if (meta) return valueOf(await module.decode(body, meta));
  }
  return undefined;
}
