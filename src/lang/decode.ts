import { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import type { Expression } from "../hcl/ast.js";
import { generatedType, type Body } from "../hcl/body.js";
import { ConversionError, convert } from "../values/convert.js";
import { withMarks } from "../values/marks.js";
import { positionOf } from "../values/path.js";
import { emptyBlocks, holdsOne, nestedBlockType, type BlockSchema } from "../values/schema.js";
import { setValue } from "../values/set.js";
import { hasDynamic, isTooDeep, withoutOptional } from "../values/type-operations.js";
import { setType, STRING } from "../values/types.js";
import {
  listValue,
  mapValue,
  nullValue,
  objectValue,
  tupleValue,
  unknownValue,
  type Marks,
  type Path,
  type Value,
} from "../values/value.js";
import { bodyLayout, type AttributeField, type BlocksField, type BodyLayout, type Dynamic } from "./body-layout.js";
import { withinLimits } from "./budget.js";
import { ANYTHING, bind, newContext, reject, rejectTooDeep, type Context, type Scope } from "./context.js";
import { valueOf } from "./expression.js";
import { elementsOf, isIterable } from "./for.js";
import { aValueOf, castTo, type Role } from "./operand.js";
import { explainErrors } from "./reference-values.js";
import { checkReferences } from "./references.js";

const UNMARKED = { argumentMarks: 0, blockMarks: 0 };
/** A generated block takes as much memory as this many elements, besides its arguments. */
const BLOCK_ELEMENTS = 4;
const BAD_LABEL = "Invalid dynamic block label";
const LABEL: Role = { type: STRING, name: "A label", summary: BAD_LABEL, nullSummary: BAD_LABEL };

/** One block after dynamic ones are expanded. A `placeholder` stands for all those of an unknown `for_each`. */
type Occurrence = Readonly<{
  layout: BodyLayout;
  label: string | undefined;
  range: SourceRange;
  context: Context;
  argumentMarks: Marks;
  blockMarks: Marks;
  placeholder: boolean;
}>;

function labelOf(expression: Expression, context: Context): string | undefined {
  const errors = context.diagnostics.errorCount;
  const label = castTo(LABEL, valueOf(expression, context), expression.range, context);
  if (label?.kind === "string" && !label.marks) return label.value;
  if (context.diagnostics.errorCount === errors) {
    reject(context, BAD_LABEL, "A label must be known before apply, and not sensitive.", expression.range);
  }
  return undefined;
}

function collectionOf({ forEach }: Dynamic, context: Context): Value | undefined {
  const { diagnostics } = context;
  const errors = diagnostics.errorCount;
  const collection = valueOf(forEach, context);
  if (diagnostics.errorCount === errors) {
    if (collection.kind !== "null" && isIterable(collection)) return collection;
    const given = collection.kind === "null" ? "null" : aValueOf(collection.type);
    reject(context, "Invalid dynamic for_each value", `A collection is needed, but this is ${given}.`, forEach.range);
  }
  explainErrors(forEach, context, errors);
  return undefined;
}

function expand({ blocks }: BlocksField, parent: Occurrence): Occurrence[] {
  const occurrences: Occurrence[] = [];
  for (const { layout, label, range, dynamic } of blocks) {
    if (!dynamic) {
      occurrences.push({ layout, label, range, context: parent.context, ...UNMARKED, placeholder: parent.placeholder });
      continue;
    }
    const collection = collectionOf(dynamic, parent.context);
    if (!collection) continue;
    const { marks } = collection;
    const blockMarks = dynamic.marksBlock ? marks : 0;
    const unknown = collection.kind === "unknown";
    for (const [key, value] of unknown ? [[ANYTHING, ANYTHING] as const] : elementsOf(collection)) {
      parent.context.budget.countElements(BLOCK_ELEMENTS + layout.fields.length);
      const iterator = objectValue(Object.entries({ key, value }));
      const [labelled] = dynamic.labels;
      const label = labelled && labelOf(labelled, bind(parent.context, dynamic.iterator, iterator, marks));
      if (labelled && label === undefined) break;
      // The iterator carries the marks itself, so that a secret stays one in the blocks nested in this.
      const context = bind(parent.context, dynamic.iterator, withMarks(iterator, marks), 0);
      const placeholder = unknown || parent.placeholder;
      occurrences.push({ layout, label, range, context, argumentMarks: marks, blockMarks, placeholder });
    }
  }
  return occurrences;
}

function checkCount(field: BlocksField, occurrences: readonly Occurrence[], parent: Occurrence): void {
  const { name } = field;
  const { nesting, minItems } = field.schema;
  const { context } = parent;
  if (nesting === "map") return;
  const single = holdsOne(nesting);
  const maxItems = single ? 1 : field.schema.maxItems;
  const surplus = maxItems > 0 ? occurrences[maxItems] : undefined;
  if (occurrences.length < minItems) {
    const summary = single ? `Missing ${name} block` : `Insufficient ${name} blocks`;
    reject(context, summary, `The number of "${name}" blocks must be at least ${minItems}.`, parent.layout.range);
  } else if (surplus) {
    const summary = single ? `Duplicate ${name} block` : `Too many ${name} blocks`;
    reject(context, summary, `The number of "${name}" blocks must be at most ${maxItems}.`, surplus.range);
  }
}

const decodeMarked = (occurrence: Occurrence): Value => withMarks(decodeObject(occurrence), occurrence.blockMarks);

function decodeLabelled(name: string, occurrences: readonly Occurrence[]): Map<string, Value> {
  const entries = new Map<string, Value>();
  for (const occurrence of occurrences) {
    const { label = "", context, range } = occurrence;
    if (!entries.has(label)) entries.set(label, decodeMarked(occurrence));
    else reject(context, `Duplicate ${name} block`, `Another "${name}" block has the same label.`, range);
  }
  return entries;
}

function decodeBlocks(field: BlocksField, parent: Occurrence): Value {
  const { name, attributeType, schema } = field;
  const { nesting, block } = schema;
  const occurrences = expand(field, parent);
  const [first] = occurrences;
  if (attributeType && !first) return nullValue(attributeType);
  const element = block.type;
  if (holdsOne(nesting)) {
    checkCount(field, occurrences, parent);
    return first ? decodeMarked(first) : emptyBlocks(schema);
  }

  const varies = hasDynamic(element);
  const placeholder = attributeType ? undefined : occurrences.find((occurrence) => occurrence.placeholder);
  if (placeholder) {
    for (const occurrence of occurrences) decodeObject(occurrence);
    return unknownValue(nestedBlockType(schema));
  }
  checkCount(field, occurrences, parent);
  if (nesting === "map") {
    const entries = decodeLabelled(name, occurrences);
    return varies ? objectValue(entries) : mapValue(element, entries);
  }
  const items = occurrences.map(decodeMarked);
  if (!varies) return nesting === "list" ? listValue(element, items) : setValue(element, items);
  if (nesting === "list" && !attributeType) return tupleValue(items);
  const unified = convert(tupleValue(items), attributeType ?? setType(element));
  if (!(unified instanceof ConversionError)) return unified;
  const detail = `Each argument must have the same type in all "${name}" blocks.`;
  return reject(parent.context, `Inconsistent argument types in ${name} blocks`, detail, (first ?? parent).range);
}

function convertArgument(given: Value, { name, expression, type }: AttributeField, context: Context): Value {
  const value = convert(given, type);
  if (!(value instanceof ConversionError)) return value;
  const detail = `Inappropriate value for attribute "${name}": ${value.toString()}.`;
  reject(context, "Incorrect attribute value type", detail, expression.range);
  return unknownValue(withoutOptional(type));
}

function decodeAttribute(field: AttributeField, { context, argumentMarks, placeholder }: Occurrence): Value {
  const errors = context.diagnostics.errorCount;
  const value = convertArgument(placeholder ? ANYTHING : valueOf(field.expression, context), field, context);
  if (context.diagnostics.errorCount > errors && !field.secret) explainErrors(field.expression, context, errors);
  return withMarks(value, argumentMarks);
}

function decodeObject(occurrence: Occurrence): Value {
  const { fields, type, problems } = occurrence.layout;
  occurrence.context.diagnostics.addAll(problems);
  const entries = new Map<string, Value>();
  for (const field of fields) {
    if (field.kind === "unset") entries.set(field.name, field.value);
    else if (field.kind === "attribute") entries.set(field.name, decodeAttribute(field, occurrence));
    else entries.set(field.name, decodeBlocks(field, occurrence));
  }
  return type ? { kind: "object", type, marks: 0, entries } : objectValue(entries);
}

/** Gives a value of the schema's type even after an error, with unknowns for what failed. */
export function decodeBody(body: Body, schema: BlockSchema, scope: Scope, diagnostics: Diagnostics): Value {
  const layout = bodyLayout(body, schema);
  // Evaluation would report each malformed reference again.
  const context = newContext(scope, checkReferences(layout, diagnostics) ? diagnostics : new Diagnostics());
  const { range } = body;
  const whole: Occurrence = { layout, label: undefined, range, context, ...UNMARKED, placeholder: false };
  const value =
    withinLimits(range, context.diagnostics, () => {
      const decoded = decodeObject(whole);
      context.budget.settle(0, decoded, 0);
      return decoded;
    }) ?? unknownValue(schema.type);
  // An object that is too deep could be created, but never read back from state.
  if (!layout.type && isTooDeep(value.type)) rejectTooDeep(context, range);
  return value;
}

/** The place nearest to where a part of the decoded value was written. */
export function rangeOfPath(body: Body, path: Path): SourceRange | undefined {
  const [name, next] = path;
  if (typeof name !== "string") return undefined;
  const { attributes, blocks } = body.survey();
  const attribute = attributes.get(name);
  if (attribute) return attribute.expression.range;

  const candidates = blocks.filter((block) => generatedType(block) === name);
  const isKey = typeof next === "object";
  const position = isKey ? positionOf(next) : undefined;
  const block =
    candidates.find(({ labels }, at) => position === (typeof position === "string" ? labels[0] : at)) ?? candidates[0];
  const inside = block?.type === "dynamic" ? block.body.survey().blocks[0] : block;
  return (inside && rangeOfPath(inside.body, path.slice(isKey ? 2 : 1))) ?? block?.range;
}
