// Works out which stack needs which.
import { fail, type Diagnostics } from "../base/diagnostic.js";
import { components, reachable } from "../base/graphs.js";
import { getOrCreate } from "../base/maps.js";
import { IdIndex } from "../plan/ids.js";
import { entryOf } from "../values/value.js";
import type { OwnedObject, Survey, SurveyedStack } from "./survey.js";

function refuseCycle(stacks: readonly SurveyedStack[]): void {
  const loop = components(stacks, ({ needs }) => [...needs.keys()]).find(({ length }) => length > 1);
  if (!loop) return;
  const hops = loop.flatMap(({ name, needs }) =>
    [...needs].flatMap(([other, why]) => (loop.includes(other) ? `  ${name} needs ${other.name}: ${why}` : [])),
  );
  fail("cycle", "Cycle between stacks", `These read each other's state, so none can go first:\n${hops.join("\n")}`);
}

export function linkByRemoteState(surveys: readonly Survey[], diagnostics: Diagnostics): void {
  const byPlace = new Map(surveys.map(({ self }) => [self.place, self]));
  for (const { self, reads } of surveys) {
    for (const [address, places] of reads) {
      if (places.length === 0) {
        const detail = `${self.name}: whose state ${address} reads cannot be told until the stack has been applied once.`;
        diagnostics.warn("stack-order-unknown", "A stack's order may be incomplete", detail);
      }
      for (const needed of places.flatMap((place) => byPlace.get(place) ?? [])) {
        if (needed !== self) self.needs.set(needed, `${address} reads its state`);
      }
    }
  }
  refuseCycle(surveys.map(({ self }) => self));
}

/** `why` names the first of the `count` objects that attest it. */
type IdLink = { readonly from: SurveyedStack; readonly to: SurveyedStack; readonly why: string; count: number };

export function idLinks(objects: readonly OwnedObject[]): IdLink[] {
  const ids = new IdIndex(objects.filter(({ address }) => address.mode === "managed"));
  const links = new Map<string, IdLink>();
  const attest = (holder: OwnedObject, held: OwnedObject | undefined, how: string): void => {
    if (!held || held.owner === holder.owner) return;
    const [from, to] = [holder.owner, held.owner];
    const first = (): IdLink => ({ from, to, why: `${holder.key} ${how} ${held.key}`, count: 0 });
    getOrCreate(links, `${from.name}\0${to.name}`, first).count++;
  };
  for (const holder of objects) {
    const id = holder.address.mode === "data" ? entryOf(holder.value, "id") : undefined;
    if (id?.kind === "string") attest(holder, ids.find(id.value), "looks up its");
    for (const { held } of ids.heldBy(holder)) attest(holder, held, "holds the id of its");
  }
  return [...links.values()];
}

/** A link that would close a cycle gives no order, as within one stack. The best attested go in first. */
export function linkByHeldIds(surveys: readonly Survey[], diagnostics: Diagnostics): void {
  const links = idLinks(surveys.flatMap(({ objects }) => objects));
  for (const { from, to, why } of links.sort((a, b) => b.count - a.count)) {
    if (from.needs.has(to)) continue;
    if (reachable([to], ({ needs }) => needs.keys()).has(from)) {
      from.unorderedNeeds.add(to);
      const detail = `${from.name} needs ${to.name}: ${why}. But ${to.name} needs ${from.name} too, and so is torn down first.`;
      diagnostics.warn("stack-order-unknown", "Stacks need each other", detail);
    } else from.needs.set(to, why);
  }
}
