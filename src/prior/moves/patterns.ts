import type { InstanceKey, ResourceName } from "../../addresses/instance.js";
import { getOrCreate } from "../../base/maps.js";

/** Stands for every key. */
export const ANY = Symbol("any key");

/** A module call or a resource. `name` is as an address spells it, and `resource` is set on a resource's step. */
export type Step = Readonly<{ name: string; key: InstanceKey | typeof ANY; resource?: ResourceName }>;

export type Pattern = readonly Step[];

type Branch<T> = { values: T[]; next: Map<string, Map<Step["key"], Branch<T>>> };

const newBranch = <T>(): Branch<T> => ({ values: [], next: new Map() });

/** Finds the patterns that overlap another without trying them all. */
export class PatternIndex<T> {
  private readonly root = newBranch<T>();

  add(pattern: Pattern, value: T): void {
    let branch = this.root;
    for (const { name, key } of pattern) {
      const byKey = getOrCreate(branch.next, name, () => new Map());
      branch = getOrCreate(byKey, key, newBranch<T>);
    }
    branch.values.push(value);
  }

  /** `same` can name what the pattern names. `around` can name a module that it is in. */
  find(pattern: Pattern): { same: T[]; around: T[] } {
    let around: T[] = [];
    let branches = [this.root];
    for (const { name, key } of pattern) {
      around = around.concat(branches.flatMap(({ values }) => values));
      branches = branches.flatMap(({ next }) => {
        const byKey = next.get(name);
        if (!byKey) return [];
        return key === ANY ? [...byKey.values()] : [byKey.get(key) ?? [], byKey.get(ANY) ?? []].flat();
      });
    }
    return { same: branches.flatMap(({ values }) => values), around };
  }
}
