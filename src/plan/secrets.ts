import { Redactor } from "../diagnostics/redactor.js";
import { transform } from "../values/inspect.js";
import { withMarks } from "../values/marks.js";
import { formatNumber } from "../values/number.js";
import { entryOf, isMapping, isSequence, SENSITIVE, type Value } from "../values/value.js";

/** Shorter numbers, such as ports and counts, would hide more of a message than they protect. */
const FEWEST_SECRET_DIGITS = 4;

/** A shorter secret turns up in other attributes by chance. */
export const SHORTEST_ECHO = 6;

function visitSecrets(value: Value, found: (secret: string) => void, marked = false): void {
  const secret = marked || value.marks !== 0;
  if (isMapping(value)) for (const entry of value.entries.values()) visitSecrets(entry, found, secret);
  else if (isSequence(value)) for (const item of value.items) visitSecrets(item, found, secret);
  else if (secret && value.kind === "string") found(value.value);
  else if (secret && value.kind === "number") {
    const digits = formatNumber(value.value);
    if (digits.length >= FEWEST_SECRET_DIGITS) found(digits);
  }
}

/** Learns the secrets in the values that a run handles. */
export class Secrets extends Redactor {
  learn(value: Value): void {
    visitSecrets(value, (secret) => this.add(secret));
  }
}

/** The secrets in the values that are long enough to be recognised elsewhere. */
export function echoable(values: readonly Value[]): string[] {
  const secrets: string[] = [];
  for (const value of values) visitSecrets(value, (secret) => secret.length >= SHORTEST_ECHO && secrets.push(secret));
  return secrets;
}

/** Marks the texts that pass the test. */
export function markTexts(value: Value, isSecret: (text: string) => boolean): Value {
  return transform(value, (part) =>
    part.kind === "string" && isSecret(part.value) ? withMarks(part, SENSITIVE) : part,
  );
}

/** Providers build ids and URLs from arguments, secret or not. This marks the texts that repeat a secret of the same object. */
export function withEchoesMarked(sides: readonly Value[]): readonly Value[] {
  const secrets = echoable(sides);
  if (secrets.length === 0) return sides;
  return sides.map((side) => markTexts(side, (text) => secrets.some((secret) => text.includes(secret))));
}

/** The id to show beside an object's address, unless it is secret or repeats a secret. */
export function shownId(value: Value): string | undefined {
  const id = entryOf(value, "id");
  if (id?.kind !== "string" || id.marks || value.marks || id.value === "") return undefined;
  return echoable([value]).some((secret) => id.value.includes(secret)) ? undefined : id.value;
}
