import { describeConstraint, impliedElement, missingAttributes, typeMismatch } from "./convertible.js";
import { elementTypeOf, keyedChildren, stepTo } from "./inspect.js";
import { withMarks } from "./marks.js";
import { formatNumber, parseNumber } from "./number.js";
import { childAt, formatPath } from "./path.js";
import { lengthRange, refinedUnknown } from "./refinements.js";
import { setValue } from "./set.js";
import { onceIfLarge } from "./summary.js";
import { hasDynamic, isOptional, partsOf, typesEqual, withoutOptional } from "./type-operations.js";
import { DYNAMIC, STRING, type CollectionType, type ObjectType, type Type } from "./types.js";
import { unify } from "./unify.js";
import {
  boolValue,
  isMapping,
  isSequence,
  nullValue,
  numberValue,
  objectTypeOf,
  tupleValue,
  unknownValue,
  type MappingValue,
  type Path,
  type PathStep,
  type SequenceValue,
  type UnknownValue,
  type Value,
} from "./value.js";

/** `path` leads to the part at fault, but never into a marked value. Neither it nor `message` quotes a value. */
export class ConversionError {
  constructor(
    readonly message: string,
    readonly path: Path = [],
  ) {}

  under(step: PathStep): ConversionError {
    return new ConversionError(this.message, [step, ...this.path]);
  }

  /** The message with its place. */
  toString(): string {
    return this.path.length === 0 ? this.message : `at ${formatPath(this.path)}: ${this.message}`;
  }
}

type Converted = Value | ConversionError;

/** The target type, with each `any` in it replaced by what the source has there. */
function resolveDynamic(from: Type | undefined, to: Type): Type {
  if (!from || from.kind === "dynamic" || !hasDynamic(to)) return to;
  if (to.kind === "dynamic") return from;
  if ("element" in to) return { kind: to.kind, element: resolveDynamic(unify(partsOf(from)), to.element) };
  if (to.kind === "tuple") {
    return { kind: "tuple", elements: to.elements.map((element, at) => resolveDynamic(partsOf(from)[at], element)) };
  }
  if (to.kind !== "object") return to;
  const attributes = new Map<string, Type>();
  for (const [name, type] of to.attributes) {
    attributes.set(name, resolveDynamic(from.kind === "object" ? from.attributes.get(name) : partsOf(from)[0], type));
  }
  return { kind: "object", attributes };
}

function convertUnknown(value: UnknownValue, type: Type): Value {
  if (typesEqual(value.type, type)) return value;
  const notNull = value.refinements?.notNull;
  if (!("element" in type) || value.type.kind === "dynamic")
    return unknownValue(type, notNull ? { notNull } : undefined);
  const [min, max] = lengthRange(value);
  const minLength = type.kind === "set" ? Math.min(min, 1) : min;
  return refinedUnknown(type, { notNull, minLength, maxLength: max === Infinity ? undefined : max });
}

function convertText(text: string, to: Type): Converted {
  if (to.kind === "number") {
    const number = parseNumber(text);
    return number === undefined ? new ConversionError("a number is required") : numberValue(number);
  }
  if (text === "true" || text === "1") return boolValue(true);
  if (text === "false" || text === "0") return boolValue(false);
  return new ConversionError('a bool is required, and only the strings "true" and "false" stand for one');
}

function convertEach(
  parent: SequenceValue | MappingValue,
  typeAt: (key: string | number) => Type,
): Value[] | ConversionError {
  const converted: Value[] = [];
  for (const [key, child] of keyedChildren(parent)) {
    const result = convertChecked(child, typeAt(key));
    if (result instanceof ConversionError) return result.under(stepTo(parent, child, key));
    converted.push(result);
  }
  return converted;
}

/** A type that was worked out from the elements may hold the keys of a marked one, so no message is based on it. */
const elementsDiffer = (to: CollectionType): ConversionError =>
  new ConversionError(`all ${to.kind} elements must have the same type`);

/** Elements converted to a type with `any` in it may still differ from each other. */
function alignElements(elements: Value[], to: CollectionType): Value[] | ConversionError {
  const unifies = to.kind === "list" || (to.kind === "map" && to.element.kind !== "tuple");
  const shared = unifies ? unify(elements.map((element) => element.type)) : DYNAMIC;
  if (!shared) return elementsDiffer(to);
  const unified: Value[] = [];
  for (const element of elements) {
    const result = convert(element, shared);
    if (result instanceof ConversionError) return elementsDiffer(to);
    unified.push(result);
  }
  const type = elementTypeOf(unified);
  if (unified.some((element) => element.type.kind !== "dynamic" && !typesEqual(element.type, type)))
    return elementsDiffer(to);
  return unified.map((element) => (element.type.kind === "dynamic" ? { ...element, type } : element));
}

