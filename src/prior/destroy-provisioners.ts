// The stock engines pass over the destroy-time provisioners of a tainted or deposed object, and what those would have
// removed stays behind. rewild runs them wherever their values are known.
import type { InstanceAddress } from "../addresses/instance.js";
import { warning, type Diagnostic } from "../base/diagnostic.js";
import type { Provisioner } from "../config/model.js";
import { instanceForKey } from "../evaluate/instances/expansion.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import type { Bindings } from "../evaluate/scope.js";
import { destroyProvisioners } from "../references/removals.js";
import { isWhollyKnown } from "../values/inspect.js";
import { tupleValue, type Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";

export type DestroyProvisioning = Readonly<{
  provisioners: readonly Provisioner[];
  scope: ModuleInstance;
  bindings: Bindings;
}>;

export function destroyProvisioning(
  { context, root }: ProviderClients,
  address: InstanceAddress,
  self: Value,
): DestroyProvisioning {
  const { provisioners, module } = destroyProvisioners(context.graph, address);
  // They can refer only to their own object and to paths, so no other part of the module is evaluated.
  return {
    provisioners,
    scope: new ModuleInstance(root.resources, module),
    bindings: { ...instanceForKey(address.key), self },
  };
}

/** All that the provisioners and their connections are given. Undefined when a part cannot be worked out. */
export async function provisionerInputs({
  provisioners,
  scope,
  bindings,
}: DestroyProvisioning): Promise<Value | undefined> {
  const expressions = provisioners.flatMap(({ body }) => [...body.survey().attributes.values()]);
  const evaluated = await Promise.all(expressions.map(({ expression }) => scope.evaluate(expression, bindings)));
  const isKnown = evaluated.every(
    ({ value, errors }) => errors.length === 0 && isWhollyKnown(value) && value.kind !== "null",
  );
  return isKnown ? tupleValue(evaluated.map(({ value }) => value)) : undefined;
}

export const VALUES_MISSING = "its record lacks values that they use";

export function describeSkipped(summary: string, key: string, why: string): Diagnostic {
  const detail = `The destroy-time provisioners of ${key} are left out, because ${why}. What they would remove stays.`;
  return { ...warning("provisioner-skipped", summary, detail), address: key };
}
