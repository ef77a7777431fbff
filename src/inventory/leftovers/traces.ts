// What state remembers of objects that have left it: enough to search for what they left, and to spare what was kept.
import { hash } from "node:crypto";
import { formatInstance } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { groupBy } from "../../base/maps.js";
import { storedValue } from "../../clients/records.js";
import { isOneOf } from "../../clouds/attributes.js";
import type { Leftovers, Sighting, Tags, Trail } from "../../clouds/leftovers.js";
import { heldIds, namesOf } from "../../clouds/rules/leftovers.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import { fieldOf, textField, textMapField, textsField } from "../../config/json.js";
import { parseProviderAddress } from "../../lang/parse-address.js";
import { copyableSecrets, shownId, withCopiesMarked } from "../../secrets/secrets.js";
import { setEntries, type Section, type SectionEdit } from "../../state/sections.js";
import type { StoredObject } from "../../state/state.js";
import { deepMarks, withMarks } from "../../values/marks.js";
import { fromPlain, toPlain } from "../../values/plain.js";
import { isMapping, isSequence, nullValue, objectValue, tupleValue, type Value } from "../../values/value.js";
import type { KeptObject } from "./report.js";

/** An object of the stack, as it is read. */
export type StackObject = Readonly<{
  record: Pick<StoredObject, "address" | "deposed" | "provider" | "identity">;
  value: Value;
}>;

/** An object that the stack deleted. */
export type Trace = Readonly<{
  address: string;
  type: string;
  provider: ProviderAddress;
  /** Where the provider was signed in, if that could be told. */
  place?: Tags;
  /** Only those that the tables read. None when one of them is secret. */
  attributes?: unknown;
  identity?: string;
  tags: Tags;
  /** It was found gone, so whatever has its id later is not known to be the stack's. */
  vanished?: boolean;
}>;

/** Objects that are not to be swept, by `namesOf`. What the stack only read gives way to a typed tag. */
export type Spared = Readonly<{
  address: string;
  type: string;
  id?: string;
  why: KeptObject["why"] | "read";
  names: readonly string[];
}>;

const REASONS: readonly Spared["why"][] = ["let-go", "skip-destroy", "final-snapshot", "read"];

export const TRACES: Section<Trace> = {
  name: "deleted",
  read(data) {
    const [address, type, provider] = ["address", "type", "provider"].map((name) => textField(data, name));
    if (address === undefined || type === undefined || provider === undefined) return undefined;
    return {
      address,
      type,
      provider: parseProviderAddress(provider),
      place: textMapField(data, "place"),
      attributes: fieldOf(data, "attributes"),
      identity: textField(data, "identity"),
      tags: textMapField(data, "tags") ?? {},
      vanished: fieldOf(data, "vanished") === true || undefined,
    };
  },
  write: ({ address, type, provider, place, attributes, identity, tags, vanished }) => ({
    ...{ address, type, provider: formatProvider(provider) },
    ...{ place, attributes, identity, tags, vanished },
  }),
};

export const SPARED: Section<Spared> = {
  name: "spared",
  read(data) {
    const [address, type, id] = ["address", "type", "id"].map((name) => textField(data, name));
    const why = REASONS.find((reason) => reason === textField(data, "why"));
    if (address === undefined || type === undefined || why === undefined) return undefined;
    return { address, type, id, why, names: textsField(data, "names") };
  },
};

export const digest = (...texts: readonly string[]): string =>
  hash("sha256", JSON.stringify(texts), "base64url").slice(0, 22);

/** An address can be used again for another object, so the key is made of what the object was. */
export const traceKey = ({ address, provider, attributes, identity }: Trace): string =>
  `${address} ${digest(formatProvider(provider), JSON.stringify([attributes, identity]))}`;

const sparedKey = ({ address, why, names }: Spared): string => `${address} ${digest(why, ...names)}`;

export function addSpared(spared: readonly Spared[]): SectionEdit {
  return setEntries(
    SPARED,
    spared.map((each) => [sparedKey(each), each]),
  );
}

