// One look at the cloud for what a stack has outside its state. It finds, and never deletes.
import { objectKey } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { textAt } from "../../clouds/attributes.js";
import type { Sighting, Tags } from "../../clouds/leftovers.js";
import { asImported, heldIds, namesOf, partsOf } from "../../clouds/rules/leftovers.js";
import { entriesField } from "../../config/json.js";
import type { RemoteObject } from "../../providers/provider.js";
import type { UnknownCreate } from "../../state/unknown-creates.js";
import { compareText, sortedByKey } from "../../values/text.js";
import { describeErrors, Finder, type Connection } from "./finder.js";
import { Leads, type Owner } from "./leads.js";
import { callerOf, placeConflict, placeOf } from "./place.js";
import { compareLeftovers, type Evidence, type Leftover, type Searched } from "./report.js";
import { digest, locateTrace, type Spared, type StackObject } from "./traces.js";
import { IN_USE, judge, type HeldElsewhere, type Judged, type Sighted, type VerdictRequest } from "./verdicts.js";

export type SearchRequest = Readonly<{
  /** Throws when the provider cannot be set up. */
  connect: (provider: ProviderAddress) => Promise<Connection>;
  /** Whether it is known to be signed in where the stack was built. */
  isProved: (provider: ProviderAddress) => boolean;
  /** Those to report on even if there is nothing to ask them. */
  providers: readonly ProviderAddress[];
  owners: readonly Owner[];
  creates: readonly UnknownCreate[];
  /** The tags that the user typed, and the providers to ask for them. */
  typed?: Readonly<{ tags: Tags; providers: readonly ProviderAddress[] }>;
  spared: readonly Spared[];
  /** The managed objects in state, and those of them that are not to be deleted. Each is asked for once, if at all. */
  inState: () => readonly StackObject[];
  staying: () => readonly StackObject[];
  /** The other workspaces of the backend that hold objects, by the objects' names. Asked for only when it matters. */
  heldElsewhere: () => Promise<HeldElsewhere>;
  /** For each call. */
  limitMs: number;
  redact: (text: string) => string;
}>;

/** What must still hold when a leftover's turn comes. It is plain data, since a saved plan keeps it. */
export type Grounds = Readonly<{
  object: Sighting;
  place?: Tags;
  /** A digest of its tags. */
  tags: string;
  mustBeIdle: boolean;
  /** The object that it is named or tagged after. */
  mustBeGone?: Sighting;
}>;

/** A leftover that a sweep may delete. The keys are those of objects in state that the plan deletes. */
export type Sweepable = Readonly<{
  leftover: Leftover;
  provider: ProviderAddress;
  object: RemoteObject;
  grounds: Grounds;
  /** It is a leftover only if this object goes. */
  owner?: string;
  /** Those that would make it again, and those that contain it. */
  after: readonly string[];
  before: readonly string[];
  /** The keys of the creates of unknown outcome that its delete settles. */
  creates: readonly string[];
}>;

export type Search = Readonly<{
  sweepable: readonly Sweepable[];
  named: readonly Leftover[];
  searches: readonly Searched[];
  /** By `formatProvider`. */
  places: ReadonlyMap<string, Tags>;
  /** The owners that left nothing, by a search that finished. */
  cleared: ReadonlySet<Owner>;
  /** The creates that made nothing. */
  absent: readonly UnknownCreate[];
  /** The creates whose place has become known. */
  placed: readonly UnknownCreate[];
}>;

type Outcome = Readonly<{
  searched: Searched;
  place?: Tags;
  sighted: readonly Sighted[];
  unfinished: Iterable<Owner>;
  absent: readonly UnknownCreate[];
  placed: readonly UnknownCreate[];
}>;

type Work = Readonly<{ provider: ProviderAddress; owners: Owner[]; creates: UnknownCreate[] }>;

/** A report shows this much of an error. */
const LONGEST_REASON = 300;

/** The lead that says most comes first. */
const RANK: readonly Evidence["kind"][] = ["tag", "create", "derived", "cluster", "made", "alive-again", "inside"];

function once<T>(make: () => T): () => T {
  let made: Readonly<{ value: T }> | undefined;
  return () => (made ??= { value: make() }).value;
}

const ask = (object: StackObject, question: typeof namesOf): string[] =>
  question(object.record.provider.source, object.record.address.type, object.value);

