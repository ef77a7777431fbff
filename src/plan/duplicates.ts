// Two records can stand for one live object: many creates overwrite, and an import may be written where a move was meant.
// Deleting it through one address would take it from the other.
import { formatProvider } from "../addresses/provider.js";
import { present } from "../base/diagnostic.js";
import { groupBy } from "../base/maps.js";
import { textAt } from "../clouds/attributes.js";
import { uniqueIdentity } from "../clouds/rules/ids.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import type { StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { entryOf, isMapping, isSequence, nullValue, unknownValue, type Value } from "../values/value.js";
import { priorObjects, type IndexedObject } from "./objects.js";
import { isDeleting, type Plan } from "./plan.js";

/** `of` is the record that stays. Without `isCertain`, they have one id and nothing tells them apart. */
export type Duplicate = Readonly<{ of: string; isCertain: boolean }>;

/** Ids such as a hash of the content can be shared by any number of objects. */
const MOST_COMPARED = 100;

/** An import leaves unset what a provider cannot read back, and switches such as `force_destroy` at their defaults. */
function contradict(a: Value, b: Value): boolean {
  const isUnset = (value: Value): boolean =>
    value.kind === "null" || value.kind === "bool" || (value.kind === "string" && value.value === "");
  if (isUnset(a) || isUnset(b)) return false;
  if (isSequence(a) && isSequence(b)) {
    const [shorter, longer] = a.items.length < b.items.length ? [a.items, b.items] : [b.items, a.items];
    return shorter.length > 0 && longer.some((item, at) => contradict(item, shorter[at] ?? unknownValue()));
  }
  if (!isMapping(a) || !isMapping(b)) return !identical(a, b);
  return [...a.entries].some(([name, part]) => contradict(part, entryOf(b, name) ?? nullValue()));
}

/** By the key of each change that would delete an object which another record keeps. */
export function duplicatesIn(plan: Plan): Map<string, Duplicate> {
  const duplicates = new Map<string, Duplicate>();
  const doomedCount = plan.changes.filter(isDeleting).length;
  if (doomedCount === 0 || (!plan.sweep && doomedCount === plan.priorState.objects.size)) return duplicates;
  const live = priorObjects(plan).filter(({ source }) => !livesOnlyInState(source));
  const isDoomed = ({ change }: IndexedObject): boolean => change !== undefined && isDeleting(change);
  const recordOf = ({ key, change }: IndexedObject): StoredObject =>
    present(change?.prior ?? plan.priorState.objects.get(key), "a prior record");

  /** Each of these names one object only. The same request to the same provider does too. */
  const namesOf = (object: IndexedObject): string[] => {
    const { provider, attributes, private: privateData } = recordOf(object);
    const { type } = object.address;
    const unique = uniqueIdentity(object.source, type, object.value);
    const whole = `${formatProvider(provider)} ${type} ${attributes} ${privateData}`;
    return [...(unique === undefined ? [] : [unique]), ...(idOf(object) === undefined ? [] : [whole])];
  };
  const idOf = (object: IndexedObject): string | undefined => {
    const id = textAt(object.value, "id");
    return id && `${formatProvider(recordOf(object).provider)} ${object.address.type} ${id}`;
  };

  const staying = live.filter((object) => !isDoomed(object));
  const byName = new Map(staying.flatMap((object) => namesOf(object).map((name) => [name, object] as const)));
  const byId = groupBy(staying, idOf);
  byId.delete(undefined);
  for (const object of staying.length > 0 ? live.filter(isDoomed) : []) {
    const [same] = namesOf(object).flatMap((name) => byName.get(name) ?? []);
    const alike = byId
      .get(idOf(object))
      ?.slice(0, MOST_COMPARED)
      .find(({ value }) => !contradict(object.value, value));
    const other = same ?? alike;
    if (other)
      duplicates.set(object.key, {
        of: other.key,
        isCertain: same !== undefined || other.change?.importing !== undefined,
      });
  }
  return duplicates;
}