function toCollection(value: SequenceValue | MappingValue, to: CollectionType): Converted {
  const from = value.type;
  const wanted = ("element" in from ? undefined : impliedElement(from, to)) ?? to.element;
  const stated = wanted.kind === "dynamic" && "element" in from ? from.element : withoutOptional(wanted);
  if (value.kind === "set" && to.kind === "list") {
    const [min, max] = lengthRange(value);
    if (min !== max) return unknownValue({ kind: "list", element: stated });
  }
  const isOpen = hasDynamic(wanted);
  let elements = convertEach(value, () => wanted);
  if (elements instanceof ConversionError && wanted !== to.element) return elementsDiffer(to);
  if (isOpen && Array.isArray(elements) && elements.length > 0) elements = alignElements(elements, to);
  if (elements instanceof ConversionError) return elements;
  const element = isOpen ? elementTypeOf(elements, stated) : stated;
  if (to.kind === "set") return setValue(element, elements);
  const type = element === to.element ? to : { kind: to.kind, element };
  if (isSequence(value)) return { kind: "list", type, marks: 0, items: elements };
  const entries = new Map<string, Value>();
  for (const [name, entry] of value.entries) entries.set(name, elements[entries.size] ?? entry);
  return { kind: "map", type, marks: 0, entries };
}

function toObject(value: MappingValue, to: ObjectType): Converted {
  // A map's type was not checked against the optional attributes.
  const convertEntry = value.kind === "map" ? convert : convertChecked;
  const entries = new Map<string, Value>();
  for (const [name, type] of to.attributes) {
    const given = value.entries.get(name);
    if (!given && !isOptional(to, name)) return new ConversionError(missingAttributes([name]));
    const result = given ? convertEntry(given, type) : nullValue(withoutOptional(type));
    if (result instanceof ConversionError) return result.under(name);
    entries.set(name, result);
  }
  return { kind: "object", type: hasDynamic(to) ? objectTypeOf(entries) : withoutOptional(to), marks: 0, entries };
}

function convertContent(value: Value, to: Type): Converted {
  if (value.kind === "null") return nullValue(resolveDynamic(value.type, withoutOptional(to)));
  if (value.kind === "unknown") return convertUnknown(value, resolveDynamic(value.type, withoutOptional(to)));
  if (value.kind === "string") return convertText(value.value, to);
  if (value.kind === "number" || value.kind === "bool") {
    const text = value.kind === "number" ? formatNumber(value.value) : String(value.value);
    return { kind: "string", type: STRING, marks: 0, value: text };
  }
  if ("element" in to) return toCollection(value, to);
  if (to.kind === "object" && isMapping(value)) return toObject(value, to);
  if (to.kind !== "tuple") return new ConversionError(`${describeConstraint(to)} required`);
  const items = convertEach(value, (at) => to.elements[Number(at)] ?? DYNAMIC);
  return items instanceof ConversionError ? items : tupleValue(items);
}

/** For types that are known to be convertible. */
function convertChecked(value: Value, to: Type): Converted {
  return to.kind === "dynamic" || typesEqual(value.type, to) ? value : convertDifferent(value, to);
}

const convertDifferent = onceIfLarge((value, to: Type): Converted => {
  const result = convertContent(value, to);
  if (!(result instanceof ConversionError)) return withMarks(result, value.marks);
  return value.marks === 0 ? result : new ConversionError(result.message);
});

/** The keys inside a marked value are as secret as the rest of it. */
function outsideMarks(value: Value, path: Path): Path {
  let current: Value | undefined = value;
  for (const [at, step] of path.entries()) {
    if (current?.marks) return path.slice(0, at);
    current &&= childAt(current, step);
  }
  return path;
}

/** Converts a value to a type constraint. Marks stay where they are, except that a set takes its elements'. */
export function convert(value: Value, type: Type): Value | ConversionError {
  if (value.type === type || type.kind === "dynamic" || typesEqual(value.type, withoutOptional(type))) return value;
  const mismatch = typeMismatch(value.type, type);
  return mismatch
    ? new ConversionError(mismatch.message, outsideMarks(value, mismatch.path))
    : convertChecked(value, type);
}
