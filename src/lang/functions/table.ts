import { COLLECTION_FUNCTIONS } from "./collections.js";
import { CONVERSION_FUNCTIONS } from "./conversions.js";
import { CRYPTO_FUNCTIONS } from "./crypto.js";
import { ENCODING_FUNCTIONS } from "./encodings.js";
import { FILE_FUNCTIONS } from "./files.js";
import { FORMAT_FUNCTIONS } from "./format.js";
import type { LanguageFunction } from "./function.js";
import { MAP_FUNCTIONS } from "./maps.js";
import { NETWORK_FUNCTIONS } from "./networks.js";
import { NUMBER_FUNCTIONS } from "./numbers.js";
import { REGEX_FUNCTIONS } from "./regex.js";
import { SEQUENCE_FUNCTIONS } from "./sequences.js";
import { SET_FUNCTIONS } from "./sets.js";
import { STRING_FUNCTIONS } from "./strings.js";
import { TIME_FUNCTIONS } from "./time.js";

const FUNCTIONS: ReadonlyMap<string, LanguageFunction> = new Map(
  [
    COLLECTION_FUNCTIONS,
    CONVERSION_FUNCTIONS,
    CRYPTO_FUNCTIONS,
    ENCODING_FUNCTIONS,
    FILE_FUNCTIONS,
    FORMAT_FUNCTIONS,
    MAP_FUNCTIONS,
    NETWORK_FUNCTIONS,
    NUMBER_FUNCTIONS,
    REGEX_FUNCTIONS,
    SEQUENCE_FUNCTIONS,
    SET_FUNCTIONS,
    STRING_FUNCTIONS,
    TIME_FUNCTIONS,
  ].flatMap((table) => Object.entries(table)),
);

/** Functions that take expressions or evaluate templates are not here: they are part of the evaluator. */
export function builtInFunction(name: string): LanguageFunction | undefined {
  return FUNCTIONS.get(name);
}

/** Whether the result depends on the arguments alone. The names of those that read files all begin alike. */
export function isPureFunction(name: string): boolean {
  if (name === "try" || name === "can") return true;
  const fn = FUNCTIONS.get(name);
  return fn !== undefined && !fn.impure && !name.startsWith("file");
}

export const functionNames = (): string[] => [...FUNCTIONS.keys()].sort();
