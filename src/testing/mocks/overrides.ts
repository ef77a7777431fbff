// Which override answers for an instance.
import type { InstanceKey } from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import { fail } from "../../base/diagnostic.js";
import type { SourceRange } from "../../base/source.js";
import type { Override, Overrides } from "../../config/tests/model.js";

const countKeys = ({ target }: Override): number =>
  [target, ...target.module].filter(({ key }) => key !== undefined).length;

/** Those for a resource or a module call as it is configured, the most exact first. */
export function overridesAt(overrides: Overrides | undefined, address: string): Override[] {
  const found = [...(overrides?.values() ?? [])].filter((one) => one.address === address);
  return found.sort((a, b) => countKeys(b) - countKeys(a));
}

export function covers({ target }: Override, { module, key }: Target): boolean {
  const fits = (wanted: InstanceKey, actual: InstanceKey): boolean => wanted === undefined || wanted === actual;
  return fits(target.key, key) && target.module.every((step, depth) => fits(step.key, module[depth]?.key));
}

/** A block's instances have one provider between them, which is either real or a mock. */
export function refuseUncovered(address: string, range?: SourceRange): never {
  const detail = `Other instances of its block are overridden, so ${address} must be too. Add an override without keys.`;
  return fail("unsupported", "Instance is not overridden", detail, range);
}
