// Finds, before the first delete, what a container's delete would take along.
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { settleAll } from "../../base/errors.js";
import { getOrCreate, groupBy } from "../../base/maps.js";
import { Lister } from "../../clients/queries.js";
import { isOneOf, textsAt } from "../../clouds/attributes.js";
import type { Inventory } from "../../clouds/relations.js";
import { inventoryOf, keysOf, relationsOf } from "../../clouds/rules/relations.js";
import { notListed, type Blocking } from "../../inventory/guards.js";
import { inWords } from "../../inventory/listing.js";
import { findStrangers, spellingOf, type Strangers, type TakenAlong } from "../../inventory/strangers.js";
import type { PriorReader } from "../../prior/reader.js";
import { priorObjects, type IndexedObject } from "../objects.js";
import { isDeleting, type Change, type Plan } from "../plan.js";
import { containments, findStranded, isSameService, removes, type Stranded } from "../relations.js";
import { markLeftAlive } from "./left-alive.js";

export type ContainerFinding = Readonly<{ reasons: readonly Blocking[]; takenAlong?: TakenAlong }>;

export type ContainerRequest = Readonly<{
  isUnprotected: (change: Change) => boolean;
  /** Whether an object has `prevent_destroy`, which lifting its container's guard does not lift. */
  isProtected: (object: IndexedObject) => Promise<boolean>;
}>;

const namesOf = (object: IndexedObject): string[] => {
  const { names, aliases } = relationsOf(object.source) ?? {};
  return [...keysOf(names, object), ...keysOf(aliases, object)].map(spellingOf(object.source));
};

class ContainerReview {
  readonly #listers = new Map<string, Promise<Lister>>();
  readonly #deleted = new Map<string, Promise<ReadonlySet<string>>>();
  #parts: ReadonlySet<string> | undefined;
  #contents: Map<IndexedObject, readonly IndexedObject[]> | undefined;

  constructor(
    private readonly reader: PriorReader,
    private readonly plan: Plan,
    private readonly priors: readonly IndexedObject[],
    private readonly request: ContainerRequest,
  ) {}

  async inspect(container: IndexedObject, change: Change, stranded: readonly Stranded[]): Promise<ContainerFinding> {
    const isLifted = this.request.isUnprotected(change);
    const staying = stranded.map(({ content }) => content);
    const inventory = change.unread === undefined ? inventoryOf(container) : undefined;
    const strangers = inventory && (await this.#strangers(container, inventory, staying));
    const shown = strangers?.items.map((name) => this.reader.context.secrets.text(name)) ?? [];
    const reasons = await this.#strandedReasons(staying, isLifted);
    const own = strangers?.own ?? [];
    if (isLifted) {
      const unlisted = strangers && (strangers.status !== "complete" || (inventory.counted && shown.length > 0));
      const foreign = [...staying.map(({ key }) => key), ...shown];
      const accepted = [...own, ...(strangers?.others ?? [])];
      return { reasons, takenAlong: { accepted, foreign, unlisted: unlisted || undefined } };
    }

    const found = strangers ? this.#strangerReasons(strangers, shown) : [];
    if (!inventory?.judgedLast) reasons.push(...found);
    else if (found.length > 0) {
      const detail =
        `${change.key}: ${found.map(({ reason }) => reason).join("; ")}.\n\n` +
        `If that is still so when all else in it is gone, it stays. To delete it with all that it holds, use -unprotect.`;
      this.reader.context.diagnostics.warn("not-empty", "A container may not be deleted", detail, change.range);
    }
    // A part that should have gone with its owner, such as a machine's disk, may have been left on purpose.
    const accepted = inventory?.judgedLast ? own.filter((name) => !this.#isPart(name)) : own;
    return { reasons, takenAlong: strangers && { accepted, foreign: [] } };
  }

  async #strandedReasons(staying: readonly IndexedObject[], isLifted: boolean): Promise<Blocking[]> {
    const held = isLifted ? await Promise.all(staying.map(this.request.isProtected)) : undefined;
    const keys = staying.filter((_, at) => held?.[at] ?? true).map(({ key }) => key);
    if (keys.length === 0) return [];
    const reason = `that would take along what ${isLifted ? "has prevent_destroy set" : "the plan keeps"}: ${inWords(keys)}`;
    return [{ reason, advice: "Delete those in the same plan, or keep what holds them." }];
  }

  #strangerReasons(strangers: Strangers, shown: readonly string[]): Blocking[] {
    const reasons: Blocking[] = [];
    if (shown.length > 0) {
      const reason = `it holds what this plan does not delete: ${inWords(shown)}`;
      reasons.push({ reason, advice: "Move or delete those, or import them." });
    }
    if (strangers.status === "failed") reasons.push(notListed(this.reader.context.secrets.text(strangers.error)));
    return reasons;
  }

