// Compares earlier states with today's, by what each object is and not by its address.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { objectKey } from "../addresses/instance.js";
import { shortSource } from "../addresses/provider.js";
import { getOrCreate, groupBy } from "../base/maps.js";
import { storedValue } from "../clients/records.js";
import { scopeKey, SCOPES, type ScopeRecord } from "../clients/scope/record.js";
import { uniqueIdentity } from "../clouds/rules/ids.js";
import { livesOnlyInState, needsWitness } from "../clouds/rules/knowledge.js";
import { isLocators, locatorsOf, lostItsName } from "../state/history/locators.js";
import { entriesOf, putEntries, setEntries, type Section, type SectionEdit } from "../state/sections.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import { valueToJson } from "../values/json.js";
import { unmarkDeep } from "../values/marks.js";
import { entryOf } from "../values/value.js";

export type Earlier = Readonly<{ name: string; state: State }>;

/** The object has a key that is free in today's state. `isNameless` when its record lacks a name that was secret. */
export type Forgotten = Readonly<{ object: StoredObject; foundIn: string; isNameless?: boolean }>;

export function identityOf(object: StoredObject): string {
  const { provider, address } = object;
  const value = unmarkDeep(storedValue(object));
  const id = entryOf(value, "id");
  const own =
    uniqueIdentity(provider.source, address.type, value) ?? (id?.kind === "string" ? id.value : valueToJson(value));
  return `${shortSource(provider.source)} ${address.type} ${own}`;
}

const isLive = ({ address, provider }: StoredObject): boolean =>
  address.mode === "managed" && !livesOnlyInState(provider.source);

function byIdentity(state: State): Map<string, StoredObject[]> {
  return groupBy([...state.objects.values()].filter(isLive), identityOf);
}

/** Some ids repeat, such as a hash of the content. So objects are paired by address, then by value, then as they come. */
function unmatched(earlier: readonly StoredObject[], later: readonly StoredObject[]): readonly StoredObject[] {
  const likenesses = [
    ({ address }: StoredObject): string => objectKey(address),
    (object: StoredObject): string => valueToJson(unmarkDeep(storedValue(object))),
  ];
  let [lost, spare] = [earlier, later];
  for (const likeness of likenesses) {
    const partners = groupBy(lost.length > 0 ? spare : [], likeness);
    lost = lost.filter((object) => !partners.get(likeness(object))?.pop());
    spare = [...partners.values()].flat();
  }
  return lost.slice(spare.length);
}

/** `earlier` is newest first, so each object comes with its last record. */
export function forgottenObjects(today: State, earlier: readonly Earlier[]): Forgotten[] {
  // A record that the history has cut down can be compared only with others that are.
  const cutsDown = earlier.some(({ state }) => isLocators(state));
  const comparable = (state: State): State => (cutsDown && !isLocators(state) ? locatorsOf(state) : state);
  const now = comparable(today);
  const known = byIdentity(now);
  const taken = new Set(today.objects.keys());
  const forgotten: Forgotten[] = [];
  for (const { name, state } of earlier) {
    for (const [identity, group] of byIdentity(comparable(state))) {
      const accounted = getOrCreate(known, identity, () => []);
      for (const missing of unmatched(group, accounted)) {
        const key = keyOf(missing);
        const isNameless = lostItsName(state, key);
        // Without its name, an object is known only by its address.
        if (today.objects.has(key) && (isNameless || lostItsName(now, key))) continue;
        const deposed = taken.has(key)
          ? createHash("sha256").update(identity).digest("hex").slice(0, 8)
          : missing.deposed;
        const object = { ...(state.objects.get(key) ?? missing), deposed };
        taken.add(keyOf(object));
        accounted.push(missing);
        forgotten.push({ object, foundIn: name, isNameless });
      }
    }
  }
  return forgotten;
}

/** Where the forgotten objects were: today's record may be of the very place that lost them. None where states differ. */
function scopesOf(forgotten: readonly Forgotten[], earlier: readonly Earlier[]): Map<string, ScopeRecord | undefined> {
  const recorded = new Map(earlier.map(({ name, state }) => [name, entriesOf(state, SCOPES)]));
  const scopes = new Map<string, ScopeRecord | undefined>();
  for (const { object, foundIn } of forgotten) {
    const key = scopeKey(object.provider);
    const record = recorded.get(foundIn)?.get(key);
    if (!scopes.has(key)) scopes.set(key, record);
    else if (!isDeepStrictEqual(scopes.get(key)?.inputs, record?.inputs)) scopes.set(key, undefined);
  }
  return scopes;
}

/** Today's objects that are no witness for the forgotten ones, since they were made later and perhaps elsewhere. */
export function madeSince(today: State, forgotten: readonly Forgotten[], earlier: readonly Earlier[]): StoredObject[] {
  const asked = forgotten.filter(({ object }) => needsWitness(object.provider.source));
  return earlier.flatMap(({ name, state }) => {
    const providers = new Set(
      asked.flatMap(({ object, foundIn }) => (foundIn === name ? scopeKey(object.provider) : [])),
    );
    if (providers.size === 0) return [];
    const then = byIdentity(state);
    return [...today.objects.values()].filter(
      (one) => providers.has(scopeKey(one.provider)) && !then.has(identityOf(one)),
    );
  });
}

/** Today's state with the objects put back, and with what else their providers' settings and scope checks may need. */
export function withForgotten(today: State, forgotten: readonly Forgotten[], earlier: readonly Earlier[]): State {
  const state = today.clone();
  for (const { object } of forgotten) state.put(object);
  putEntries(state, SCOPES, scopesOf(forgotten, earlier));
  for (const [key, object] of earlier.flatMap((one) => [...one.state.objects])) {
    if (!isLive(object) && !state.objects.has(key)) state.put(object);
  }
  return state;
}

/** What was taken out of state on purpose. It is kept with the state, so that `leaks` knows it on any machine. */
const RELEASED: Section<true> = { name: "released", read: (data) => data === true || undefined };

/** Some ids repeat, so the address counts too. An id may hold a secret, so only a digest is kept. */
function digestOf(object: StoredObject): string {
  return createHash("sha256")
    .update(`${objectKey(object.address)} ${identityOf(object)}`)
    .digest("hex")
    .slice(0, 24);
}

export function markReleased(objects: readonly StoredObject[], released: boolean): SectionEdit {
  const entries = objects.filter(isLive).map((object) => [digestOf(object), released || undefined] as const);
  return setEntries(RELEASED, entries);
}

export function wasReleased({ sections }: State, object: StoredObject): boolean {
  return sections.get(RELEASED.name)?.has(digestOf(object)) === true;
}
