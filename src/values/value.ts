import type { Num } from "./number.js";
import { sortedByKey } from "./text.js";
import { BOOL, DYNAMIC, listType, mapType, NUMBER, STRING, tupleType, type Type } from "./types.js";

/** A bit set. A mark on a container covers all inside it. A set's elements carry none; the set takes them. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;

export type Bound = Readonly<{ value: Num; inclusive: boolean }>;

/** What is known of an unknown value. */
export type Refinements = Readonly<{
  notNull?: boolean;
  prefix?: string;
  min?: Bound;
  max?: Bound;
  minLength?: number;
  maxLength?: number;
}>;

type Variant<Kind, Rest = unknown> = Readonly<{ kind: Kind; type: Type; marks: Marks } & Rest>;

export type NullValue = Variant<"null">;
export type UnknownValue = Variant<"unknown", { refinements?: Refinements }>;
export type StringValue = Variant<"string", { value: string }>;
/** `precision` is the bits that a whole number came with, when they are not the usual 512. */
export type NumberValue = Variant<"number", { value: Num; precision?: number }>;
export type BoolValue = Variant<"bool", { value: boolean }>;
/** A set's items are distinct and in the stock engines' iteration order. */
export type SequenceValue = Variant<"list" | "set" | "tuple", { items: readonly Value[] }>;
/** `entries` is in key order. */
export type MappingValue = Variant<"map" | "object", { entries: ReadonlyMap<string, Value> }>;

/** Values are immutable. */
export type Value = NullValue | UnknownValue | StringValue | NumberValue | BoolValue | SequenceValue | MappingValue;

/** A way into a value: a string for an attribute, `{ key }` for an element (for a set, the element itself). */
export type PathStep = string | Readonly<{ key: Value }>;
export type Path = readonly PathStep[];

export const TRUE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: true };
export const FALSE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: false };

export const boolValue = (value: boolean): BoolValue => (value ? TRUE : FALSE);
export const numberValue = (value: Num): NumberValue => ({ kind: "number", type: NUMBER, marks: 0, value });
export const nullValue = (type: Type = DYNAMIC): NullValue => ({ kind: "null", type, marks: 0 });

export function unknownValue(type: Type = DYNAMIC, refinements?: Refinements): UnknownValue {
  return { kind: "unknown", type, marks: 0, refinements };
}

/** Text without these is in normal form already, and normalising would copy it at twice its size. */
const MAY_COMBINE = /[\u0300-\uffff]/;

export function stringValue(text: string): StringValue {
  return { kind: "string", type: STRING, marks: 0, value: MAY_COMBINE.test(text) ? text.normalize("NFC") : text };
}

/** The items must already have the type `element`. */
export function listValue(element: Type, items: readonly Value[]): SequenceValue {
  return { kind: "list", type: listType(element), marks: 0, items };
}

export function tupleValue(items: readonly Value[]): SequenceValue {
  return { kind: "tuple", type: tupleType(items.map((item) => item.type)), marks: 0, items };
}

/** The values must already have the type `element`. */
export function mapValue(element: Type, entries: Iterable<readonly [string, Value]>): MappingValue {
  return { kind: "map", type: mapType(element), marks: 0, entries: sortedByKey(entries) };
}

/** The entries must be in key order. */
export function objectTypeOf(entries: ReadonlyMap<string, Value>): Type {
  const attributes = new Map<string, Type>();
  for (const [name, value] of entries) attributes.set(name, value.type);
  return { kind: "object", attributes };
}

export function objectValue(entries: Iterable<readonly [string, Value]>): MappingValue {
  const sorted = sortedByKey(entries);
  return { kind: "object", type: objectTypeOf(sorted), marks: 0, entries: sorted };
}

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === "list" || value.kind === "set" || value.kind === "tuple";
}

export function isMapping(value: Value): value is MappingValue {
  return value.kind === "map" || value.kind === "object";
}

export function isContainer(value: Value): value is SequenceValue | MappingValue {
  return isSequence(value) || isMapping(value);
}

/** The attribute or map element, or undefined when the value has none of that name. Marks are not carried down. */
export function entryOf(value: Value | undefined, name: string): Value | undefined {
  return value && isMapping(value) ? value.entries.get(name) : undefined;
}

// What a value holds, for a caller to whom null, unknown and any other kind all mean "nothing".
export const itemsIn = (value?: Value): readonly Value[] => (value && isSequence(value) ? value.items : []);
export const entriesIn = (value?: Value): [string, Value][] => (value && isMapping(value) ? [...value.entries] : []);
export const textIn = (value?: Value): string | undefined => (value?.kind === "string" ? value.value : undefined);
export const isTrue = (value?: Value): boolean => value?.kind === "bool" && value.value;
