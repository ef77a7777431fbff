import type { InstanceAddress } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import { append } from "../base/maps.js";
import { enclosingIds, isBackReference, normalizeId, ownIds } from "../clouds/rules/ids.js";
import { isKnownCloud } from "../clouds/rules/knowledge.js";
import type { BlockSchema } from "../values/schema.js";
import { entryOf, isMapping, isSequence, type Value } from "../values/value.js";

/** A managed object as it was before the plan. */
export type Existing = Readonly<{
  key: string;
  address: InstanceAddress;
  source: ProviderSource;
  block: BlockSchema | undefined;
  value: Value;
}>;

/** `path` names the attribute, and never holds a value or a map's key. */
export type Hold<T> = Readonly<{ held: T; path: string }>;

const ID_ATTRIBUTES = ["id", "arn", "self_link", "uri"];
const SHORTEST_ID = 8;
const LONGEST_ID = 2048;

/** Words and numbers turn up in attributes by chance. */
function looksLikeId(text: string): boolean {
  return text.length >= SHORTEST_ID && /\p{L}/u.test(text) && /[\d/:]/.test(text) && !/\s/.test(text);
}

function claimedIds({ source, address, value }: Existing): readonly string[] {
  if (isKnownCloud(source)) return ownIds(source, address.type, value);
  const ids: string[] = [];
  for (const name of ID_ATTRIBUTES) {
    const id = entryOf(value, name);
    if (id?.kind === "string" && looksLikeId(id.value)) ids.push(normalizeId(id.value));
  }
  return ids;
}

function isComputedOnly(block: BlockSchema | undefined, name: string): boolean {
  const attribute = block?.attributes.get(name);
  return attribute?.computed === true && !attribute.optional && !attribute.required;
}

/** Whether the object was given the id as an argument, as an association is. */
function borrows({ value, block }: Existing, id: string): boolean {
  if (!isMapping(value)) return false;
  for (const [name, item] of value.entries) {
    if (item.kind !== "string" || ID_ATTRIBUTES.includes(name) || isComputedOnly(block, name)) continue;
    if (normalizeId(item.value) === id) return true;
  }
  return false;
}

/** Which object each id belongs to, and so which objects a value holds. */
export class IdIndex<T extends Existing> {
  private readonly owners = new Map<string, T>();
  /** Most strings are too short to be worth looking up. */
  private shortest = Infinity;

  constructor(objects: Iterable<T>) {
    const shared = new Map<string, T[]>();
    for (const object of objects) {
      for (const id of claimedIds(object)) {
        this.shortest = Math.min(this.shortest, id.length);
        const earlier = this.owners.get(id);
        if (!earlier) this.owners.set(id, object);
        else if (earlier !== object) append(shared, id, object);
      }
    }
    // An id that several claim belongs to the one that did not borrow it, or else to none.
    for (const [id, others] of shared) {
      const claimants = [this.owners.get(id), ...others];
      const [owner, rival] = new Set(claimants.filter((object) => object && !borrows(object, id)));
      if (owner && !rival) this.owners.set(id, owner);
      else this.owners.delete(id);
    }
  }

  /** The object with this id, or the one that it is directly a part of. A stranger in our resource group is not ours. */
  find(text: string): T | undefined {
    const id = normalizeId(text);
    return this.owners.get(id) ?? this.owners.get(enclosingIds(id)[0] ?? id);
  }

  /** The other objects whose whole ids are among the holder's arguments, each once. */
  heldBy(holder: T, value: Value = holder.value): Hold<T>[] {
    let holds: Map<T, Hold<T>> | undefined;
    const names: string[] = [];
    const visit = (item: Value, block: BlockSchema | undefined, hidden: boolean): void => {
      if (item.kind === "string") {
        if (item.value.length < this.shortest || item.value.length > LONGEST_ID) return;
        const held = this.owners.get(normalizeId(item.value));
        if (!held || held === holder || holds?.has(held)) return;
        if (!isBackReference(holder.source, holder.address.type, names))
          (holds ??= new Map()).set(held, { held, path: names.join(".") });
        return;
      }
      const secret = hidden || item.marks !== 0;
      if (isSequence(item)) for (const element of item.items) visit(element, block, secret);
      else if (item.kind === "map") for (const element of item.entries.values()) visit(element, block, secret);
      else if (item.kind === "object") {
        for (const [name, part] of item.entries) {
          if (part.kind === "null" || isComputedOnly(block, name)) continue;
          if (names.length === 0 && name === "id") continue;
          // Without a schema, the names inside a sensitive object are part of the secret.
          const named = block !== undefined || !secret || names.length === 0;
          if (named) names.push(name);
          visit(part, (block?.blocks.get(name) ?? block?.attributes.get(name)?.nested)?.block, secret);
          if (named) names.pop();
        }
      }
    };
    if (this.owners.size > 0) visit(value, holder.block, false);
    return holds ? [...holds.values()] : [];
  }

  /** What the holder no longer holds once it has this value. An id that may still turn up in an unknown counts as dropped. */
  droppedBy(holder: T, after: Value): Hold<T>[] {
    const before = this.heldBy(holder);
    if (before.length === 0) return before;
    const stillHeld = new Set(this.heldBy(holder, after).map(({ held }) => held));
    return before.filter(({ held }) => !stillHeld.has(held));
  }
}
