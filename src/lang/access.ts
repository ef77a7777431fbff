// Attribute access, indexing and splats.
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { Access, Splat, Step } from "../hcl/ast.js";
import { withMarks } from "../values/marks.js";
import { isInteger } from "../values/number.js";
import { lengthBounds, refinedUnknown } from "../values/refinements.js";
import { quoteText } from "../values/text.js";
import { isSequenceType, partsOf, typesEqual } from "../values/type-operations.js";
import { listType, NUMBER, STRING, tupleType, type Type } from "../values/types.js";
import {
  isMapping,
  isSequence,
  listValue,
  tupleValue,
  unknownValue,
  type NumberValue,
  type SequenceValue,
  type Value,
} from "../values/value.js";
import { ANYTHING, reject, tentative, type Context } from "./context.js";
import { valueOf } from "./expression.js";
import { aValueOf, castTo, type Role } from "./operand.js";

const INVALID_INDEX = "Invalid index";
const POSITION: Role = { type: NUMBER, name: "An index", summary: INVALID_INDEX };
const KEY: Role = { type: STRING, name: "A key", summary: INVALID_INDEX };

function whyNoAttribute({ type, marks }: Value, name: string, context: Context): string {
  if (type.kind === "object") {
    const hint = marks || context.covered ? "" : suggestion(name, type.attributes.keys());
    return `This object does not have an attribute named "${name}".${hint}`;
  }
  const ofObjects = (type.kind === "list" || type.kind === "set") && type.element.kind === "object";
  const hint = ofObjects ? ` To read it from every element, write [*].${name}.` : "";
  return `This value is ${aValueOf(type)}, which has no attributes.${hint}`;
}

function attributeOf(subject: Value, name: string, range: SourceRange, context: Context): Value {
  const { type, marks } = subject;
  if (isMapping(subject)) {
    const entry = subject.entries.get(name);
    if (entry) return withMarks(entry, marks);
    if (subject.kind === "map") return reject(context, "Missing map element", `This map has no key "${name}".`, range);
  } else if (subject.kind === "null") {
    return reject(context, "Attempt to get attribute from null value", `Null has no attribute "${name}".`, range);
  } else if (subject.kind === "unknown") {
    if (type.kind === "dynamic") return withMarks(ANYTHING, marks);
    if (type.kind === "map") return withMarks(unknownValue(type.element), marks);
    const inner = type.kind === "object" ? type.attributes.get(name) : undefined;
    if (inner) return withMarks(unknownValue(inner), marks);
  }
  return reject(context, "Unsupported attribute", whyNoAttribute(subject, name, context), range);
}

function whyNoItem(subject: Value, length: number, index: NumberValue, context: Context): string {
  if (subject.marks || index.marks || context.covered) return "The index names no element of this collection.";
  if (!isInteger(index.value)) return "An index must be a whole number.";
  if (length === 0) return `This ${subject.type.kind} is empty, so no index is valid.`;
  return `The index of this ${subject.type.kind} must be from 0 to ${length - 1}.`;
}

function itemOf(subject: Value, index: Value, range: SourceRange, context: Context): Value {
  const { type } = subject;
  const marks = subject.marks | index.marks;
  if (index.kind !== "number" || (subject.kind === "unknown" && type.kind === "list")) {
    return withMarks(type.kind === "list" ? unknownValue(type.element) : ANYTHING, subject.marks);
  }
  const items = isSequence(subject) ? subject.items : partsOf(type).map((part) => unknownValue(part));
  const item = typeof index.value === "number" ? items[index.value] : undefined;
  if (item) return withMarks(item, marks);
  return reject(context, INVALID_INDEX, whyNoItem(subject, items.length, index, context), range);
}

function entryAt(subject: Value, key: Value, range: SourceRange, context: Context): Value {
  const { type } = subject;
  if (key.kind !== "string" || !isMapping(subject)) {
    return withMarks(type.kind === "map" ? unknownValue(type.element) : ANYTHING, subject.marks);
  }
  const entry = subject.entries.get(key.value);
  // As in the stock engines, a key's marks pass to an element of a map, but not to an attribute of an object.
  if (entry) return withMarks(entry, subject.marks | (subject.kind === "map" ? key.marks : 0));
  const named = key.marks || context.covered ? "with that key" : `with the key ${quoteText(key.value)}`;
  return reject(context, INVALID_INDEX, `This ${subject.kind} has no element ${named}.`, range);
}

