// Providers' actions in a plan's JSON and in events, as Terraform has them.
import { formatAction, formatActionName, type ActionAddress } from "../../addresses/action.js";
import { formatInstance, formatKey, formatModule } from "../../addresses/instance.js";
import type { Invocation, Trigger } from "../../plan/plan.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { knownJson, sensitiveMask, unknownMask, type JsonFields } from "./values.js";

/** Such as `BeforeCreate`. */
export function eventName({ event }: Trigger): string {
  return event.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function actionJson(address: ActionAddress): JsonFields {
  return {
    addr: formatAction(address),
    module: formatModule(address.module),
    action: formatActionName(address) + formatKey(address.key),
    implied_provider: address.type.replace(/_.*/, ""),
    action_type: address.type,
    action_name: address.name,
    action_key: address.key ?? null,
  };
}

export function invocationJson({ address, provider, config, caller, trigger }: Invocation): JsonFields {
  return {
    address: formatAction(address),
    type: address.type,
    name: address.name,
    config_values: knownJson(config),
    config_sensitive: sensitiveMask(config),
    config_unknown: isWhollyKnown(config) ? {} : unknownMask(config),
    provider_name: provider.source,
    lifecycle_action_trigger: caller &&
      trigger && {
        triggering_resource_address: formatInstance(caller),
        action_trigger_event: eventName(trigger),
        action_trigger_block_index: trigger.index,
        actions_list_index: trigger.position,
      },
    invoke_action_trigger: trigger ? undefined : {},
  };
}
