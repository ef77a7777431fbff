// Plans the actions that a change to an object triggers.
import { formatAction } from "../../addresses/action.js";
import { formatInstance, type InstanceAddress, type ModuleAddress } from "../../addresses/instance.js";
import type { ProviderAddress } from "../../addresses/provider.js";
import { fail, present } from "../../base/diagnostic.js";
import type { ProviderClient } from "../../clients/client.js";
import { isDestroyEvent } from "../../config/blocks/actions.js";
import type { ActionEvent } from "../../config/model.js";
import { configureAction, isTriggering, referredAction } from "../../evaluate/actions.js";
import { refuseEphemeral } from "../../evaluate/instances/resource-instance.js";
import type { ModuleInstance } from "../../evaluate/module-instance.js";
import { signInIsKnown } from "../../evaluate/provider-settings.js";
import type { Bindings } from "../../evaluate/scope.js";
import type { ProviderClients } from "../../prior/clients.js";
import { moduleInstanceAt, priorInstance } from "../../prior/values.js";
import { markTexts } from "../../secrets/secrets.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { withoutWriteOnly } from "../../values/schema.js";
import type { Value } from "../../values/value.js";
import type { Invocation, InvocationPlace } from "../plan.js";

/** Where actions are evaluated, and through which sign-in they run. `caller` binds the object that triggers them. */
export type ActionScope = Readonly<{
  module: ModuleInstance;
  caller?: Bindings;
  client: (provider: ProviderAddress) => Promise<ProviderClient>;
}>;

/** For actions that run on what state records. `self` is the value of the `caller`. */
export async function priorScope(
  clients: ProviderClients,
  at: ModuleAddress,
  caller?: InstanceAddress,
  self?: Value,
): Promise<ActionScope> {
  const module = await moduleInstanceAt(clients.root, at);
  const bindings = caller && self && { ...(await priorInstance(module, caller)), self };
  return { module, caller: bindings, client: clients.before.bind(clients) };
}

const NOT_KNOWN = "An action that runs on what state records cannot use a value that state does not hold.";

export async function planInvocation(
  { module, caller, client }: ActionScope,
  place: InvocationPlace,
): Promise<Invocation> {
  const { action, provider, schema, config } = await configureAction(module, place.address, caller);
  const { type, body, range } = action;
  if (module.resources.salvages && !isWhollyKnown(config))
    fail("value-not-available", "Action cannot be worked out", NOT_KNOWN, range);
  refuseEphemeral(action, schema, config);
  const connected = await client(provider);
  const subject = { address: formatAction(place.address), body, range };
  await connected.limited({ sort: `action ${type}`, first: true }, async () => {
    await connected.ask(subject, (process) => process.validateAction(type, config));
    if (signInIsKnown(connected.settings)) await connected.ask(subject, (process) => process.planAction(type, config));
  });
  const kept = withoutWriteOnly(config, schema);
  const shown = markTexts(kept, (text, { kind }) => kind !== "object" && module.context.secrets.isIn(text));
  return { ...place, provider, schema, config: shown, isFinal: isWhollyKnown(config) && identical(kept, config) };
}

export async function planTriggered(
  scope: ActionScope,
  caller: InstanceAddress,
  events: readonly ActionEvent[],
): Promise<Invocation[]> {
  const { module } = scope;
  const bindings = present(scope.caller, "the object that triggers an action");
  const triggers = module.context.graph.declarationOf(caller)?.resource.actionTriggers ?? [];
  const invocations: Invocation[] = [];
  for (const event of events) {
    for (const [index, trigger] of triggers.entries()) {
      const holds = trigger.events.includes(event) && (await isTriggering(module, trigger, bindings));
      if (holds === undefined && isDestroyEvent(event))
        fail("value-not-available", "Condition cannot be worked out", NOT_KNOWN, trigger.range);
      for (const [position, reference] of holds === false ? [] : trigger.actions.entries()) {
        const address = await referredAction(module, reference, bindings);
        const invocation = await planInvocation(scope, { address, caller, trigger: { event, index, position } });
        invocations.push(holds ? invocation : { ...invocation, isFinal: false });
      }
    }
  }
  return invocations;
}

type Doomed = Readonly<{ address: InstanceAddress; before: Value; goesWith?: readonly string[] }>;

/** They are worked out in full now, so that one which cannot run stops the plan while everything is alive. */
export async function planAroundDelete(
  clients: ProviderClients,
  { address, before, goesWith }: Doomed,
): Promise<Invocation[] | undefined> {
  const triggers = clients.context.graph.declarationOf(address)?.resource.actionTriggers;
  const trigger = triggers?.find(({ events }) => events.some(isDestroyEvent));
  // What went with a server that is gone has nothing left to act on.
  if (!trigger || goesWith?.length === 0) return undefined;
  const scope = await priorScope(clients, address.module, address, before);
  const invocations = await planTriggered(scope, address, ["before_destroy", "after_destroy"]);
  if (!goesWith || invocations.length === 0) return invocations;
  const detail =
    `${formatInstance(address)} cannot be reached, and would go with ${goesWith.join(", ")} without its actions. ` +
    "Nothing was changed. Run again when it answers, or remove this action_trigger.";
  return fail("unreachable", "An action cannot run", detail, trigger.range);
}
