import { ConversionError, convert } from "../values/convert.js";
import { withMarks } from "../values/marks.js";
import { isNeverNull, refineNotNull } from "../values/refinements.js";
import { onceIfLarge } from "../values/summary.js";
import { DYNAMIC } from "../values/types.js";
import { isMapping, isSequence, objectValue, tupleValue, type MappingValue, type Value } from "../values/value.js";

/** The defaults of optional attributes, in a tree shaped like their type. */
export type Defaults = Readonly<{
  values?: ReadonlyMap<string, Value>;
  /** By an object's attribute or a tuple's index. */
  children?: ReadonlyMap<string | number, Defaults>;
  /** For every element of a collection. */
  each?: Defaults;
}>;

function fillEntries({ entries }: MappingValue, { values, children, each }: Defaults): Value {
  const filled = new Map(entries);
  for (const [name, fallback] of values ?? []) {
    const given = entries.get(name);
    if (!given || given.kind === "null") {
      filled.set(name, fallback);
    } else if (isNeverNull(fallback)) {
      filled.set(name, refineNotNull(given));
    }
  }
  return objectValue(Array.from(filled, ([name, entry]) => [name, applyDefaults(entry, each ?? children?.get(name))]));
}

/** A collection stays one if its elements still share a type. */
function sameKindAs({ kind }: Value, filled: Value): Value {
  if (kind !== "list" && kind !== "set" && kind !== "map") return filled;
  const collection = convert(filled, { kind, element: DYNAMIC });
  return collection instanceof ConversionError ? filled : collection;
}

export function applyDefaults(value: Value, defaults: Defaults | undefined): Value {
  return defaults ? fill(value, defaults) : value;
}

const fill = onceIfLarge((value, defaults: Defaults): Value => {
  const { each, children } = defaults;
  let filled: Value;
  if (isSequence(value) && value.items.length > 0) {
    filled = tupleValue(value.items.map((item, index) => applyDefaults(item, each ?? children?.get(index))));
  } else if (isMapping(value) && (value.entries.size > 0 || defaults.values)) {
    filled = fillEntries(value, defaults);
  } else {
    return value;
  }
  return withMarks(sameKindAs(value, filled), value.marks);
});
