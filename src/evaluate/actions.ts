// Which actions a trigger names, and what their `config` blocks come to.
import { formatAction, formatActionName, type ActionAddress, type ActionName } from "../addresses/action.js";
import type { InstanceKey } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Action, ActionReference, ActionTrigger } from "../config/model.js";
import { ConversionError, convert } from "../values/convert.js";
import { markBySchema, type BlockSchema } from "../values/schema.js";
import { BOOL } from "../values/types.js";
import type { Value } from "../values/value.js";
import { asInstanceKey, instanceForKey, type Instance } from "./instances/expansion.js";
import { valueOf, type ModuleInstance } from "./module-instance.js";
import { providerFor } from "./provider-settings.js";
import type { Bindings } from "./scope.js";

export type ConfiguredAction = Readonly<{
  action: Action;
  provider: ProviderAddress;
  schema: BlockSchema;
  config: Value;
}>;

export function declaredAction({ node }: ModuleInstance, name: ActionName, range?: SourceRange): Action {
  const key = formatActionName(name);
  const detail = `This module has no sound block for ${key}.${suggestion(key, [...node.module.actions.keys()])}`;
  return node.module.actions.get(key) ?? fail("invalid-reference", "Reference to undeclared action", detail, range);
}

/** Undefined while it is not known. `caller` binds the resource instance, with its value as `self`. */
export async function isTriggering(
  module: ModuleInstance,
  { condition }: ActionTrigger,
  caller: Bindings,
): Promise<boolean | undefined> {
  if (!condition) return true;
  const value = convert(await module.value(condition, { ...caller, caller: caller.self }), BOOL);
  if (value instanceof ConversionError || value.kind === "null")
    return fail("invalid-expression", "Invalid action_trigger condition", "It must be true or false.", condition.range);
  return value.kind === "bool" ? value.value : undefined;
}

async function keyOf(module: ModuleInstance, { key }: ActionReference, caller: Bindings): Promise<InstanceKey> {
  if (!key) return undefined;
  const value = await module.value(key, caller);
  const known = value.marks ? undefined : asInstanceKey(value);
  const detail = "The key must be a string or a whole number that is known now, and not sensitive.";
  return known ?? fail("invalid-reference", "Invalid action reference", detail, key.range);
}

export async function referredAction(
  module: ModuleInstance,
  reference: ActionReference,
  caller: Bindings,
): Promise<ActionAddress> {
  const { type, name } = declaredAction(module, reference, reference.range);
  return { module: module.address, type, name, key: await keyOf(module, reference, caller) };
}

/** An object may outlive the instance of its action, as when one count decides both. Its key then has to do. */
async function instanceOf(
  module: ModuleInstance,
  { repetition, range }: Action,
  address: ActionAddress,
): Promise<Instance> {
  const instances = module.instancesByKey(repetition);
  if (module.resources.salvages && repetition && address.key !== undefined)
    return (await instances.catch(ignoreErrors))?.get(address.key) ?? instanceForKey(address.key);
  const detail = `There is no ${formatAction(address)}. One of several instances is named with its key.`;
  return (await instances).get(address.key) ?? fail("invalid-reference", "No such action instance", detail, range);
}

export async function decodeAction(
  module: ModuleInstance,
  action: Action,
  bindings: Bindings,
): Promise<ConfiguredAction> {
  const { schemas, secrets } = module.context;
  const provider = await providerFor(module, action, bindings);
  const schema = await schemas.action(provider.source, action);
  const config = markBySchema(valueOf(await module.decode(action.body, schema, bindings)), schema);
  secrets.learn(config);
  return { action, provider, schema, config };
}

export async function configureAction(
  module: ModuleInstance,
  address: ActionAddress,
  caller?: Bindings,
): Promise<ConfiguredAction> {
  const action = declaredAction(module, address);
  const instance = await instanceOf(module, action, address);
  return decodeAction(module, action, { ...instance, caller: caller?.self, own: caller?.own });
}
