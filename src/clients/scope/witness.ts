// A witness is an object that is read back with a value that its server made up. A name proves nothing, since a
// namesake has it too.
import { throwIfInterrupted } from "../../base/errors.js";
import { textAt } from "../../clouds/attributes.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { Provider, RemoteObject } from "../../providers/provider.js";
import type { StoredObject } from "../../state/state.js";
import { walk } from "../../values/inspect.js";
import type { BlockSchema } from "../../values/schema.js";
import { entryOf, isMapping, stringValue, type Value } from "../../values/value.js";
import { storedValue } from "../records.js";
import { batches, readBack } from "./read-back.js";

/** Attributes that are about the object itself. Others may hold an id or a hash that every server shares. */
const OWN =
  /^(?:id|[gu]?uid|arn|(?:unique|accessor)(?:_id)?|(?:creat(?:ed?|ion)_(?:at|on|date|time|timestamp))|created|time_created)$/;

/** A UUID that is not made from a name, a time to the millisecond, or a long run of letters and digits. */
const MADE_UP =
  /[\da-f]{8}-[\da-f]{4}-(?![35]...-[89ab])[\da-f]{4}-[\da-f]{4}-[\da-f]{12}|\d\d:\d\d:\d\d\.(?!0+(?!\d))\d{3,}|(?<![a-z\d])(?=(?:[a-z]*\d){2})[a-z\d]{16,}/gi;

/** As long as SHA-1 or SHA-256: most likely a hash of the arguments, which is the same everywhere. */
const HASH = /^(?:[\da-f]{40}|[\da-f]{64})$/i;
const MD5 = /^[\da-f]{32}$/i;

const NOT_FOUND = /not ?found|does not exist|\b404\b/i;

/** A shorter argument turns up in other text by chance. */
const SHORTEST_ARGUMENT = 4;

/** `token` is the part of the attribute's `text` that looks made up. Without one, a table vouches for all of it. */
type Candidate = Readonly<{ object: StoredObject; attribute: string; text: string; token?: string }>;

function argumentsOf(value: Value, { attributes, blocks }: BlockSchema): string[] {
  const given = [...attributes].flatMap(([name, { required, optional, computed }]) =>
    required || (optional && !(computed && name === "id")) ? name : [],
  );
  const texts: string[] = [];
  for (const part of [...given, ...blocks.keys()].flatMap((name) => entryOf(value, name) ?? [])) {
    walk(part, (one) => void (one.kind === "string" && texts.push(one.value.toLowerCase())));
  }
  return texts;
}

function isMadeFrom(token: string, given: readonly string[]): boolean {
  const decoded = Buffer.from(token, "base64").toString("latin1").toLowerCase();
  const lower = token.toLowerCase();
  return given.some(
    (text) =>
      text.includes(lower) || (text.length >= SHORTEST_ARGUMENT && (lower.includes(text) || decoded.includes(text))),
  );
}

function candidatesOf(provider: Provider, object: StoredObject): Candidate[] {
  const cloud = cloudOf(provider.source);
  const { type } = object.address;
  const schema = provider.schema.resource("managed", type);
  if (!schema) return [];
  const value = storedValue(object, schema);
  const given = argumentsOf(value, schema.block);
  // The ids of these clouds hold an account's, which a provider may swap for its own, so only the table can tell.
  if (cloud?.dimensions) {
    const text = textAt(value, "id") ?? "";
    const isMadeUp = cloud.inputs?.madeUpId?.test(text) && !given.includes(text.toLowerCase());
    return isMadeUp ? [{ object, attribute: "id", text }] : [];
  }
  return [...schema.block.attributes].flatMap(([attribute, { computed }]) => {
    const isOwn = OWN.test(attribute) || (attribute.endsWith("_id") && type.endsWith(`_${attribute.slice(0, -3)}`));
    const text = computed && isOwn ? textAt(value, attribute) : undefined;
    const token = text?.match(MADE_UP)?.find((one) => !HASH.test(one) && !isMadeFrom(one, given));
    return text && token ? { object, attribute, text, token } : [];
  });
}

/** The record with one character of the token changed. */
function altered({ attribute, text }: Candidate, token: string, { value, private: data }: RemoteObject): RemoteObject {
  const other = token.slice(0, -1) + (token.endsWith("0") ? "1" : "0");
  if (!isMapping(value)) return { value };
  const entries = new Map(value.entries).set(attribute, stringValue(text.replace(token, other)));
  return { value: { ...value, entries }, private: data };
}

/**
 * A provider may find an object by its name and hand the rest of the record back unread. So it is asked again with
 * the value changed: it must then find nothing, or put the value right. "Echoed" holds for the whole type.
 */
async function test(provider: Provider, candidate: Candidate): Promise<"witness" | "echoed" | "not read"> {
  const { object, attribute, text, token } = candidate;
  const { found } = await readBack(provider, object);
  if (!found || textAt(found, attribute) !== text) return "not read";
  if (token === undefined) return "witness";
  const again = await readBack(provider, object, (current) => altered(candidate, token, current));
  if (again.found?.kind === "null" || NOT_FOUND.test(again.error ?? "")) return "witness";
  return again.found && textAt(again.found, attribute) === text && !MD5.test(token) ? "witness" : "echoed";
}

export async function hasWitness(
  provider: Provider,
  objects: readonly StoredObject[],
  signal: AbortSignal,
): Promise<boolean> {
  const echoed = new Set<string>();
  const kindOf = ({ object, attribute }: Candidate): string => `${object.address.type} ${attribute}`;
  function* candidates(): Generator<Candidate> {
    for (const object of objects) yield* candidatesOf(provider, object).filter((one) => !echoed.has(kindOf(one)));
  }
  for (const batch of batches(candidates())) {
    throwIfInterrupted(signal);
    const results = await Promise.all(batch.map((candidate) => test(provider, candidate)));
    if (results.includes("witness")) return true;
    for (const [at, candidate] of batch.entries()) if (results[at] === "echoed") echoed.add(kindOf(candidate));
  }
  return false;
}
