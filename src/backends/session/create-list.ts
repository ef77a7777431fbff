import { isDeepStrictEqual } from "node:util";
import { formatInstance } from "../../addresses/instance.js";
import { getOrCreate } from "../../base/maps.js";
import type { SectionEdit } from "../../state/sections.js";
import { addCreates, createKey, type PlannedCreate, type UnknownCreate } from "../../state/unknown-creates.js";

/** The next creates that have not begun, in the order in which they are likely to. */
export type Foresight = (count: number) => Iterable<PlannedCreate>;

const FEWEST_AHEAD = 10;
/** How much the list grows when creates had to wait for a write that the run could not afford. */
const GROWTH = 4;

export type ListedCreate = {
  create: UnknownCreate;
  /** Calls that are waiting to be sent, or have no answer. With none, the create is only listed ahead. */
  calls: number;
  /** `stored` once every state that the backend may hold lists it. */
  stage: "new" | "writing" | "stored";
};

/**
 * The creates of this run that the stored state lists: those under way, and those that come next.
 * Each one listed ahead is a doubt after a kill, so there are about as many as the run starts between two writes.
 */
export class CreateList {
  private listed = new Map<string, ListedCreate>();
  private foresight: Foresight | undefined;
  private startedSinceWrite = 0;
  private ahead = FEWEST_AHEAD;

  constructor(
    private readonly run: string,
    private readonly isOccupied: (address: string) => boolean,
  ) {}

  /** Those that were sent, and have no answer. */
  get open(): UnknownCreate[] {
    return [...this.listed.values()].filter(({ calls }) => calls > 0).map(({ create }) => create);
  }

  /** Whether any is listed that is not under way. */
  get hasIdle(): boolean {
    return this.listed.size > this.open.length;
  }

  /** Whether the list ahead is one for a quick run, and should shrink if the run slows down. */
  get isLong(): boolean {
    return this.listed.size - this.open.length > FEWEST_AHEAD;
  }

  foresee(foresight: Foresight | undefined): void {
    this.foresight = foresight;
  }

  /** `refined` says that more arguments are known now than when the create was listed. */
  begin(create: PlannedCreate): { listed: ListedCreate; refined: boolean } {
    const listed = getOrCreate(this.listed, formatInstance(create.address), () => this.entryFor(create));
    const refined = !isDeepStrictEqual(listed.create.arguments, create.arguments);
    listed.create = { ...listed.create, ...create, replaces: this.isOccupied(formatInstance(create.address)) };
    listed.calls++;
    this.startedSinceWrite++;
    return { listed, refined };
  }

  /** An object accounts for the earlier tries too. A refusal accounts only for its own. */
  end(listed: ListedCreate, madeObject: boolean): void {
    listed.calls = madeObject ? 0 : Math.max(0, listed.calls - 1);
  }

  /** What the next write lists. Call `stored` once the backend has it. */
  take(isAffordable: boolean): { edit: SectionEdit; stored: () => void } {
    const kept = new Map([...this.listed].filter(([, { calls }]) => calls > 0));
    const ranOut = [...kept.values()].some(({ stage }) => stage === "new");
    const demand = Math.max(FEWEST_AHEAD, 2 * this.startedSinceWrite);
    this.ahead = ranOut && !isAffordable ? Math.max(demand, GROWTH * this.ahead) : demand;
    this.startedSinceWrite = 0;
    for (const create of this.foresight?.(this.ahead) ?? []) {
      const address = formatInstance(create.address);
      kept.set(address, this.listed.get(address) ?? this.entryFor(create));
    }
    this.listed = kept;
    const all = [...kept.values()];
    for (const listed of all) if (listed.stage === "new") listed.stage = "writing";
    return {
      edit: addCreates(all.map(({ create }) => create)),
      stored: () => all.forEach((listed) => (listed.stage = "stored")),
    };
  }

  private entryFor(create: PlannedCreate): ListedCreate {
    const address = formatInstance(create.address);
    const [key, since] = [createKey(address, this.run), new Date().toISOString()];
    return { create: { ...create, key, since, replaces: this.isOccupied(address) }, calls: 0, stage: "new" };
  }
}
