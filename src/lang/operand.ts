import type { SourceRange } from "../base/source.js";
import { ConversionError, convert } from "../values/convert.js";
import { describeType } from "../values/type-operations.js";
import type { Type } from "../values/types.js";
import type { Value } from "../values/value.js";
import { reject, type Context } from "./context.js";

/** A place that takes a string, a number or a bool. */
export type Role = Readonly<{
  type: Type;
  /** As the subject of a sentence: "A condition". */
  name: string;
  summary: string;
  /** Null is let through when this is not set. */
  nullSummary?: string;
}>;

/** Converts a value for its role, or reports why it cannot and gives undefined. The report names only types. */
export function castTo(role: Role, value: Value, range: SourceRange, context: Context): Value | undefined {
  if (value.kind === role.type.kind) return value;
  if (value.kind === "null" && role.nullSummary) {
    reject(context, role.nullSummary, `${role.name} must not be null.`, range);
    return undefined;
  }
  const converted = convert(value, role.type);
  if (!(converted instanceof ConversionError)) return converted;
  const given = value.kind === "string" ? "this string does not spell one" : `this is ${aValueOf(value.type)}`;
  reject(context, role.summary, `${role.name} must be ${aValueOf(role.type)}, but ${given}.`, range);
  return undefined;
}

export function aValueOf(type: Type): string {
  return `${type.kind === "object" ? "an" : "a"} ${describeType(type)}`;
}
