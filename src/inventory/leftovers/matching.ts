// Whether a live object is the one that a create of unknown outcome asked for.
import { isDeepStrictEqual } from "node:util";
import { formatInstance } from "../../addresses/instance.js";
import { textsAt } from "../../clouds/attributes.js";
import type { Leftovers, Query, Tags } from "../../clouds/leftovers.js";
import { hasTags } from "../../clouds/rules/tags.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import { fieldOf, isRecord, parseJson } from "../../config/json.js";
import type { UnknownCreate } from "../../state/unknown-creates.js";
import { fromPlain, toPlain } from "../../values/plain.js";
import type { BlockSchema } from "../../values/schema.js";
import type { Value } from "../../values/value.js";
import type { Finder } from "./finder.js";

/** `near`: it differs in a way that the cloud or the provider may have brought about. */
export type Match = "same" | "near" | "other";

/** Arguments that tell one object from its fellows. Others, such as a size, are shared by chance. */
const NAME = /^(?:name|bucket|identifier|title|\w+_(?:name|identifier))$/;
const TELLING = /cidr|^description$|_ids?$/;
const TAGS = new Set(["tags", "tags_all", "labels"]);

export const isNameOrTags = (name: string): boolean => NAME.test(name) || TAGS.has(name) || name === "metadata";

function isEmpty(data: unknown): boolean {
  return typeof data === "object" && data !== null ? Object.values(data).every(isEmpty) : !data;
}

/** Whether the object has all that was asked for. What it has besides, the cloud filled in. */
function covers(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items: readonly unknown[] = Array.isArray(actual) ? actual : [];
    return wanted.every((part) => items.some((item) => covers(item, part)));
  }
  if (isRecord(wanted)) {
    return Object.entries(wanted).every(([name, part]) => isEmpty(part) || covers(fieldOf(actual, name), part));
  }
  if (typeof wanted !== "string" || typeof actual !== "string" || actual === wanted) return actual === wanted;
  // Clouds lay out a JSON document anew.
  const document = parseJson(wanted);
  return isRecord(document) && isDeepStrictEqual(document, parseJson(actual));
}

const CREATED = ["create_date", "create_time", "created_at", "created_date", "creation_date", "creation_time"];
/** This machine's clock and the cloud's may differ by this much. */
const CLOCK_SKEW_MS = 15 * 60_000;

/** An object that is older than the create is a namesake, which would have made the create fail. */
function isOlder(value: Value, since: string | undefined): boolean {
  const times = CREATED.flatMap((name) => textsAt(value, name)).filter((text) => /^\d{4}-\d\d-\d\dT/.test(text));
  return since !== undefined && times.some((text) => Date.parse(text) < Date.parse(since) - CLOCK_SKEW_MS);
}

export function matchCreate(
  { arguments: given, since, isVague }: UnknownCreate,
  value: Value,
  table: Leftovers,
): Match {
  if (isOlder(value, since)) return "other";
  const actual = toPlain(value);
  const asked = Object.entries(given).filter(([name, part]) => !TAGS.has(name) && (part === false || !isEmpty(part)));
  const unlike = asked.filter(([name, part]) => {
    const found = fieldOf(actual, name);
    // Providers set switches in a second request, and keep some arguments to themselves.
    const isUnset = isEmpty(found) && !NAME.test(name) && !TELLING.test(name);
    return !isUnset && !covers(found, part);
  });
  const [wanted, tags] = [table.tagsOf(fromPlain(given)), table.tagsOf(value)];
  const hasSameTags = hasTags(tags, wanted) && (isVague === true || hasTags(wanted, tags));
  if (unlike.length === 0 && hasSameTags) return "same";

  const isNamesake = asked.some(([name]) => NAME.test(name)) && !unlike.some(([name]) => NAME.test(name));
  return isNamesake || (hasSameTags && unlike.every(([, part]) => typeof part === "object")) ? "near" : "other";
}

/** Whether the arguments say enough that a neighbour's object would not match by chance. */
export function isTelling(given: Readonly<Record<string, unknown>>): boolean {
  const tells = (name: string): boolean => NAME.test(name) || TELLING.test(name) || ["tags", "metadata"].includes(name);
  return Object.entries(given).some(([name, part]) => tells(name) && !isEmpty(part));
}

function identityIn(given: Readonly<Record<string, unknown>>, block: BlockSchema): string | undefined {
  const names = [...block.attributes.keys()];
  const isKnown = names.every((name) => !block.attributes.get(name)?.required || typeof given[name] === "string");
  return isKnown ? JSON.stringify(Object.fromEntries(names.map((name) => [name, given[name] ?? null]))) : undefined;
}

/** The cheapest query that is sure to find the object if it exists. */
export function queryForCreate(finder: Finder, create: UnknownCreate, place: Tags): Query | undefined {
  const { table, schema, client } = finder;
  const { type: finds } = create.address;
  const planned = fromPlain(create.arguments);
  const identityBlock = schema.identity(finds)?.block;
  const identity = identityBlock && identityIn(create.arguments, identityBlock);
  const byIdentity =
    identity === undefined ? undefined : { types: [finds], id: formatInstance(create.address), identity };
  const object = table.madeBy?.(finds, planned, place) ?? byIdentity;
  if (object) return { kind: "import", finds, object };

  const listing = schema.list(finds)?.block;
  if (!listing) return table.ofType?.(finds, planned);
  const inherited = cloudOf(client.address.source)?.lookupsInherit ?? [];
  const names = [...listing.attributes].filter(([name, { required }]) => required || inherited.includes(name));
  return { kind: "list", finds, arguments: Object.fromEntries(names.map(([name]) => [name, create.arguments[name]])) };
}
