import { childrenOf, transform, walk } from "../values/inspect.js";
import { deepMarks, withMarks } from "../values/marks.js";
import { formatNumber } from "../values/number.js";
import { onceIfLarge } from "../values/summary.js";
import { entryOf, isContainer, isMapping, SENSITIVE, type MappingValue, type Value } from "../values/value.js";
import { SHORTEST_COPY } from "./encodings.js";
import { Redactor } from "./redactor.js";
import { SecretIndex } from "./secret-index.js";

/** Shorter numbers, such as ports and counts, would hide more of a message than they protect. */
const FEWEST_SECRET_DIGITS = 4;

const FIELD_NAME = /^[A-Za-z][a-z_]*$/;

type Found = (secret: string) => void;

function visitSecrets(value: Value, found: Found, marked = false): void {
  const secret = marked || value.marks !== 0;
  if (isContainer(value)) {
    if (secret) for (const child of childrenOf(value)) visitSecrets(child, found, true);
    else if (deepMarks(value)) for (const child of childrenOf(value)) visitSecretsOnce(child, found);
  } else if (secret && value.kind === "string") found(value.value);
  else if (secret && value.kind === "number") {
    const digits = formatNumber(value.value);
    if (digits.length >= FEWEST_SECRET_DIGITS) found(digits);
  }
}

/** One large value may go to every instance of a module. */
const visitSecretsOnce: (value: Value, found: Found) => void = onceIfLarge(visitSecrets);

/** Learns the secrets in the values that a run handles. */
export class Secrets extends Redactor {
  readonly #index = new SecretIndex();
  readonly #found: Found = (secret) => this.add(secret);

  override add(secret: string): void {
    super.add(secret);
    this.#index.add(secret);
  }

  /** Whether the text is a secret, or holds one as it is. */
  isIn(text: string): boolean {
    return this.#index.isIn(text);
  }

  learn(value: Value): void {
    visitSecretsOnce(value, this.#found);
  }
}

/** The secrets in the values that are long enough to be recognised elsewhere. */
export function copyableSecrets(values: readonly Value[]): string[] {
  const secrets: string[] = [];
  for (const value of values) visitSecrets(value, (secret) => secret.length >= SHORTEST_COPY && secrets.push(secret));
  return secrets;
}

/** A mapping's keys as one text, in a form that no other text has. */
function keysText({ entries }: MappingValue): string {
  return `\0${[...entries.keys()].sort().join("\0")}\0`;
}

/**
 * A secret that becomes a key marks its whole mapping, so any key of a marked mapping may be one. A key such as
 * `username` is common elsewhere, and is recognised only together with its fellows.
 */
export function copyableKeys(value: Value): string[] {
  const texts: string[] = [];
  const collect = (part: Value): void => {
    if (!isMapping(part)) return;
    const keys = [...part.entries.keys()].filter((key) => key.length >= SHORTEST_COPY);
    if (keys.length > 0) texts.push(keysText(part));
    for (const key of keys) if (!FIELD_NAME.test(key)) texts.push(key);
  };
  if (deepMarks(value) === 0) return texts;
  walk(value, (part) => {
    if (part.marks) walk(part, collect);
    return !part.marks;
  });
  return texts;
}

/** The text that a part of a value shows by itself: a string's, or a mapping's keys. */
export function ownText(part: Value): string | undefined {
  if (part.kind === "string") return part.value;
  return isMapping(part) ? keysText(part) : undefined;
}

/** Marks the parts of an object whose own text passes the test. The names of its attributes are no secret. */
export function markTexts(object: Value, isSecret: (text: string, part: Value) => boolean): Value {
  return transform(object, (part, path) => {
    const text = path.length > 0 ? ownText(part) : undefined;
    return text !== undefined && isSecret(text, part) ? withMarks(part, SENSITIVE) : part;
  });
}

/** Providers build ids and URLs from arguments, secret or not. This marks the texts that repeat a secret of the same object. */
export function withCopiesMarked(sides: readonly Value[]): readonly Value[] {
  const secrets = copyableSecrets(sides);
  if (secrets.length === 0) return sides;
  const index = new SecretIndex(secrets);
  // An object's keys may be the schema's, which would hide a whole block from a user whose password is "password".
  const repeatsOne = (text: string, { kind }: Value): boolean => kind !== "object" && index.isIn(text);
  return sides.map((side) => markTexts(side, repeatsOne));
}

/** The id to show beside an object's address, unless it is secret, or repeats a secret of its own or of the run's. */
export function shownId(value: Value, secrets?: Secrets): string | undefined {
  const id = entryOf(value, "id");
  if (id?.kind !== "string" || id.marks || value.marks || id.value === "") return undefined;
  if (id.value.length >= SHORTEST_COPY && secrets?.isIn(id.value)) return undefined;
  return copyableSecrets([value]).some((secret) => id.value.includes(secret)) ? undefined : id.value;
}
