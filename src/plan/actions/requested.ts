// `-invoke`: a plan that runs one action on what state records, and changes no object.
import { formatAction, type ActionAddress } from "../../addresses/action.js";
import { formatResourceName, within } from "../../addresses/instance.js";
import { fail } from "../../base/diagnostic.js";
import { settleAll, throwErrors } from "../../base/errors.js";
import { declaredAction, referredAction } from "../../evaluate/actions.js";
import { referencesInBody } from "../../lang/references.js";
import type { PriorReader } from "../../prior/reader.js";
import { priorInstance } from "../../prior/values.js";
import { ChangeSet } from "../changes/change-set.js";
import type { PlannedChanges } from "../changes/planned-changes.js";
import { staticErrors } from "../changes/validation.js";
import type { Invocation } from "../plan.js";
import { planInvocation, priorScope, type ActionScope } from "./triggered.js";

/** An action that refers to `caller` runs once for each object whose triggers name it. */
async function forEachCaller(
  reader: PriorReader,
  scope: ActionScope,
  wanted: readonly ActionAddress[],
): Promise<Invocation[]> {
  const { module } = scope;
  const keys = new Set(wanted.map(formatAction));
  const invocations: Invocation[] = [];
  for (const resource of module.node.module.resources.values()) {
    const references = resource.actionTriggers.flatMap(({ actions }) => actions);
    const objects =
      references.length > 0 ? reader.index.objectsOf(within(module.text, formatResourceName(resource))) : [];
    for (const object of objects.filter(({ deposed }) => !deposed)) {
      const caller = { self: await reader.valueOf(object), ...(await priorInstance(module, object.address)) };
      const named = await Promise.all(references.map((reference) => referredAction(module, reference, caller)));
      for (const [key, address] of new Map(named.map((one) => [formatAction(one), one]))) {
        if (keys.has(key))
          invocations.push(await planInvocation({ ...scope, caller }, { address, caller: object.address }));
      }
    }
  }
  return invocations;
}

export async function planRequested(reader: PriorReader, address: ActionAddress): Promise<PlannedChanges> {
  const { context, clients, state } = reader;
  throwErrors(staticErrors(context));
  const scope = await priorScope(clients, address.module);
  const { module } = scope;
  const { repetition, body } = declaredAction(module, address);
  const wanted = (await module.expand(repetition))
    .filter(({ key }) => address.key === undefined || key === address.key)
    .map(({ key }) => ({ ...address, key }));
  const invoked = referencesInBody(body).some(({ kind }) => kind === "caller")
    ? await forEachCaller(reader, scope, wanted)
    : await settleAll(wanted.map((one) => planInvocation(scope, { address: one })));
  if (invoked.length === 0)
    fail(
      "no-such-object",
      "Nothing to invoke",
      `${formatAction(address)} has no such instance, or no caller in state.`,
    );
  const rest = { outputs: [], checks: state.checks ?? [], obsolete: [], relevant: [], errors: [] };
  return { ...new ChangeSet(reader).conclude(), ...rest, invoked };
}