function workByProvider({ providers, owners, creates, typed }: SearchRequest): Map<string, Work> {
  const work = new Map<string, Work>();
  const of = (provider: ProviderAddress): Work =>
    getOrCreate(work, formatProvider(provider), () => ({ provider, owners: [], creates: [] }));
  for (const owner of owners) of(owner.trace.provider).owners.push(owner);
  for (const create of creates) if (create.provider) of(create.provider).creates.push(create);
  for (const provider of [...providers, ...(typed?.providers ?? [])]) of(provider);
  return work;
}

/** The report on a provider that was asked nothing. */
export function nothingSearched(provider: string, why: string, failed: boolean): Searched {
  return { provider, where: {}, searched: [], notSearched: [{ what: "anything", why, failed }] };
}

function unsearched({ provider, owners }: Work, why: string): Outcome {
  const searched = nothingSearched(formatProvider(provider), why, true);
  return { searched, sighted: [], unfinished: owners, absent: [], placed: [] };
}

async function searchThrough(request: SearchRequest, work: Work, names: () => ReadonlySet<string>): Promise<Outcome> {
  const provider = formatProvider(work.provider);
  let finder: Finder;
  try {
    finder = new Finder(await request.connect(work.provider), request.limitMs);
  } catch (error) {
    return unsearched(work, describeErrors(error));
  }
  const [place, caller] = await Promise.all([placeOf(finder), callerOf(finder)]);
  const isProved = request.isProved(work.provider);
  const conflicts = [...work.owners.map(({ trace }) => trace), ...work.creates].map(
    (each) => each.place && place && placeConflict(each.place, place),
  );
  // Evidence from another place is only passed over while some is from here. Otherwise the sign-in is wrong.
  const wrongPlace = isProved || conflicts.includes(undefined) ? undefined : conflicts[0];
  const leads = new Leads({ finder, place, isProved, isInState: (own) => own.some((name) => names().has(name)) });
  const isTyped = request.typed?.providers.some((each) => formatProvider(each) === provider);
  if (wrongPlace) return unsearched(work, wrongPlace);
  await Promise.all([
    ...work.owners.map((owner) => leads.followOwner(owner)),
    ...work.creates.map((create) => leads.followCreate(create)),
    request.typed && isTyped && leads.followTags(request.typed.tags),
  ]);
  const isTold = isProved && Object.keys(place ?? {}).length > 0;
  const placed = isTold ? work.creates.flatMap((create) => (create.place ? [] : { ...create, place })) : [];
  const { neverSearched } = finder.table;
  if (neverSearched && leads.searched.size > 0) leads.notSearched.push({ ...neverSearched, failed: false });
  const notSearched = leads.notSearched.toSorted((a, b) => compareText(a.what, b.what));
  return {
    searched: { provider, where: place ?? {}, as: caller, searched: [...leads.searched].sort(), notSearched },
    place,
    sighted: leads.candidates.map((candidate) => ({ ...candidate, finder, place })),
    unfinished: leads.unfinished,
    absent: leads.absent,
    placed,
  };
}

/** State would know of a final snapshot if the stack had deleted its source. */
function finalSnapshotTest(owners: readonly Owner[]): VerdictRequest["mayBeFinal"] {
  const idsOf = ({ trace }: Owner): string[] => entriesField(trace.attributes).map(([, text]) => String(text));
  const ours = once(() => new Set(owners.flatMap((owner) => idsOf(owner).map((id) => id.split(":").at(-1)))));
  return async ({ finder, read }) => {
    const source = read && finder.table.snapshotOf?.(read.type, read.object.value);
    return source !== undefined && !ours().has(source.id) && (await finder.examine(source)).kind !== "alive";
  };
}

export const tagsDigest = (tags: Tags): string => digest(...Object.entries(tags).sort().flat());

