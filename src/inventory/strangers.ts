// Tells, among what a container holds, the stack's own from what is someone else's.
import type { Listed, Lister } from "../clients/queries.js";
import type { Inventory, Item } from "../clouds/relations.js";
import { relationsOf } from "../clouds/rules/relations.js";
import { compareText } from "../values/text.js";
import type { Value } from "../values/value.js";

/** What a plan has agreed to lose with a container. Anything else that is there at its turn stops the delete. */
export type TakenAlong = Readonly<{
  /** The names of what was listed, and of what that belongs to. */
  accepted: readonly string[];
  /** Those that are not the stack's, as shown to the user, which only `-unprotect` lets go. */
  foreign: readonly string[];
  /** `-unprotect` also lets go what could not be listed by name. */
  unlisted?: boolean;
}>;

export type StrangersRequest = Readonly<{
  lister: Lister;
  inventory: Inventory;
  container: Value;
  /** Names in their one spelling. There are several sets so that a large one can serve every container. */
  ours: readonly ReadonlySet<string>[];
  /** The container's own names. To belong to it says nothing of whose an item is. */
  itself?: readonly string[];
  /** Where items can only be counted: how many are ours. */
  ourCount?: number;
}>;

/** The items are the strangers' names. `own` and `others` are the two sides' names in their one spelling. */
export type Strangers = Listed<string> & Readonly<{ own: readonly string[]; others: readonly string[] }>;

export function spellingOf(source: string): (name: string) => string {
  return relationsOf(source)?.normalize ?? ((name) => name);
}

/** Owners nest a few deep. A longer chain is a loop, and no proof of anything. */
const MOST_OWNERS = 16;

class Ownership {
  readonly own = new Set<string>();
  readonly #spell: (name: string) => string;
  readonly #listed = new Map<string, Item>();
  readonly #verdicts = new Map<Item, boolean>();

  constructor(
    private readonly request: StrangersRequest,
    items: readonly Item[],
  ) {
    this.#spell = spellingOf(request.lister.client.address.source);
    for (const item of items) for (const name of this.namesOf(item)) this.#listed.set(name, item);
  }

  namesOf({ name, aliases = [] }: Item): string[] {
    return [name, ...aliases].map(this.#spell);
  }

  async isOurs(item: Item, depth = 0): Promise<boolean> {
    const known = this.#verdicts.get(item);
    if (known !== undefined || depth > MOST_OWNERS) return known ?? false;
    const verdict =
      item.isExempt === true || this.#isPlanned(this.#spell(item.name)) || (await this.#isOwned(item, depth));
    this.#verdicts.set(item, verdict);
    if (verdict) for (const name of this.namesOf(item)) this.own.add(name);
    return verdict;
  }

  #isPlanned(name: string): boolean {
    const { ours, itself } = this.request;
    return !itself?.includes(name) && ours.some((names) => names.has(name));
  }

  async #isOwned({ belongsTo = [], owners = [] }: Item, depth: number): Promise<boolean> {
    for (const name of belongsTo) if (await this.#knows(name, depth)) return true;
    for (const { names, query } of owners) {
      const verdicts = await Promise.all(names.map((name) => this.#knows(name, depth)));
      if (verdicts.includes(true)) continue;
      if (verdicts.includes(false)) return false;
      const { status, items } = await this.request.lister.list([query]);
      // What has lost its owner is about to be collected anyway.
      if (status !== "complete" || (items[0] && !(await this.isOurs(items[0], depth + 1)))) return false;
    }
    return owners.length > 0;
  }

  /** Whether the object of this name is ours; undefined when it is neither in the plan nor in the listing. */
  async #knows(given: string, depth: number): Promise<boolean | undefined> {
    const name = this.#spell(given);
    if (this.#isPlanned(name)) {
      this.own.add(name);
      return true;
    }
    const listed = this.#listed.get(name);
    return listed && this.isOurs(listed, depth + 1);
  }
}

/** Results that have no names cannot be told from ours, so they are listed again without ours. */
async function listContents({ lister, inventory, container, ours }: StrangersRequest): Promise<Listed<Item>> {
  const listed = await lister.list(inventory.queries(container));
  const nameless = new Set(listed.items.flatMap(({ without }) => without ?? []));
  if (nameless.size === 0) return listed;
  const names = ours.flatMap((set) => [...set]);
  const rest = await lister.list([...nameless].map((without) => without(names)));
  const items = [...listed.items.filter(({ without }) => !without), ...new Set(rest.items)];
  return { ...(listed.status === "complete" ? rest : listed), items };
}

export async function findStrangers(request: StrangersRequest): Promise<Strangers> {
  const { inventory, ourCount = 0 } = request;
  const listed = await listContents(request);
  if (inventory.counted) {
    const count = listed.items.length - ourCount;
    const what = `${count} ${inventory.counted.what}${count === 1 ? "" : "s"}, which the provider cannot name`;
    return { ...listed, items: count > 0 ? [what] : [], own: [], others: [] };
  }

  const ownership = new Ownership(request, listed.items);
  const strangers: Item[] = [];
  for (const item of listed.items) if (!(await ownership.isOurs(item))) strangers.push(item);
  // A message names only the first few, so a deployment comes before its pods.
  const rank = ({ owners = [] }: Item): number => Number(owners.length > 0);
  strangers.sort((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
  return {
    ...listed,
    items: strangers.map(({ name }) => name),
    own: [...ownership.own].sort(),
    others: strangers.flatMap((item) => ownership.namesOf(item)),
  };
}
