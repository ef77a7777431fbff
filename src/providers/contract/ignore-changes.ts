import { identical } from "../../values/equality.js";
import { mapChildren } from "../../values/inspect.js";
import { elementAt, positionOf } from "../../values/path.js";
import type { BlockSchema } from "../../values/schema.js";
import { entriesIn, mapValue, nullValue, type Path, type Value } from "../../values/value.js";
import { mapObjects, mapParts } from "./parts.js";

/** The configuration, with the prior value at each path of `ignore_changes`. It has no effect on a create. */
export function applyIgnoreChanges(
  block: BlockSchema,
  prior: Value,
  config: Value,
  ignore: "all" | readonly Path[],
): Value {
  if (prior.kind === "null" || config.kind === "null") return config;
  if (ignore === "all") return withoutReadOnly(block, prior);
  return ignore.reduce<Value>((result, path) => restore(prior, result, path), config);
}

function withoutReadOnly(block: BlockSchema, object: Value): Value {
  return mapParts(block, object, (value, { attribute, nested }) => {
    if (attribute?.computed && !attribute.optional) return value.kind === "null" ? value : nullValue(value.type);
    return nested ? mapObjects(nested, value, (inner) => withoutReadOnly(nested.block, inner)) : value;
  });
}

/** A path that is missing on either side changes nothing, unless only its last step is: a key of a map. */
function restore(prior: Value, config: Value, [step, ...rest]: Path): Value {
  if (step === undefined) {
    const unresolved = config.kind === "unknown" && config.type.kind === "map";
    return unresolved || identical(prior, config) ? config : prior;
  }
  const position = positionOf(step);
  if (position === undefined || config.kind === "set") return config;
  if (rest.length === 0 && typeof step !== "string" && typeof position === "string") {
    // Only a map is taken apart by key; of anything else, the stock engines keep the whole.
    return config.type.kind === "map" ? restoreKey(prior, config, position) : restore(prior, config, []);
  }
  // `tags.name` does not reach into a map, nor `["name"]` into an object.
  if ((typeof step === "string") !== (config.kind === "object")) return config;
  const before = elementAt(prior, position);
  if (!before) return config;
  return mapChildren(config, (element, at) => (at === position ? restore(before, element, rest) : element));
}

function restoreKey(prior: Value, config: Value, key: string): Value {
  if (config.kind === "unknown" || config.type.kind !== "map") return config;
  const before = elementAt(prior, key);
  if (!before && !elementAt(config, key)) return config;
  const entries = new Map(entriesIn(config));
  if (before) entries.set(key, { ...before, marks: before.marks | prior.marks });
  else entries.delete(key);
  return { ...mapValue(config.type.element, entries), marks: config.marks };
}
