// Loops that multiply, and values that double, are refused before they fill memory.
import type { Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { summaryOf } from "../values/summary.js";
import { isContainer, isMapping, type Value } from "../values/value.js";

const MAX_ROUNDS = 30_000_000;
const MAX_NEW_ELEMENTS = 5_000_000;
const MAX_KEYS = 1_000_000;
const MAX_VALUES = 20_000_000;
const MAX_CHARACTERS = 300_000_000;
const MAX_ENCODED_CHARACTERS = 100_000_000;

/** It is thrown, since `try` or a conditional would put another value in the place of one that is only too large. */
class LimitExceeded extends Error {}

function exceed(what: string, limit: number, unit: string): never {
  throw new LimitExceeded(`${what} at most ${limit.toLocaleString("en-US")} ${unit}.`);
}

/** For a function that knows the length of its result before it makes it. */
export function checkNewElements(count: number): void {
  if (count > MAX_NEW_ELEMENTS) exceed("An expression may make", MAX_NEW_ELEMENTS, "elements");
}

export function checkKeys(count: number): void {
  if (count > MAX_KEYS) exceed("A map or an object may have", MAX_KEYS, "keys");
}

export function checkCharacters(count: number): void {
  if (count > MAX_CHARACTERS) exceed("A value may hold", MAX_CHARACTERS, "characters");
}

export function charactersIn(value: Value): number {
  if (value.kind === "string") return value.value.length;
  return isContainer(value) ? summaryOf(value).characters : 0;
}

/** Escapes make text that is encoded again and again double, and encoding copies it several times. */
export function checkEncodable(value: Value): void {
  if (charactersIn(value) > MAX_ENCODED_CHARACTERS) exceed("jsonencode takes", MAX_ENCODED_CHARACTERS, "characters");
}

/** What one expression, or one block's body, has used so far. */
export class Budget {
  #rounds = 0;
  /** The elements that it has made and still holds. */
  made = 0;

  countRound(): void {
    if (++this.#rounds > MAX_ROUNDS) exceed("The loops of an expression may run", MAX_ROUNDS, "rounds in all");
  }

  countElements(count: number): void {
    checkNewElements((this.made += count));
  }

  /** Of all that was made since `before`, no more than the result is still held. `own` are its own new elements. */
  settle(before: number, result: Value, own: number): void {
    const values = isContainer(result) ? summaryOf(result).values + 1 : 0;
    if (values > MAX_VALUES) exceed("A value may hold", MAX_VALUES, "values, where a repeated part counts each time");
    if (isMapping(result)) checkKeys(result.entries.size);
    checkCharacters(charactersIn(result));
    this.made = Math.min(this.made + own, before + values);
    checkNewElements(this.made);
  }
}

/** Gives undefined, and adds an error, when the work passes a limit. */
export function withinLimits<T>(range: SourceRange, diagnostics: Diagnostics, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    diagnostics.error("limit-exceeded", "Value is too large", error.message, range);
    return undefined;
  }
}
