// Which other objects of a plan may free a delete that was refused.
import { append } from "../base/maps.js";
import type { Freeing } from "../clouds/relations.js";
import { byRelations, keysOf, relationsOf } from "../clouds/rules/relations.js";
import { priorObjects, type IndexedObject } from "./objects.js";
import type { Change, Plan } from "./plan.js";
import { containments, isSameProvider, removes, shieldedBy } from "./relations.js";

/** `takesAlong`: it is the refused object's container. */
export type Freer = Readonly<{ key: string; how: string; holdsNoData?: boolean; takesAlong?: boolean }>;

/** The container that an object may go with. Without `when`, it always does. */
type Along = Readonly<{ key: string; noun: string; when?: RegExp }>;

/** Nothing is indexed until the first question. */
export class Freers {
  #byRule: Map<Freeing, Map<string, IndexedObject[]>> | undefined;
  #along: Map<string, Along> | undefined;

  constructor(private readonly plan: Plan) {}

  of(change: Change, error: string): Freer[] {
    const pointedTo = (relationsOf(change.provider.source)?.frees ?? []).flatMap((rule) => {
      const all = rule.pointsTo(change.address.type, error).flatMap((key) => this.#freers(rule).get(key) ?? []);
      const near = all.filter(({ provider }) => isSameProvider(provider, change.provider));
      return (near.length > 0 ? near : all).map(({ key }) => ({ key, how: rule.how, holdsNoData: rule.holdsNoData }));
    });
    const along = this.#alongOf(change);
    if (!along?.when?.test(error)) return pointedTo;
    const how = `the refused object cannot go alone, and goes with its ${along.noun}`;
    return [...pointedTo, { key: along.key, how, takesAlong: true }];
  }

  /** The key of the container after whose delete nothing is left of this object. */
  containerOf(change: Change): string | undefined {
    return this.#alongOf(change)?.key;
  }

  #freers(rule: Freeing): ReadonlyMap<string, IndexedObject[]> {
    if (!this.#byRule) {
      this.#byRule = new Map();
      for (const [{ frees = [] }, own] of byRelations(priorObjects(this.plan))) {
        for (const each of frees) {
          const byKey = new Map<string, IndexedObject[]>();
          for (const prior of own) for (const key of keysOf(each.freers, prior)) append(byKey, key, prior);
          this.#byRule.set(each, byKey);
        }
      }
    }
    return this.#byRule.get(rule) ?? new Map();
  }

  #alongOf({ key, provider }: Change): Along | undefined {
    if (!relationsOf(provider.source)?.contains?.some((rule) => rule.shields ?? rule.cannotGoAlone)) return undefined;
    if (this.#along) return this.#along.get(key);
    this.#along = new Map();
    for (const group of containments(priorObjects(this.plan))) {
      const { noun, cannotGoAlone: when } = group.rule;
      for (const content of group.contents) {
        const isItsOwn = ({ change, provider: other }: IndexedObject): boolean =>
          removes(change) && isSameProvider(other, content.provider);
        const container = when ? group.containers.find(isItsOwn) : shieldedBy(group, content);
        if (container) this.#along.set(content.key, { key: container.key, noun, when });
      }
    }
    return this.#along.get(key);
  }
}