function elementOf(subject: Value, key: Value, range: SourceRange, context: Context): Value {
  if (subject.kind === "null") return reject(context, "Attempt to index null value", "Null has no elements.", range);
  if (key.kind === "null") return reject(context, INVALID_INDEX, "An index must not be null.", range);
  const { kind } = subject.type;
  if (kind === "dynamic" || key.type.kind === "dynamic") return withMarks(ANYTHING, subject.marks);
  if (kind === "list" || kind === "tuple") {
    const index = castTo(POSITION, key, range, context);
    return index ? itemOf(subject, index, range, context) : ANYTHING;
  }
  if (kind === "map" || kind === "object") {
    const name = castTo(KEY, key, range, context);
    return name ? entryAt(subject, name, range, context) : ANYTHING;
  }
  const detail =
    kind === "set"
      ? "A set has no order and no keys. Go through it with a for expression, or convert it with tolist."
      : `This value is ${aValueOf(subject.type)}, which has no elements.`;
  return reject(context, INVALID_INDEX, detail, range);
}

/** The type that a splat gives, found by trying its steps on unknown elements. */
function splatType(source: Type, each: readonly Step[], context: Context): Type {
  const through = (element: Type): Type => followSteps(unknownValue(element), each, 0, context).type;
  if (source.kind === "tuple") return tupleType(source.elements.map(through));
  return "element" in source ? listType(through(source.element)) : source;
}

function splatItems(source: SequenceValue, each: readonly Step[], context: Context): Value {
  const { diagnostics } = context;
  const errors = diagnostics.errorCount;
  const inner = source.marks ? { ...context, covered: context.covered | source.marks } : context;
  const items: Value[] = [];
  for (const item of source.items) {
    items.push(followSteps(item, each, 0, inner));
    if (diagnostics.errorCount > errors) return unknownValue(splatType(source.type, each, tentative(context)));
  }
  if (source.kind === "tuple") return tupleValue(items);
  const [first] = items;
  if (!first) return { kind: "list", type: splatType(source.type, each, inner), marks: 0, items };
  return items.every(({ type }) => typesEqual(type, first.type)) ? listValue(first.type, items) : tupleValue(items);
}

function splat(source: Value, each: readonly Step[], range: SourceRange, context: Context): Value {
  if (isSequence(source)) return splatItems(source, each, context);
  const { kind } = source.type;
  if (isSequenceType(source.type)) {
    if (source.kind === "null") return reject(context, "Splat of null value", `This ${kind} is null.`, range);
    const type = splatType(source.type, each, context);
    return refinedUnknown(type, kind === "tuple" ? { notNull: true } : { notNull: true, ...lengthBounds([source]) });
  }
  if (source.kind === "null") return tupleValue([]);
  if (kind === "dynamic") return ANYTHING;
  const wrapped = splatItems(tupleValue([source]), each, context);
  const mightBeNull = source.kind === "unknown" && !source.refinements?.notNull;
  return mightBeNull ? ANYTHING : wrapped;
}

const isFixed = (step: Step): boolean => step.kind !== "index" && (step.kind !== "splat" || step.each.every(isFixed));

/** Without this, `element(a.b[*].id, count.index)` would redo the whole splat for every instance. */
const lastSplats = new WeakMap<Splat, Readonly<{ source: Value; result: Value }>>();

function rememberedSplat(source: Value, step: Splat, context: Context): Value {
  const last = lastSplats.get(step);
  if (last?.source === source) return last.result;
  const errors = context.diagnostics.errorCount;
  const result = withMarks(splat(source, step.each, step.range, context), source.marks);
  if (context.diagnostics.errorCount === errors && isFixed(step)) lastSplats.set(step, { source, result });
  return result;
}

/** Takes the steps from the one at `from`. `errors` is the count from before `start` was evaluated. */
export function followSteps(
  start: Value,
  steps: readonly Step[],
  from: number,
  context: Context,
  errors = context.diagnostics.errorCount,
): Value {
  let value = start;
  for (let at = from, step = steps[at]; step; step = steps[++at]) {
    if (step.kind === "attribute") value = attributeOf(value, step.name, step.range, context);
    else if (step.kind === "key") value = elementOf(value, step.key, step.range, context);
    else if (step.kind === "index") value = elementOf(value, valueOf(step.key, context), step.range, context);
    else value = context.diagnostics.errorCount > errors ? ANYTHING : rememberedSplat(value, step, context);
  }
  return value;
}

export function evaluateAccess({ source, steps }: Access, context: Context): Value {
  const errors = context.diagnostics.errorCount;
  return followSteps(valueOf(source, context), steps, 0, context, errors);
}
