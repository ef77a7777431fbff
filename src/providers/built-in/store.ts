// The `store` block of terraform_data, which keeps a write-only value in state.
import { identical } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { blockSchema, type NestedBlockSchema } from "../../values/schema.js";
import { BOOL, DYNAMIC } from "../../values/types.js";
import {
  entryOf,
  isMapping,
  isTrue,
  nullValue,
  objectValue,
  unknownValue,
  type Path,
  type Value,
} from "../../values/value.js";

export const STORE_BLOCK: NestedBlockSchema = {
  nesting: "single",
  minItems: 0,
  maxItems: 1,
  block: blockSchema({
    attributes: {
      input: { type: DYNAMIC, optional: true, writeOnly: true },
      output: { type: DYNAMIC, computed: true },
      replace: { type: BOOL, optional: true },
      sensitive: { type: BOOL, optional: true },
      sensitive_output: { type: DYNAMIC, computed: true, sensitive: true },
      version: { type: DYNAMIC, optional: true },
    },
  }),
};

const NULL = nullValue();
const OUTPUTS = ["output", "sensitive_output"] as const;

const field = (object: Value, name: string): Value => entryOf(object, name) ?? NULL;

/** What is not known yet may turn out true. */
function maybeTrue(store: Value, name: string): boolean {
  const value = field(store, name);
  return value.kind === "unknown" || isTrue(value);
}

const outputName = (store: Value): string => (maybeTrue(store, "sensitive") ? "sensitive_output" : "output");

function holding(config: Value, kept: Value): Value {
  if (!isMapping(config)) return config;
  const isUndecided = field(config, "sensitive").kind === "unknown";
  const outputs = OUTPUTS.map((name): [string, Value] => {
    if (isUndecided) return [name, unknownValue()];
    return [name, name === outputName(config) ? kept : NULL];
  });
  return objectValue(new Map([...config.entries, ["input", NULL], ...outputs]));
}

/** A new value is planned as unknown, since the input may be ephemeral: apply gets another, and a plan must not hold it. */
export function planStore(prior: Value, config: Value): { value: Value; replacePaths: readonly Path[] } {
  const kept = field(prior, outputName(prior));
  const version = field(config, "version");
  const [was, is] = version.kind === "null" ? [kept, field(config, "input")] : [field(prior, "version"), version];
  if (prior.kind !== "null" && isWhollyKnown(is) && identical(was, is))
    return { value: holding(config, kept), replacePaths: [] };
  const replaces = prior.kind !== "null" && maybeTrue(config, "replace");
  return { value: holding(config, unknownValue()), replacePaths: replaces ? [["store", outputName(config)]] : [] };
}

export function applyStore(planned: Value, config: Value): Value {
  return isWhollyKnown(planned) ? planned : holding(config, field(config, "input"));
}
