import { getOrCreate } from "../../base/maps.js";
import { entryOf, type Value } from "../../values/value.js";
import { isOneOf, textAt } from "../attributes.js";
import { LEFT_ALIVE, type LeftAliveRule } from "../tables/left-alive.js";

export type LeftAlive = Readonly<{
  /** Such as `skip_destroy = true`. */
  because: string;
  /** The id of the object that it still goes with. */
  partOf?: string;
}>;

const rulesByType = new Map<string, readonly LeftAliveRule[]>();

function applies({ when }: LeftAliveRule, value: Value): boolean {
  const found = when && entryOf(value, when[0]);
  return !when || ((found?.kind === "bool" || found?.kind === "string") && found.value === when[1]);
}

/** Why the provider's delete leaves this object alive on purpose; nothing when it really deletes. */
export function leftAlive(type: string, value: Value): LeftAlive | undefined {
  const rules = getOrCreate(rulesByType, type, () => LEFT_ALIVE.filter(({ types }) => isOneOf(types, type)));
  const rule = rules.find((one) => applies(one, value));
  if (!rule) return undefined;
  const { when, partOf } = rule;
  return {
    because: when ? `${when[0]} = ${JSON.stringify(when[1])}` : "its provider never deletes this type",
    partOf: partOf && textAt(value, partOf),
  };
}