/** The parts of a value that the paths lead to. */
function pruned(value: Value, paths: readonly (readonly string[])[]): Value {
  if (paths.some((path) => path.length === 0)) return value;
  if (isSequence(value)) return withMarks(tupleValue(value.items.map((item) => pruned(item, paths))), value.marks);
  if (!isMapping(value)) return nullValue();
  const parts = [...groupBy(paths, ([name = ""]) => name)].flatMap(([name, inner]) => {
    const child = value.entries.get(name);
    const rest = inner.map((path) => path.slice(1));
    return child && child.kind !== "null" ? [[name, pruned(child, rest)] as const] : [];
  });
  return withMarks(objectValue(parts), value.marks);
}

export const trailsFrom = (table: Leftovers, type: string): readonly Trail[] =>
  table.trails.filter(({ from }) => isOneOf(from, type));

/** Tags are only compared, so a digest of each value serves, and holds no secret. */
export const digestTags = (tags: Tags): Tags =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [key, digest(value)]));

/** Nothing for an object that can leave nothing that a search would find. */
export function traceOf({ record, value }: StackObject, table: Leftovers): Trace | undefined {
  const { address, provider } = record;
  const trails = trailsFrom(table, address.type);
  const identity = !table.again && table.types.includes(address.type) ? record.identity?.json : undefined;
  if (trails.length === 0 && identity === undefined && !table.again?.locate(address.type, value)) return undefined;

  const paths = [...(table.again?.reads ?? []), ...trails.flatMap(({ reads }) => reads)].map((path) => path.split("."));
  const [marked = value] = withCopiesMarked([value]);
  const attributes = pruned(marked, paths);
  const isSecret = deepMarks(attributes) !== 0 || copyableSecrets([value]).some((text) => identity?.includes(text));
  const known = isSecret ? {} : { attributes: toPlain(attributes), identity };
  const tags = digestTags(table.tagsOf(value));
  return { address: formatInstance(address), type: address.type, provider, ...known, tags };
}

/** Whether the trace is of any use once its object has gone. A container that has gone holds nothing. */
export function outlivesObject(trace: Trace, table: Leftovers): boolean {
  if (trace.attributes === undefined || (!trace.vanished && locateTrace(trace, table))) return true;
  const value = fromPlain(trace.attributes);
  return trailsFrom(table, trace.type).some(
    ({ evidence, queries }) => evidence !== "inside" && queries(value).length > 0,
  );
}

/** How a deleted object would be found if it were alive. */
export function locateTrace({ type, address, attributes, identity }: Trace, table: Leftovers): Sighting | undefined {
  if (identity !== undefined) return { types: [type], id: address, identity };
  return table.again?.locate(type, fromPlain(attributes));
}

/** Names are stored as digests, since an id can repeat a secret. */
export const digestNames = (names: readonly string[]): string[] => [...new Set(names)].map((name) => digest(name));

/** What an object that is kept holds is spared with it, such as an instance's volumes. */
export function sparedObject({ record, value }: StackObject, why: Exclude<Spared["why"], "final-snapshot">): Spared {
  const [{ source }, { type }] = [record.provider, record.address];
  const held = why === "read" ? [] : heldIds(source, type, value);
  const names = digestNames([...namesOf(source, type, value), ...held]);
  return { address: formatInstance(record.address), type, id: shownId(value), why, names };
}

export function sparedSnapshots({ record, value }: StackObject): Spared | undefined {
  const { type } = record.address;
  const names = digestNames(cloudOf(record.provider.source)?.leftovers?.finalSnapshots?.(type, value) ?? []);
  return names.length > 0 ? { address: formatInstance(record.address), type, why: "final-snapshot", names } : undefined;
}

/** For objects that a command takes out of state by hand. */
export function spareRecords(records: readonly StoredObject[]): SectionEdit {
  const spared = records.flatMap((record) => {
    const canBeFound = cloudOf(record.provider.source)?.leftovers !== undefined || record.identity !== undefined;
    return record.address.mode === "managed" && canBeFound
      ? sparedObject({ record, value: storedValue(record) }, "let-go")
      : [];
  });
  return addSpared(spared);
}
