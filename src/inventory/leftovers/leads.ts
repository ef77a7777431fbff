// Follows each piece of evidence through one provider, to the live objects that it points at.
import { formatInstance } from "../../addresses/instance.js";
import type { Query, Sighting, Tags, Trail } from "../../clouds/leftovers.js";
import { normalizeId } from "../../clouds/rules/ids.js";
import { namesOf } from "../../clouds/rules/leftovers.js";
import { formatTags, hasTags } from "../../clouds/rules/tags.js";
import type { UnknownCreate } from "../../state/unknown-creates.js";
import { fromPlain } from "../../values/plain.js";
import { nullValue, type Value } from "../../values/value.js";
import type { Examined, Finder, Miss } from "./finder.js";
import { isTelling, matchCreate, queryForCreate, type Match } from "./matching.js";
import { placeConflict } from "./place.js";
import type { Evidence, NotSearched } from "./report.js";
import { locateTrace, trailsFrom, type Trace } from "./traces.js";

/** An object of the stack that may have left something behind. */
export type Owner = Readonly<{
  trace: Trace;
  /** `going`: the plan deletes it. `surviving`: its delete failed. */
  status: "going" | "surviving" | "deleted";
  /** Its key in state, while it is there. */
  key?: string;
  /** Whether an earlier command stored it, so that the sign-in may have changed since. */
  isStored: boolean;
}>;

/** A reason to take an object for the stack's. */
export type Lead = Readonly<{
  evidence: Evidence;
  owner?: Owner;
  trail?: Trail;
  create?: UnknownCreate;
  /** Why it is too weak to delete by. */
  doubt?: string;
}>;

export type Candidate = Readonly<{
  sighting: Sighting;
  /** Nothing for an object that could not be read. */
  read?: Extract<Examined, { kind: "alive" }>;
  tags: Tags;
  lead: Lead;
}>;

export type LeadRequest = Readonly<{
  finder: Finder;
  place: Tags | undefined;
  /** Whether the provider is known to be signed in where the objects in state are. */
  isProved: boolean;
  /** Whether an object is in state, and so no leftover. */
  isInState: (names: readonly string[]) => boolean;
}>;

export class Leads {
  readonly candidates: Candidate[] = [];
  readonly searched = new Set<string>();
  readonly notSearched: NotSearched[] = [];
  /** The owners for which some search did not finish. */
  readonly unfinished = new Set<Owner>();
  /** The creates that are now known to have made nothing that state lacks. */
  readonly absent: UnknownCreate[] = [];

  constructor(private readonly request: LeadRequest) {}

  async followOwner(owner: Owner): Promise<void> {
    const { finder, place } = this.request;
    const { trace, status, isStored } = owner;
    const skip = (error: string, isLimit: boolean): void =>
      this.miss(`what ${trace.address} left`, { error, isLimit }, owner);
    if (trace.attributes === undefined) return skip("its name is a secret, which rewild does not keep", true);
    const conflict = trace.place && place && placeConflict(trace.place, place);
    if (conflict) {
      this.unfinished.add(owner);
      return skip(conflict, true);
    }
    const doubt = isStored && !(trace.place && place) ? ELSEWHERE : undefined;

    const self = status === "deleted" ? locateTrace(trace, finder.table) : undefined;
    if (self) {
      const lead: Lead = { evidence: { kind: "alive-again", of: trace.address }, owner, doubt };
      const query: Query = { kind: "import", finds: trace.type, object: self };
      if (!trace.vanished) await this.follow(query, lead, "objects that were deleted");
      const now = await finder.examine(self);
      if (now.kind === "failed" && trace.vanished) skip(now.error, now.isLimit ?? false);
      // What bears the name of a live object is that object's.
      if (now.kind !== "gone") return;
    }
    const value = fromPlain(trace.attributes);
    const applies = ({ evidence }: Trail): boolean => status !== (evidence === "inside" ? "deleted" : "surviving");
    const searches = trailsFrom(finder.table, trace.type)
      .filter(applies)
      .flatMap((trail) => {
        const lead: Lead = { evidence: { kind: trail.evidence, of: trace.address }, owner, trail, doubt };
        const confirms = (tags: Tags): boolean => trail.confirms?.(tags, value) ?? true;
        return trail.queries(value).map((query) => this.follow(query, lead, TRAILS[trail.evidence], confirms));
      });
    await Promise.all(searches);
  }

  async followTags(wanted: Tags): Promise<void> {
    const { table } = this.request.finder;
    const lead: Lead = { evidence: { kind: "tag", of: formatTags(wanted) } };
    const queries = table.byTags(wanted);
    if (queries.length === 0) {
      this.miss(`objects tagged ${formatTags(wanted)}`, { error: "it lists nothing by such a tag", isLimit: true });
    }
    const matches = (tags: Tags): boolean => hasTags(tags, wanted);
    await Promise.all(queries.map((query) => this.follow(query, lead, `${query.finds} by tag`, matches)));
  }

