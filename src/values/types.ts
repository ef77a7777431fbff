import { sortedByKey } from "./text.js";

export type PrimitiveType = Readonly<{ kind: "string" | "number" | "bool" }>;
export type CollectionType = Readonly<{ kind: "list" | "set" | "map"; element: Type }>;
export type TupleType = Readonly<{ kind: "tuple"; elements: readonly Type[] }>;

/** `attributes` is in key order. `optional` appears only in type constraints, never in the type of a value. */
export type ObjectType = Readonly<{
  kind: "object";
  attributes: ReadonlyMap<string, Type>;
  optional?: ReadonlySet<string>;
}>;

/** `dynamic` is `any` in a constraint, and "not known yet" in the type of a null or unknown value. */
export type Type = PrimitiveType | CollectionType | TupleType | ObjectType | Readonly<{ kind: "dynamic" }>;

export const STRING: Type = { kind: "string" };
export const NUMBER: Type = { kind: "number" };
export const BOOL: Type = { kind: "bool" };
export const DYNAMIC: Type = { kind: "dynamic" };

export const listType = (element: Type): CollectionType => ({ kind: "list", element });
export const setType = (element: Type): CollectionType => ({ kind: "set", element });
export const mapType = (element: Type): CollectionType => ({ kind: "map", element });
export const tupleType = (elements: readonly Type[]): TupleType => ({ kind: "tuple", elements });

export function objectType(attributes: Iterable<readonly [string, Type]>, optional?: ReadonlySet<string>): ObjectType {
  const sorted = sortedByKey(attributes);
  return optional?.size ? { kind: "object", attributes: sorted, optional } : { kind: "object", attributes: sorted };
}