function asSweepable({ best, all }: Judged, read: NonNullable<Sighted["read"]>, leftover: Leftover): Sweepable {
  const { finder, lead, place, sighting } = best;
  const { address: provider } = finder.client;
  const { kind } = lead.evidence;
  const ownersBy = (...kinds: readonly Evidence["kind"][]): string[] => [
    ...new Set(all.flatMap(({ lead: { evidence, owner } }) => (kinds.includes(evidence.kind) && owner?.key) || [])),
  ];
  const isNamedAfter = kind === "derived" || kind === "cluster";
  return {
    leftover,
    provider,
    object: { ...read.object, value: asImported(provider.source, read.type, read.object.value) },
    grounds: {
      object: { ...sighting, types: [read.type], tags: undefined },
      place,
      tags: tagsDigest(finder.table.tagsOf(read.object.value)),
      mustBeIdle: kind !== "tag" && kind !== "create",
      mustBeGone: isNamedAfter && lead.owner ? locateTrace(lead.owner.trace, finder.table) : undefined,
    },
    owner: lead.owner?.key,
    after: ownersBy("derived", "made", "cluster"),
    before: ownersBy("inside"),
    creates: all.flatMap(({ lead: { create, doubt } }) =>
      create && (doubt === undefined || kind === "tag") ? create.key : [],
    ),
  };
}

/** While its container is yet to be deleted, an object that is in use may well be used by the stack itself. */
function isWorthNaming({ all, heldBack }: Judged): boolean {
  const goes = ({ lead: { owner, trail } }: Sighted): boolean =>
    owner?.status === "going" && (heldBack === IN_USE || trail?.takesAlong === true);
  return heldBack === undefined || !all.every(goes);
}

export async function searchLeftovers(request: SearchRequest): Promise<Search> {
  const inState = once(request.inState);
  const names = once(() => new Set(inState().flatMap((object) => ask(object, namesOf))));
  const work = [...sortedByKey(workByProvider(request))];
  const outcomes = await Promise.all(work.map(([, each]) => searchThrough(request, each, names)));

  const heldBy = (object: StackObject): [string, string][] =>
    ask(object, heldIds).map((id) => [id, objectKey(object.record.address)]);
  const holders = once(() => new Map(request.staying().flatMap(heldBy)));
  const rank = ({ lead }: Sighted): number => RANK.indexOf(lead.evidence.kind);
  const sighted = outcomes
    .flatMap((outcome) => outcome.sighted)
    .sort((a, b) => rank(a) - rank(b) || compareText(a.lead.evidence.of, b.lead.evidence.of));
  const judged = await judge(sighted, {
    spared: request.spared,
    parts: () => new Set(inState().flatMap((object) => ask(object, partsOf))),
    heldElsewhere: request.heldElsewhere,
    holderOf: (id) => holders().get(id),
    mayBeFinal: finalSnapshotTest(request.owners),
  });

  const shorten = (text: string): string => request.redact(text).replace(/\s+/g, " ").trim().slice(0, LONGEST_REASON);
  const [sweepable, named]: [Sweepable[], Leftover[]] = [[], []];
  for (const each of judged.filter(isWorthNaming)) {
    const { read, sighting, lead, finder } = each.best;
    const isOwnId = read !== undefined && sighting.identity !== undefined;
    const leftover: Leftover = {
      type: read?.type ?? sighting.types[0] ?? sighting.kind ?? "object",
      id: request.redact((isOwnId ? textAt(read.object.value, "id") : undefined) ?? sighting.id),
      provider: formatProvider(finder.client.address),
      evidence: lead.evidence,
      heldBack: each.heldBack && shorten(each.heldBack),
      heldBy: read || ["made", "inside"].includes(lead.evidence.kind) ? undefined : "unreadable",
    };
    if (read && each.heldBack === undefined) sweepable.push(asSweepable(each, read, leftover));
    else named.push(leftover);
  }

  const open = new Set([
    ...outcomes.flatMap(({ unfinished }) => [...unfinished]),
    ...judged.flatMap(({ all }) => all.flatMap(({ lead }) => lead.owner ?? [])),
  ]);
  return {
    sweepable: sweepable.sort((a, b) => compareLeftovers(a.leftover, b.leftover)),
    named: named.sort(compareLeftovers),
    searches: outcomes.map(({ searched }) => ({
      ...searched,
      notSearched: searched.notSearched.map((miss) => ({ ...miss, why: shorten(miss.why) })),
    })),
    places: new Map(outcomes.flatMap(({ searched, place }) => (place ? [[searched.provider, place] as const] : []))),
    cleared: new Set(request.owners.filter((owner) => !open.has(owner))),
    absent: outcomes.flatMap(({ absent }) => absent),
    placed: outcomes.flatMap(({ placed }) => placed),
  };
}