  async followCreate(create: UnknownCreate): Promise<void> {
    const { finder, place, isProved } = this.request;
    const of = formatInstance(create.address);
    const what = `the object of the unanswered create of ${of}`;
    const conflict = create.place && place && placeConflict(create.place, place);
    if (conflict) return this.miss(what, { error: conflict });
    const isHere = isProved || (create.place !== undefined && place !== undefined);
    const query = queryForCreate(finder, create, place ?? {});
    if (!query) return this.miss(what, { error: `the provider cannot list ${create.address.type}`, isLimit: true });

    const matchOf = (value: Value): Match => matchCreate(create, value, finder.table);
    const lead: Lead = { evidence: { kind: "create", of }, create };
    const { found, miss } = await this.find(
      query,
      lead,
      (value) => query.kind === "import" || matchOf(value) !== "other",
    );
    const same = found.filter(({ read }) => read && matchOf(read.object.value) === "same");
    const doubt = doubtOfMatch(create, same.length, isHere, miss === undefined);
    for (const each of same.length > 0 ? same : found) this.candidates.push({ ...each, lead: { ...lead, doubt } });

    if (miss) return this.miss(what, miss);
    if (found.length === 0 && !isHere) return this.miss(what, { error: ELSEWHERE, isLimit: true });
    this.searched.add("creates of unknown outcome");
    if (found.length === 0) this.absent.push(create);
  }

  miss(what: string, { error, isLimit }: Miss, owner?: Owner): void {
    this.notSearched.push({ what, why: error, failed: !isLimit });
    if (owner && !isLimit) this.unfinished.add(owner);
  }

  private async follow(query: Query, lead: Lead, label: string, matches?: (tags: Tags) => boolean): Promise<void> {
    const { table } = this.request.finder;
    const { found, miss } = await this.find(query, lead, (value, listed) => {
      return matches?.({ ...listed, ...table.tagsOf(value) }) ?? true;
    });
    for (const candidate of found) this.candidates.push(candidate);
    if (!miss) this.searched.add(label);
    else this.miss(lead.owner ? `${query.finds} of ${lead.evidence.of}` : label, miss, lead.owner);
  }

  /** Only an object that was read counts as alive or gone. A listed one that cannot be read is named as such. */
  private async find(query: Query, lead: Lead, wanted: (value: Value, listed?: Tags) => boolean): Promise<Found> {
    const { finder, isInState } = this.request;
    const { source } = finder.client.address;
    const { objects, miss } = await finder.run(query, wanted);
    const misses = miss ? [miss] : [];
    const examine = async (sighting: Sighting): Promise<Candidate[]> => {
      const { tags: listed, types, id } = sighting;
      if (isInState([normalizeId(id)])) return [];
      const unread = (doubt: string): Candidate[] => [{ sighting, tags: listed ?? {}, lead: { ...lead, doubt } }];
      if (types.length === 0)
        return wanted(nullValue(), listed) ? unread("rewild cannot delete this kind of object") : [];

      const read = await finder.examine(sighting);
      if (read.kind === "gone") return [];
      if (read.kind === "failed") {
        if (query.kind !== "import" && !lead.create) return unread(`it could not be read: ${read.error}`);
        misses.push(read);
        return [];
      }
      const { value } = read.object;
      if (isInState(namesOf(source, read.type, value)) || !wanted(value, listed)) return [];
      return [{ sighting, read, tags: { ...listed, ...finder.table.tagsOf(value) }, lead }];
    };
    return { found: (await Promise.all(objects.map(examine))).flat(), miss: misses[0] };
  }
}

type Found = Readonly<{ found: readonly Candidate[]; miss?: Miss }>;

const ELSEWHERE = "the provider cannot be shown to be signed in where the stack was";

const TRAILS: Readonly<Record<Trail["evidence"], string>> = {
  derived: "names that services derive",
  made: "data that objects leave",
  cluster: "what is tagged for a cluster",
  inside: "the insides of containers",
};

function doubtOfMatch(create: UnknownCreate, matches: number, isHere: boolean, isWhole: boolean): string | undefined {
  if (matches === 0) return "it matches only some of the arguments";
  if (matches > 1) return `it is one of ${matches} that match`;
  if (!isWhole) return "others may match too";
  if (create.isVague || !isTelling(create.arguments)) return "the arguments say too little to tell it from another's";
  return isHere ? undefined : ELSEWHERE;
}