  /** Those that stay in state are named by their addresses, so they are no strangers here. */
  async #strangers(
    container: IndexedObject,
    inventory: Inventory,
    staying: readonly IndexedObject[],
  ): Promise<Strangers> {
    const { provider, value } = container;
    const lister = await getOrCreate(
      this.#listers,
      formatProvider(provider),
      async () => new Lister(await this.reader.clients.before(provider), "with retries"),
    );
    const deleted = await getOrCreate(this.#deleted, formatProvider(provider), () => this.#deletedThrough(provider));
    const known = new Set([...staying.flatMap(namesOf), ...this.#declaredInline(container, inventory)]);
    const { counted } = inventory;
    const ourCount =
      counted && this.#contentsOf(container).filter((one) => isOneOf(counted.types, one.address.type)).length;
    return findStrangers({
      lister,
      inventory,
      container: value,
      ours: [deleted, known],
      itself: namesOf(container),
      ourCount,
    });
  }

  /**
   * A refresh adds other people's items to the record, so only the last record counts. Where the block is gone, nothing
   * shows that it declared any.
   */
  #declaredInline({ key, address, source, value }: IndexedObject, { inline }: Inventory): string[] {
    if (!inline || !this.reader.context.graph.givesArgument(address, inline.argument)) return [];
    const recorded = this.plan.drift.find((drift) => drift.key === key)?.before ?? value;
    return textsAt(recorded, inline.names).map(spellingOf(source));
  }

  /** Another kind of provider names its service in other ways, so its objects are taken to be in this one. */
  async #deletedThrough(provider: ProviderAddress): Promise<ReadonlySet<string>> {
    const relations = relationsOf(provider.source);
    const family = this.priors.filter(
      ({ source, change }) => relationsOf(source) === relations && change && isDeleting(change) && !change.leftAlive,
    );
    const names = new Set<string>();
    for (const objects of groupBy(family, (one) => formatProvider(one.provider)).values()) {
      const other = objects[0]?.provider ?? provider;
      if (other.source === provider.source && !(await isSameService(this.reader.clients, provider, other))) continue;
      for (const object of objects) for (const name of namesOf(object)) names.add(name);
    }
    return names;
  }

  #isPart(name: string): boolean {
    this.#parts ??= new Set(
      this.priors.flatMap((one) => keysOf(relationsOf(one.source)?.aliases, one).map(spellingOf(one.source))),
    );
    return this.#parts.has(name);
  }

  #contentsOf(container: IndexedObject): readonly IndexedObject[] {
    this.#contents ??= new Map(
      containments(this.priors).flatMap(({ containers, contents }) =>
        containers.map((one) => [one, contents] as const),
      ),
    );
    return this.#contents.get(container) ?? [];
  }
}

/** A container that another record keeps is not deleted: only this record is dropped. */
function withoutTwins(containers: readonly IndexedObject[]): IndexedObject[] {
  const nameOf = (one: IndexedObject): string => `${formatProvider(one.provider)} ${namesOf(one)[0] ?? one.key}`;
  const staying = new Set(containers.filter(({ change }) => !change || !isDeleting(change)).map(nameOf));
  return containers.filter((one) => !staying.has(nameOf(one)));
}

/** By the key of each container that the plan deletes. */
export async function inspectContainers(
  reader: PriorReader,
  plan: Plan,
  request: ContainerRequest,
): Promise<ReadonlyMap<string, ContainerFinding>> {
  const findings = new Map<string, ContainerFinding>();
  if (!plan.changes.some((change) => removes(change) && relationsOf(change.provider.source))) return findings;
  const priors = priorObjects({ ...plan, changes: markLeftAlive(plan.changes) });
  const stranded = groupBy(await findStranded(reader.clients, priors), ({ container }) => container);
  const review = new ContainerReview(reader, plan, priors, request);
  const containers = new Set([...withoutTwins(priors.filter((prior) => inventoryOf(prior))), ...stranded.keys()]);
  await settleAll(
    [...containers].map(async (container) => {
      const { key, change } = container;
      if (removes(change)) findings.set(key, await review.inspect(container, change, stranded.get(container) ?? []));
    }),
  );
  return findings;
}
