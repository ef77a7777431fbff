// Short ways to write the keys of a table's relations.
import { isOneOf, textAt } from "./attributes.js";
import type { AttributePath, Types } from "./cloud.js";
import type { Keys } from "./relations.js";

export const NO_KEYS: readonly string[] = [];

/** For objects of these types that have all the attributes: their texts, joined. */
export function joined(types: Types, ...paths: readonly AttributePath[]): Keys {
  return (type, value) => {
    if (!isOneOf(types, type)) return NO_KEYS;
    const texts = paths.map((path) => textAt(value, path));
    return texts.includes(undefined) ? NO_KEYS : [texts.join("/")];
  };
}

export function allOf(...several: readonly Keys[]): Keys {
  return (type, value) => several.flatMap((keys) => keys(type, value));
}

export function ofTypes(types: Types, keys: Keys): Keys {
  return (type, value) => (isOneOf(types, type) ? keys(type, value) : NO_KEYS);
}
