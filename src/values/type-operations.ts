import { memoised } from "../base/maps.js";
import { MAX_NESTING } from "./error.js";
import type { ObjectType, Type } from "./types.js";

export const isPrimitiveType = (type: Type): boolean =>
  type.kind === "string" || type.kind === "number" || type.kind === "bool";

export const isSequenceType = ({ kind }: Type): boolean => kind === "list" || kind === "set" || kind === "tuple";

/** With `wildcard`, `any` in `b` matches all, and whether an attribute is optional does not count. */
function matches(a: Type, b: Type, wildcard: boolean): boolean {
  if (a === b || (wildcard && b.kind === "dynamic")) return true;
  if (a.kind !== b.kind) return false;
  if ("element" in a && "element" in b) return matches(a.element, b.element, wildcard);
  if (a.kind === "tuple" && b.kind === "tuple") {
    if (a.elements.length !== b.elements.length) return false;
    return a.elements.every((element, at) => matches(element, b.elements[at] ?? element, wildcard));
  }
  if (a.kind === "object" && b.kind === "object") {
    if (a.attributes.size !== b.attributes.size) return false;
    for (const [name, type] of a.attributes) {
      const other = b.attributes.get(name);
      if (!other || !matches(type, other, wildcard)) return false;
      if (!wildcard && isOptional(a, name) !== isOptional(b, name)) return false;
    }
  }
  return true;
}

export const isOptional = (type: ObjectType, name: string): boolean => type.optional?.has(name) ?? false;
export const typesEqual = (a: Type, b: Type): boolean => matches(a, b, false);

/** Whether the types are the same wherever `constraint` is not `any`. */
export const conformsTo = (type: Type, constraint: Type): boolean => matches(type, constraint, true);

/** The types directly inside this one. */
export function partsOf(type: Type): readonly Type[] {
  if (type.kind === "object") return [...type.attributes.values()];
  if (type.kind === "tuple") return type.elements;
  return "element" in type ? [type.element] : [];
}

const hasDynamicPart = memoised((type: Type): boolean => partsOf(type).some(hasDynamic));

export function hasDynamic(type: Type): boolean {
  if ("element" in type) return hasDynamic(type.element);
  if (type.kind !== "object" && type.kind !== "tuple") return type.kind === "dynamic";
  return hasDynamicPart(type);
}

const depths = new WeakMap<Type, number>();

function depthOf(type: Type): number {
  if (isPrimitiveType(type) || type.kind === "dynamic") return 0;
  let depth = depths.get(type);
  if (depth === undefined) {
    const parts = partsOf(type);
    depth = 1 + parts.reduce((deepest, part) => Math.max(deepest, depthOf(part)), 0);
    // Measuring a small type again costs less than remembering it.
    if (depth > 2 || parts.length > 16) depths.set(type, depth);
  }
  return depth;
}

/** For whatever builds values out of other values, which could otherwise nest without end. */
export const isTooDeep = (type: Type): boolean => depthOf(type) > MAX_NESTING;

const plainObject = memoised((type: ObjectType): Type => {
  const attributes = new Map(Array.from(type.attributes, ([name, part]) => [name, withoutOptional(part)]));
  const changed = type.optional || [...attributes].some(([name, part]) => part !== type.attributes.get(name));
  return changed ? { kind: "object", attributes } : type;
});

/** The type that values of this constraint have. The same object when it has no optional attribute. */
export function withoutOptional(type: Type): Type {
  if ("element" in type) {
    const element = withoutOptional(type.element);
    return element === type.element ? type : { kind: type.kind, element };
  }
  if (type.kind === "tuple") {
    const elements = type.elements.map(withoutOptional);
    return elements.every((element, at) => element === type.elements[at]) ? type : { kind: "tuple", elements };
  }
  return type.kind === "object" ? plainObject(type) : type;
}

/** A short name, such as "list of string". */
export function describeType(type: Type): string {
  return "element" in type ? `${type.kind} of ${describeType(type.element)}` : type.kind;
}
