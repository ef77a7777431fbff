import { identical } from "../../values/equality.js";
import { childrenOf, keyedChildren, mapChildren } from "../../values/inspect.js";
import { elementAt } from "../../values/path.js";
import { holdsOne, type BlockSchema, type Nested } from "../../values/schema.js";
import { isMapping, isSequence, unknownValue, type Value } from "../../values/value.js";
import { mapParts, partOf, partsOf, type Part } from "./parts.js";

/** The configuration, with the prior value wherever it leaves a computed attribute unset. */
export function proposedNew(block: BlockSchema, prior: Value, config: Value): Value {
  if (!isMapping(config)) return prior;
  return fillObject(block, prior, config);
}

/** What a data source will hold, as far as its configuration tells before it is read. */
export function plannedDataValue(block: BlockSchema, config: Value): Value {
  return proposedNew(block, unknownValue(block.type), config);
}

function fillObject(block: BlockSchema, prior: Value, config: Value): Value {
  if (prior.kind === "null") return config;
  return mapParts(block, config, (configured, part, name) => {
    if (configured.kind === "null" && part.attribute?.computed) {
      const before = partOf(prior, name, part.type);
      return wasConfigured(part, before) ? configured : before;
    }
    return part.nested ? fillNested(part.nested, partOf(prior, name, part.type), configured) : configured;
  });
}

function fillNested(nested: Nested, prior: Value, config: Value): Value {
  const { nesting, block } = nested;
  if (holdsOne(nested.nesting)) return fillObject(block, prior, config);
  if (nesting === "list" && prior.kind === "unknown") {
    return mapChildren(config, (object) => fillObject(block, unknownValue(block.type), object));
  }
  // A set's elements have no position: each takes the first prior one that it could have become.
  const unmatched = nesting === "set" && isSequence(prior) ? [...prior.items] : undefined;
  const takeMatch = (candidates: Value[], object: Value): Value | undefined => {
    const index = candidates.findIndex((candidate) => couldBecome(block, object, candidate));
    return index < 0 ? undefined : candidates.splice(index, 1)[0];
  };
  return mapChildren(config, (object, position) => {
    const before = unmatched ? takeMatch(unmatched, object) : elementAt(prior, position);
    return before ? fillObject(block, before, object) : object;
  });
}

/** An optional nested attribute that holds something only a user can set came from a configuration, now removed. */
function wasConfigured({ attribute, nested }: Part, value: Value): boolean {
  return attribute?.optional === true && nested !== undefined && holdsUserValue(nested, value);
}

function holdsUserValue(nested: Nested, value: Value): boolean {
  const objects = holdsOne(nested.nesting) ? [value] : [...childrenOf(value)];
  return objects.some(
    (object) =>
      isMapping(object) &&
      [...partsOf(nested.block)].some(([name, part]) => {
        const inner = partOf(object, name, part.type);
        if (inner.kind === "null") return false;
        return !part.attribute?.computed || (part.nested !== undefined && holdsUserValue(part.nested, inner));
      }),
  );
}

/** Whether `prior` is `config` with nothing but computed attributes added. Inner sets must be equal. */
function couldBecome(block: BlockSchema, config: Value, prior: Value): boolean {
  if (!isMapping(prior)) return true;
  if (!isMapping(config)) return false;
  for (const [name, { type, attribute, nested }] of partsOf(block)) {
    const configured = partOf(config, name, type);
    const before = partOf(prior, name, type);
    if (identical(configured, before)) continue;
    if (type.kind === "set") return false;
    if (!nested) {
      if (configured.kind !== "null" || !attribute?.computed) return false;
    } else if (holdsOne(nested.nesting)) {
      if (!couldBecome(nested.block, configured, before)) return false;
    } else {
      for (const [position, object] of keyedChildren(before)) {
        const counterpart = elementAt(configured, position);
        if (!counterpart || !couldBecome(nested.block, counterpart, object)) return false;
      }
    }
  }
  return true;
}
