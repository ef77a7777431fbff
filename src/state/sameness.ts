// Whether two records, or two whole states, say the same, however their JSON is laid out.
import { createHash } from "node:crypto";
import { formatInstance } from "../addresses/instance.js";
import { isRecord, parseJson, textField } from "../config/json.js";
import { compareText } from "../values/text.js";
import type { StateEdit } from "./edit.js";
import { encodeState } from "./format.js";
import { keyOf, type State, type StoredObject } from "./state.js";

function withSortedKeys(_key: string, data: unknown): unknown {
  return isRecord(data) ? Object.fromEntries(Object.entries(data).sort(([a], [b]) => compareText(a, b))) : data;
}

const canonical = (json: string): string => JSON.stringify(parseJson(json), withSortedKeys);

/** The same after a server has changed the spacing, the escapes or the order of keys. It costs a full parse. */
export function digestOf(state: State): string {
  return createHash("sha256")
    .update(canonical(encodeState(state).toString()))
    .digest("hex");
}

export function storedId({ attributes, attributesFlat }: StoredObject): string | undefined {
  return (attributes === undefined ? attributesFlat?.id : textField(parseJson(attributes), "id")) || undefined;
}

const wholeText = ({ address, attributes, attributesFlat }: StoredObject): string =>
  `${address.type} ${canonical(attributes ?? JSON.stringify(attributesFlat))}`;

/**
 * Two records that share one of these are of one object: one that has moved, or one that has changed where it is.
 * An id alone is not enough, since ids repeat across accounts, and some types have the same one in every object.
 */
function fingerprints(object: StoredObject): string[] {
  const id = storedId(object);
  return id ? [wholeText(object), `${formatInstance(object.address)} ${id}`] : [wholeText(object)];
}

/** Those of these objects that are managed, and that `state` has no record of. */
export function missingFrom(state: State, objects: Iterable<StoredObject>): StoredObject[] {
  const managed = [...objects].filter(({ address }) => address.mode === "managed");
  if (managed.length === 0) return [];
  const held = new Set([...state.objects.values()].flatMap(fingerprints));
  return managed.filter((object) => !fingerprints(object).some((one) => held.has(one)));
}

/** The managed objects that an edit brings to a vacant address from outside state, as opposed to moving them there. */
export function newcomers(state: State, { remove = [], put = [] }: StateEdit): StoredObject[] {
  const added = put.filter((one) => one.address.mode === "managed" && !one.deposed && !state.objects.has(keyOf(one)));
  if (added.length === 0) return added;
  const nameOf = (object: StoredObject): string => storedId(object) ?? wholeText(object);
  const removed = new Set(remove.flatMap((key) => state.objects.get(key) ?? []).map(nameOf));
  return added.filter((object) => !removed.has(nameOf(object)));
}
