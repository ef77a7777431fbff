import { Redactor } from "../diagnostics/redactor.js";
import { formatNumber } from "../values/number.js";
import { entryOf, isMapping, isSequence, type Value } from "../values/value.js";

/** Shorter numbers, such as ports and counts, would hide more of a message than they protect. */
const FEWEST_SECRET_DIGITS = 4;

/** Learns the secrets in the values that a run handles. */
export class Secrets extends Redactor {
  learn(value: Value, marked = false): void {
    const secret = marked || value.marks !== 0;
    if (isMapping(value)) for (const entry of value.entries.values()) this.learn(entry, secret);
    else if (isSequence(value)) for (const item of value.items) this.learn(item, secret);
    else if (secret && value.kind === "string") this.add(value.value);
    else if (secret && value.kind === "number") {
      const digits = formatNumber(value.value);
      if (digits.length >= FEWEST_SECRET_DIGITS) this.add(digits);
    }
  }

  /** The id to show beside an object's address. Providers often build ids from arguments, secret or not. */
  shownId(value: Value): string | undefined {
    const id = entryOf(value, "id") ?? entryOf(value, "name");
    if (id?.kind !== "string" || id.marks || value.marks) return undefined;
    if (!isMapping(value)) return id.value;
    const own = new Secrets();
    own.learn(value);
    return own.text(id.value);
  }
}
